"""Fetch buoy files into the inbox."""

import re
import time
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from wavelens.cache import fingerprint
from wavelens.common.files import replacing
from wavelens.errors import WavelensError
from wavelens.project import Project
from wavelens.unattended.state import State

SILENCE_S = 20.0
LONGEST_S = 300.0


class DownloadError(WavelensError):
    def __init__(self, url: str, problem: str, passing: bool) -> None:
        # Neither a password nor a token in the query belongs in a log.
        parts = urlsplit(url)
        super().__init__(f"Could not download {parts.hostname}{parts.path}: {problem}.")
        self.passing = passing  # whether another try may do better


def download(project: Project, url: str, state: State) -> bool:
    """Deliver the file if it has changed since the last time. Returns whether it has."""
    content, key = _fetch(url), fingerprint(url)[:8]
    if state.downloads.get(key) == fingerprint(content):
        return False
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(urlsplit(url).path).name)[-100:]
    with replacing(project.inbox / "buoy" / f"{key}_{name}") as scratch:
        scratch.write_bytes(content)
    state.downloads[key] = fingerprint(content)
    return True


def _fetch(url: str) -> bytes:
    import httpx

    from wavelens.buoy.files import MAX_BYTES  # it brings pandas, which most ticks never need

    deadline, content = time.monotonic() + LONGEST_S, bytearray()
    try:
        with httpx.stream("GET", url, timeout=SILENCE_S, follow_redirects=True) as response:
            for chunk in response.raise_for_status().iter_bytes():
                content += chunk
                if len(content) > MAX_BYTES or time.monotonic() > deadline:
                    raise DownloadError(url, "it is too large or too slow", passing=False)
    # Not chained, because httpx's errors quote the whole URL.
    except httpx.HTTPStatusError as error:
        code = error.response.status_code
        raise DownloadError(url, f"HTTP {code}", passing=code >= 500 or code == 429) from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DownloadError(url, type(error).__name__, passing=True) from None
    return bytes(content)
