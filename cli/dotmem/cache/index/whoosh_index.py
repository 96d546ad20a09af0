"""The index as of one commit, read through Whoosh.

A writer adds files and then Whoosh replaces its table of contents, so a reader needs no lock, and a crash leaves
nothing half done.
"""

import os
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from whoosh.codec.whoosh3 import W3Codec, W3FieldWriter, W3Segment
from whoosh.fields import FieldType
from whoosh.formats import Existence
from whoosh.index import open_dir
from whoosh.reading import SegmentReader, TermNotFound

from dotmem import folders
from dotmem.cache.index.document import IndexDamagedError, reporting_damage
from dotmem.cache.index.segment import TERMS_SUFFIX, Postings, Segment
from dotmem.cache.index.snapshot import Snapshot
from dotmem.cache.index.terms import is_gram

FIELD = "text"
BLOCK_SIZE = 10_000  # postings; a search reads all of a term's, so small blocks would only add overhead


class Terms(FieldType):  # type: ignore[misc]
    """A field that is given a list of finished terms. A posting's weight is the term's frequency."""

    def __init__(self) -> None:
        super().__init__(Existence(), analyzer=None)

    def index(self, value: list[str], **_: object) -> list[tuple[bytes, int, int, bytes]]:
        return [(term.encode(), count, count, b"") for term, count in Counter(value).items()]


class _FieldWriter(W3FieldWriter):  # type: ignore[misc]
    """Writes a segment's postings and the list of its terms, and keeps the postings for the hook's copy.

    Reading them back from Whoosh would take as long as writing them does.
    """

    def __init__(self, codec: W3Codec, storage: Any, segment: W3Segment) -> None:
        super().__init__(codec, storage, segment)
        self.written: dict[str, tuple[bytes, bytes]] = {}  # each term's rows and frequencies
        self._terms_file = Path(storage.folder, segment.make_filename(TERMS_SUFFIX))

    def add_postings(self, schema: Any, lengths: object, items: Iterable[tuple[str, bytes, int, float, bytes]]) -> None:
        self.start_field(FIELD, schema[FIELD])
        for term, postings in groupby(items, itemgetter(1)):
            rows, frequencies = array("i"), array("f")
            self.start_term(term)
            for _, _, row, frequency, value in postings:
                self.add(row, frequency, value or b"", 0)
                rows.append(row)
                frequencies.append(frequency)
            self.finish_term()
            self.written[term.decode()] = rows.tobytes(), frequencies.tobytes()
        self.finish_field()
        words = [term for term in self.written if not (is_gram(term) or "." in term)]
        self._terms_file.write_bytes("\n".join(["", *words, ""]).encode())


class Codec(W3Codec):  # type: ignore[misc]
    """Whoosh's standard file format, with our settings. Whoosh pickles it into the index."""

    length_stats = False  # lengths are in the table, and Whoosh would look on disk for its own at every posting

    def __init__(self) -> None:
        super().__init__(blocklimit=BLOCK_SIZE, compression=1)

    def new_segment(self, storage: Any, indexname: str) -> W3Segment:
        # Whoosh draws names from `random`, so a program that seeds it would overwrite an earlier segment.
        return W3Segment(self, indexname, segid=os.urandom(8).hex())

    def field_writer(self, storage: Any, segment: W3Segment) -> _FieldWriter:
        return _FieldWriter(self, storage, segment)


class _WhooshPostings:
    """The `PostingsReader` of one of Whoosh's segments."""

    def __init__(self, reader: SegmentReader) -> None:
        self._reader = reader

    def terms(self) -> Iterator[str]:
        yield from self._reader.field_terms(FIELD)

    def postings(self, term: str) -> Postings:
        try:
            filtered = self._reader.postings(FIELD, term)
        except TermNotFound:
            return np.empty(0, np.int32), np.empty(0, np.float32)
        # Whoosh's filter for deleted documents takes longer than the reading itself, so `Segment` does its work.
        (matcher,) = filtered.term_matchers()
        rows, frequencies = [], []
        while matcher.is_active():
            rows.append(matcher.id())
            frequencies.append(matcher.weight())
            matcher.next()
        return np.array(rows, np.int32), np.array(frequencies, np.float32)

    def document_frequency(self, term: str) -> int:
        return int(self._reader.doc_frequency(FIELD, term))


def open_segment(folder: Path, reader: SegmentReader) -> Segment:
    stored = reader.segment()
    segment = Segment(
        folder, stored.segment_id(), np.fromiter(stored.deleted_docs(), np.int64), _WhooshPostings(reader)
    )
    if len(segment.live) != reader.doc_count_all():
        raise ValueError(f"the table of segment {segment.name} has the wrong number of rows")
    return segment


def open_commit(folder: Path) -> "Commit | None":
    """Return the latest commit of the index in the folder, or None if there is none."""
    while True:
        names = folders.list_dir(folder)
        if not any(name.endswith(".toc") for name in names):
            return None
        try:
            with reporting_damage(folder):
                return Commit(folder)
        except IndexDamagedError:
            if folders.list_dir(folder) == names:
                raise
            # A writer has replaced the files meanwhile, so their successors are tried.


class Commit(Snapshot):
    """A snapshot that Whoosh has open. It may be kept for long, so it can tell when its files have changed."""

    def __init__(self, folder: Path) -> None:
        self._index = open_dir(folder, readonly=True)
        self._reader = self._index.reader()
        self._committed = self._index.last_modified()
        leaves = [leaf for leaf, _ in self._reader.leaf_readers() if leaf.doc_count_all()]
        super().__init__(folder, [open_segment(folder, leaf) for leaf in leaves])

        names = {segment.name for segment in self.segments}
        files = [name for name in folders.list_dir(folder) if name.partition(".")[0] in names]
        self._stamps = {name: _stamp(folder / name) for name in files}
        # A segment never changes once it is committed. This notices any later write, for far less than a checksum.
        if any(modified > self._committed for _, modified in self._stamps.values()):
            raise ValueError("a segment has changed since it was committed")

    def inherit_caches(self, earlier: "Snapshot") -> None:
        """Take over the postings that an earlier snapshot has read from the segments that both have."""
        caches = {segment.name: segment.cache for segment in earlier.segments}
        for segment in self.segments:
            segment.cache = caches.get(segment.name, {})

    def close(self) -> None:
        self._reader.close()

    def is_current(self) -> bool:
        """Return True if this is still the latest commit, and its files are as they were."""
        try:
            return (
                self._index.latest_generation() == self._reader.generation()
                and self._index.last_modified() == self._committed
                and all(_stamp(self.folder / name) == stamp for name, stamp in self._stamps.items())
            )
        except OSError:
            return False

    def check(self) -> None:
        """Raise IndexDamagedError if an open file was written to. Reading a map past its end kills the process."""
        with reporting_damage(self.folder):
            for name, stamp in self._stamps.items():
                try:
                    if _stamp(os.path.join(self.folder, name)) != stamp:
                        raise ValueError(f"{name} has changed since it was opened")
                except FileNotFoundError:
                    continue  # a writer has merged its segment into another, and what is open stays readable


def _stamp(path: folders.StrPath) -> tuple[int, float]:
    state = os.stat(path)
    return state.st_size, state.st_mtime
