"""Records of many sources: on all cores, and each computed only once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from wavelens.cache import Cache, fingerprint
from wavelens.errors import BadFileError, Fault
from wavelens.parallel import parallel_map
from wavelens.radar.extraction import RECORD_VERSION, Record, describe, extract
from wavelens.radar.formats.source import Source, Station, reading
from wavelens.radar.reader import read_sequences
from wavelens.radar.sequence import ImageSequence
from wavelens.radar.settings import ExtractSettings


@dataclass
class Archive:
    """Yields a record per sequence, with its `file` and `digest`. Bad sources go to `faults`."""

    station: Station
    cache: Cache
    faults: list[Fault] = field(default_factory=list)
    computed: int = 0  # sources that were not in the cache

    def describe(self, sources: Sequence[Source]) -> Iterator[tuple[Source, Record]]:
        return self._records(sources, describe, None, "Indexing")

    def extract(
        self, sources: Sequence[Source], settings: ExtractSettings
    ) -> Iterator[tuple[Source, Record]]:
        return self._records(sources, partial(extract, settings=settings), settings, "Extracting")

    def _records(
        self,
        sources: Sequence[Source],
        work: Callable[[ImageSequence], Record],
        settings: object,
        description: str,
    ) -> Iterator[tuple[Source, Record]]:
        recipe = fingerprint(RECORD_VERSION, self.station, settings)
        digests = {source: digest for source in sources if (digest := self._digest(source))}
        new = dict.fromkeys(s for s, digest in digests.items() if recipe + digest not in self.cache)
        self.computed += len(new)
        results = parallel_map(
            partial(_read, station=self.station, work=work), list(new), description
        )
        for source, digest in digests.items():
            records = next(results) if source in new else self.cache[recipe + digest]
            if isinstance(records, Fault):
                self.faults.append(records)
                continue
            if source in new and self._digest(source) == digest:  # or it changed while being read
                self.cache[recipe + digest] = records
            for record in records:
                yield source, {"file": str(source.path), "digest": digest, **record}
        next(results, None)

    def _digest(self, source: Source) -> str | None:
        try:
            with reading(source.path):
                content = self.cache.digest(source.files)
        except BadFileError as error:
            self.faults.append(error.fault)
            return None
        # Bare arrays take their date and zone from their names.
        named = source.format in ("cube", "images")
        names = [file.absolute().parts[-3:] for file in source.files] if named else None
        return fingerprint(content, names, source.span_ms)


def _read(
    source: Source, station: Station, work: Callable[[ImageSequence], Record]
) -> list[Record] | Fault:
    try:
        return [work(sequence) for sequence in read_sequences(source, station)]
    except BadFileError as error:
        return error.fault
