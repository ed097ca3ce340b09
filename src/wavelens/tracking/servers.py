"""Stores on other servers. Their URLs come from the environment, since they may hold passwords."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from wavelens.common.extras import require_extra
from wavelens.errors import WavelensError

TRACKING = "MLFLOW_TRACKING_URI"
ARTIFACTS = "WAVELENS_ARTIFACT_URI"
STUDIES = "WAVELENS_OPTUNA_URI"
EXTRAS = {"postgresql": "postgres", "s3:": "s3"}


def server_url(variable: str) -> str | None:
    url = os.environ.get(variable)
    if not url:
        return None
    for scheme, extra in EXTRAS.items():
        if url.startswith(scheme):
            require_extra(extra, variable)
    return re.sub(r"^postgresql:", "postgresql+psycopg:", url)


def without_password(text: str) -> str:
    return re.sub(r"(://[^:/@\s]*):\S*@", r"\1@", re.sub(r"password=[^&\s]*", "", text))


@contextmanager
def connecting(variable: str) -> Iterator[None]:
    """Turn any failure to reach a store into a message, without the password in its URL."""
    try:
        yield
    except WavelensError:
        raise
    except Exception as error:
        cause = without_password(str(error).strip().partition("\n")[0])[:300]
        raise WavelensError(f"Cannot use the store in {variable}: {cause}") from None
