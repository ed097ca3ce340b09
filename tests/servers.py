"""The services of docker/compose.yaml, run natively on loopback by the same entry point."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import alembic.command
import httpx
import pytest
import sqlalchemy
from mlflow.store.db.utils import _get_alembic_config, _get_schema_version
from sites import Site, wait_until

DOCKER = Path(__file__).parents[1] / "docker"


def program(name):
    found = shutil.which(name)
    if not found:
        pytest.skip(f"{name} is not installed; `make servers` installs it")
    return Path(found).resolve()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def postgres(password):
    """Yields its URL, without the password and the database's name."""
    tools, port = program("initdb").parent, free_port()
    owner = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)

        def run(name, *arguments):
            options = {"cwd": folder, "user": owner, "env": {"PGPASSWORD": password}}
            subprocess.run(
                [tools / name, *arguments], check=True, stdout=subprocess.DEVNULL, **options
            )

        login = "--username=wavelens", "--auth=scram-sha-256", "--pwfile=password"
        run("initdb", "--pgdata=data", "--encoding=UTF8", "--no-sync", *login)
        run("pg_ctl", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k ''", "start")
        try:
            url = f"postgresql://wavelens@127.0.0.1:{port}"
            shutil.copy(DOCKER / "databases.sql", folder)
            run("psql", f"{url}/postgres", "-f", "databases.sql")
            yield url
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


@contextmanager
def stack(folder, monkeypatch):
    """Sets the worker's environment, and yields the passwords."""
    program("weed")
    passwords = {name: secrets.token_hex(12) for name in ("postgres", "s3", "prefect")}
    s3, mlflow, prefect = (f"http://127.0.0.1:{free_port()}" for _ in range(3))
    with ExitStack() as running:
        database = running.enter_context(postgres(passwords["postgres"]))
        for name, value in {
            "AWS_ACCESS_KEY_ID": "wavelens",
            "AWS_SECRET_ACCESS_KEY": passwords["s3"],
            "AWS_ENDPOINT_URL": s3,
            "AWS_EC2_METADATA_DISABLED": "true",
            "PGPASSWORD": passwords["postgres"],
            "PREFECT_HOME": str(folder / "prefect-home"),
            "PREFECT_API_URL": f"{prefect}/api",
            "PREFECT_API_AUTH_STRING": f"wavelens:{passwords['prefect']}",
            "WAVELENS_OPTUNA_URI": f"{database}/optuna",
        }.items():
            monkeypatch.setenv(name, value)

        def start(service, url, **settings):
            (home := folder / service).mkdir()
            settings["PORT"] = httpx.URL(url).port
            variables = [f"{name}={value}" for name, value in settings.items()]
            running.enter_context(
                Site(home).start("env", *variables, DOCKER / "entrypoint.sh", service)
            )

        def wait_for(url):
            wait_until(lambda: httpx.get(url).is_success, 180)

        ports = {
            f"{part}.port{grpc}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for grpc in ("", ".grpc")
        }
        ports["s3.port"] = httpx.URL(s3).port
        start("s3", s3, S3_FOLDER=".", S3_OPTIONS=" ".join(f"-{k}={v}" for k, v in ports.items()))
        start(
            "prefect-server",
            prefect,
            PREFECT_SERVER_DATABASE_CONNECTION_URL=f"{database}/prefect".replace(
                ":", "+asyncpg:", 1
            ),
            PREFECT_SERVER_API_AUTH_STRING=os.environ["PREFECT_API_AUTH_STRING"],
            PREFECT_UI_ENABLED="false",
        )
        wait_for(f"{s3}/healthz")
        start(
            "mlflow-server",
            mlflow,
            MLFLOW_BACKEND_STORE_URI=f"{database}/mlflow".replace(":", "+psycopg:", 1),
        )
        wait_for(f"{mlflow}/health")
        wait_for(f"{prefect}/api/health")
        monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow)
        yield passwords


def downgrade_mlflow(url):
    """Make a database as an earlier MLflow left it. Returns its revision."""
    config, engine = (
        _get_alembic_config(url),
        sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool),
    )
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        alembic.command.downgrade(config, "-1")
    return _get_schema_version(engine)
