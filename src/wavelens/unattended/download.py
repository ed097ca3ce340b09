"""Fetch buoy files into the inbox."""

import re
import time
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from wavelens.cache import fingerprint
from wavelens.files import replacing
from wavelens.project import Project
from wavelens.unattended.state import State

PAUSES_S = (0, 1, 3)
SILENCE_S = 20.0
LONGEST_S = 300.0


def download_labels(project: Project, urls: tuple[str, ...], state: State) -> list[str]:
    """Deliver what has changed since the last time. Returns the failures, which stop nothing."""
    failures = []
    for url in urls:
        parts, key = urlsplit(url), fingerprint(url)[:8]
        try:
            content = _fetch(url)
        except ConnectionError as error:
            # Neither a password nor a token in the query belongs in a log.
            failures.append(f"Could not download {parts.hostname}{parts.path}: {error}.")
            continue
        if state.downloads.get(key) != fingerprint(content):
            name = re.sub(r"[^\w.-]", "_", PurePosixPath(parts.path).name)[-100:]
            with replacing(project.inbox / "buoy" / f"{key}_{name}") as scratch:
                scratch.write_bytes(content)
            state.downloads[key] = fingerprint(content)
    return failures


def _fetch(url: str) -> bytes:
    import httpx

    from wavelens.buoy.files import MAX_BYTES  # it brings pandas, which most ticks never need

    for pause_s in PAUSES_S:
        time.sleep(pause_s)
        deadline = time.monotonic() + LONGEST_S
        try:
            with httpx.stream("GET", url, timeout=SILENCE_S, follow_redirects=True) as response:
                content = bytearray()
                for chunk in response.raise_for_status().iter_bytes():
                    content += chunk
                    if len(content) > MAX_BYTES or time.monotonic() > deadline:
                        raise ConnectionError("it is too large or too slow")
                return bytes(content)
        except httpx.HTTPStatusError as error:
            problem = f"HTTP {error.response.status_code}"
            if error.response.is_client_error and error.response.status_code != 429:
                break
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            problem = type(error).__name__
    raise ConnectionError(problem)
