"""Bring an MLflow database to the schema of the installed MLflow, keeping a backup.

As a program it does that for a PostgreSQL server's, at MLFLOW_BACKEND_STORE_URI.
"""

import os
import shutil
import sys
from pathlib import Path

import sqlalchemy
from mlflow.store.db import utils as schema  # the client can neither tell a schema nor change it

from wavelens.common.files import replacing
from wavelens.errors import WavelensError


def upgrade_file(database: Path) -> None:
    """Migrate an SQLite store. It works on a copy: one that is cut short never opens again."""
    if not (revision := _outdated_revision(_engine(f"sqlite:///{database}"))):
        return
    if not os.access(database.parent, os.W_OK):
        raise WavelensError(f"{database} is for another MLflow, and cannot be migrated read-only.")
    backup = database.with_name(f"{database.name}.{revision}.backup")
    with replacing(database) as scratch:
        shutil.copyfile(database, scratch)
        _migrate(_engine(f"sqlite:///{scratch}"), database.name)
        shutil.copyfile(database, backup)
    print(f"Migrated {database.name} for this MLflow. Its backup is {backup}.", file=sys.stderr)


def upgrade_server(url: str) -> None:
    """Migrate a PostgreSQL store, after copying it to a database named for its revision."""
    engine = _engine(url)
    if not (revision := _outdated_revision(engine)):
        return
    name, quoted = str(engine.url.database), engine.dialect.identifier_preparer.quote
    backup, server = f"{name}_{revision}", _engine(engine.url.set(database="postgres"))
    with server.execution_options(isolation_level="AUTOCOMMIT").connect() as session:
        if backup not in session.scalars(sqlalchemy.text("SELECT datname FROM pg_database")):
            session.exec_driver_sql(f"CREATE DATABASE {quoted(backup)} TEMPLATE {quoted(name)}")
    _migrate(engine, name)


def _outdated_revision(engine: sqlalchemy.Engine) -> str | None:
    """None also for an empty database, which MLflow sets up by itself."""
    revision: str | None = schema._get_schema_version(engine)
    return None if revision == schema._get_latest_schema_revision() else revision


def _migrate(engine: sqlalchemy.Engine, name: str) -> None:
    try:
        schema._upgrade_db(engine)
    except Exception as error:  # each migration fails in its own way
        cause = str(error).partition("\n")[0]
        raise WavelensError(
            f"{name} cannot be migrated ({cause}). Install the MLflow that wrote it."
        ) from error


def _engine(url: str | sqlalchemy.URL) -> sqlalchemy.Engine:
    """One that leaves no connection open."""
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)


if __name__ == "__main__":
    upgrade_server(os.environ["MLFLOW_BACKEND_STORE_URI"])
