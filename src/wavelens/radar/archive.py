"""Records of many files: on all cores, and each computed only once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from wavelens.cache import Cache, fingerprint
from wavelens.common.parallel import parallel_map
from wavelens.common.progress import track
from wavelens.errors import BadFileError, Fault
from wavelens.radar.extraction import describe, extract, extract_points
from wavelens.radar.formats.source import Source, Station, blaming_file
from wavelens.radar.formats.stream import Frame, cut_recordings, source_of
from wavelens.radar.reader import format_of, read_sequences
from wavelens.radar.record import RECORD_VERSION, Header, PointRecord, Record
from wavelens.radar.sequence import ImageSequence
from wavelens.radar.settings import ExtractSettings

Kept = TypeVar("Kept", bound=Header)
Item = TypeVar("Item")


@dataclass
class Archive:
    """A bad file never stops the rest: it goes to `faults`."""

    station: Station
    cache: Cache
    faults: list[Fault] = field(default_factory=list)
    computed: int = 0  # sources that were not in the cache

    def sources(self, files: Iterable[Path]) -> list[Source]:
        """Group files into what is read in one go."""
        whole, streamed = self.group(files)
        recordings = cut_recordings(self.frames(streamed), self.station.radar)
        return whole + list(map(source_of, recordings))

    def group(self, files: Iterable[Path]) -> tuple[list[Source], list[Source]]:
        """The sources that are whole, and the files that are parts of a stream."""
        groups: dict[tuple[str, Path], list[Path]] = defaultdict(list)
        for file in files:
            try:
                kind = format_of(file)
            except BadFileError as error:
                self.faults.append(error.fault)
            else:
                groups[kind, file.parent if kind == "images" else file].append(file)
        sources = [Source(kind, tuple(members)) for (kind, _), members in groups.items()]
        streamed = [source for source in sources if source.format == "wamos"]
        return [source for source in sources if source.format != "wamos"], streamed

    def describe(self, sources: Sequence[Source]) -> Iterator[tuple[Source, Header]]:
        """A record per sequence, without reading the images."""
        return self._records(sources, describe, Header, None, "Indexing")

    def extract(
        self, sources: Sequence[Source], settings: ExtractSettings
    ) -> Iterator[tuple[Source, Record]]:
        """A whole record per sequence, with its `file` and `digest`."""
        work = partial(extract, settings=settings, depth_m=self.station.site.depth_m)
        return self._records(sources, work, Record, settings, "Extracting")

    def extract_in_time_order(
        self, sources: Sequence[Source], settings: ExtractSettings
    ) -> Iterator[Record]:
        starts = {source: each.time_ms or 0 for source, each in self.describe(sources)}
        return (each for _, each in self.extract(sorted(starts, key=starts.__getitem__), settings))

    def points(self, sources: Sequence[Source], settings: ExtractSettings) -> Iterator[PointRecord]:
        """A record per sequence, with only its strongest points."""
        work = partial(extract_points, settings=settings)
        records = self._records(sources, work, PointRecord, ("points", settings), "Extracting")
        return (record for _, record in records)

    def sequences(self, sources: Sequence[Source]) -> Iterator[ImageSequence]:
        """The sources' sequences, with their images loaded. Nothing is cached."""
        for source in track(sources, "Reading", len(sources)):
            loaded = _or_fault(partial(_each_sequence, station=self.station, work=_loaded), source)
            if isinstance(loaded, Fault):
                self.faults.append(loaded)
            else:
                yield from loaded

    def frames(self, streamed: Sequence[Source]) -> list[Frame]:
        listings = self._cached(
            streamed, _list_frames, tuple[int, float, str], "frames", "Listing frames"
        )
        return [
            Frame(time_ms, rotation_time_s, settings, file.path)
            for file, _, listed in listings
            for time_ms, rotation_time_s, settings in listed
        ]

    def _records(
        self,
        sources: Sequence[Source],
        work: Callable[[ImageSequence], Kept],
        kind: type[Kept],
        settings: object,
        description: str,
    ) -> Iterator[tuple[Source, Kept]]:
        read = partial(_each_sequence, station=self.station, work=work)
        recipe = self.station, settings
        for source, digest, records in self._cached(sources, read, kind, recipe, description):
            for record in records:
                yield source, replace(record, file=str(source.path), digest=digest)

    def _cached(
        self,
        sources: Sequence[Source],
        read: Callable[[Source], list[Item]],
        kind: type[Item],
        recipe: object,
        description: str,
    ) -> Iterator[tuple[Source, str, list[Item]]]:
        """Each good source with its digest and what `read` makes of it under this recipe."""
        prefix = fingerprint(RECORD_VERSION, recipe)
        digests = {source: digest for source in sources if (digest := self._digest(source))}
        new = dict.fromkeys(s for s, digest in digests.items() if prefix + digest not in self.cache)
        self.computed += len(new)
        results = parallel_map(partial(_or_fault, read), list(new), description)
        for source, digest in digests.items():
            try:
                result = next(results) if source in new else self.cache.get(prefix + digest, kind)
            except KeyError:  # it has made way for newer ones meanwhile
                result = _or_fault(read, source)
            if isinstance(result, Fault):
                self.faults.append(result)
                continue
            if source in new and self._digest(source) == digest:  # or it changed while being read
                self.cache[prefix + digest] = result
            yield source, digest, result
        next(results, None)  # lets the workers and the progress bar finish

    def _digest(self, source: Source) -> str | None:
        try:
            with blaming_file(source.path):
                content = self.cache.digest(source.files)
        except BadFileError as error:
            self.faults.append(error.fault)
            return None
        # Bare arrays take their date and zone from their names.
        named = source.format in ("cube", "images")
        names = [file.absolute().parts[-3:] for file in source.files] if named else None
        return fingerprint(content, names, source.span_ms)


def _or_fault(read: Callable[[Source], Any], source: Source) -> Any:
    try:
        return read(source)
    except BadFileError as error:
        return error.fault


def _loaded(sequence: ImageSequence) -> ImageSequence:
    frames = sequence.load()
    return replace(sequence, load=lambda: frames)


def _list_frames(source: Source) -> list[tuple[int, float, str]]:
    from wavelens.radar.formats import wamos  # slow to load, and most runs need none

    return wamos.list_frames(source.path)


def _each_sequence(
    source: Source, station: Station, work: Callable[[ImageSequence], Any]
) -> list[Any]:
    return [work(sequence) for sequence in read_sequences(source, station)]
