"""Hard links to every version of the raw data, where `dvc gc` does not look.

They cost no space while DVC's cache holds the same files, and put back what it has collected.
"""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wavelens.common.files import replacing

VAULT = "kept"  # within DVC's cache


def keep(cache: Path, listings: Iterable[str]) -> None:
    """Link these versions into the vault. `listings` are DVC's hashes of a folder's versions."""
    for listing in listings:
        if _cached(cache, listing).exists() and not _kept(cache, listing).exists():
            for name in _contents(_cached(cache, listing), listing):
                _link(_cached(cache, name), _kept(cache, name))


def restore(cache: Path) -> None:
    """A version that has lost any file has lost its listing too, so only those are looked for."""
    for listing in (cache / VAULT / "listings").glob("*.dir"):
        if not _cached(cache, listing.name).exists():
            for name in _contents(listing, listing.name):
                _link(_kept(cache, name), _cached(cache, name))


def discard(cache: Path, names: Iterable[str]) -> None:
    """Remove files for good: from the vault first, or they could be put back."""
    for name in names:
        _kept(cache, name).unlink(missing_ok=True)
        _cached(cache, name).unlink(missing_ok=True)


def files_of(cache: Path, listing: str) -> dict[str, str]:
    """The hashes in one version of a folder, by the files' names."""
    entries = json.loads(_cached(cache, listing).read_bytes())
    return {entry["relpath"]: entry["md5"] for entry in entries}


def _contents(file: Path, listing: str) -> list[str]:
    """The listing comes last, so that it stands for a finished job."""
    return [*(entry["md5"] for entry in json.loads(file.read_bytes())), listing]


def _cached(cache: Path, name: str) -> Path:
    return cache / "files" / "md5" / name[:2] / name[2:]


def _kept(cache: Path, name: str) -> Path:
    return cache / VAULT / ("listings" if name.endswith(".dir") else name[:2]) / name


def _link(source: Path, place: Path) -> None:
    if place.exists() or not source.exists():
        return
    with replacing(place) as scratch:
        with suppress(OSError):  # some file systems have no links
            os.link(source, scratch)
        if not scratch.exists():
            shutil.copy2(source, scratch)
