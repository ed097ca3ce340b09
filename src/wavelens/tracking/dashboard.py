"""Optuna's dashboard, as a program. Optuna's own takes the database's password as an argument."""

from pathlib import Path

import typer

from wavelens.tracking.studies import open_storage


def serve(host: str = typer.Option(), port: int = typer.Option()) -> None:
    from optuna_dashboard import run_server

    run_server(open_storage(Path.cwd()), host, port)


if __name__ == "__main__":
    typer.run(serve)
