"""Writing the index. The caller holds the lock."""

import os
import shutil
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from dotmem import folders
from dotmem.cache.index.document import Document, Fetch
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.postings import SLOT
from dotmem.cache.index.segment import ROWS, Entry, Segment, stamp, write_manifest
from dotmem.cache.index.terms import note_terms

SEGMENT_LIMIT = 5_000  # notes; bounds the memory that a rebuild takes
MERGE_LIMIT = 2_048  # notes; bounds the work that one new note can set off, however large the store
FETCH_SIZE = 250
PREFIX = "segment-"


def update(
    folder: Path,
    segments: list[Segment],
    keys: set[int],
    fetch: Fetch,
    model: str,
    embedder: Embedder | None,
    progress: Callable[[int, int], None] | None,
) -> None:
    """Make the index hold just `keys`. Each segment is listed once written, so a killed run is resumed."""
    entries, pending = _plan(segments, keys)

    def notes(start: int) -> Iterator[Document]:
        for at in range(start, min(start + SEGMENT_LIMIT, len(pending)), FETCH_SIZE):
            batch = pending[at : min(at + FETCH_SIZE, start + SEGMENT_LIMIT)]
            yield from fetch(batch)
            if progress:
                progress(at + len(batch), len(pending))

    for start in range(0, len(pending), SEGMENT_LIMIT):
        if entry := _write_segment(folder, notes(start), embedder):
            entries.append(entry)
            write_manifest(folder, model, entries)
    write_manifest(folder, model, entries)
    for name in set(folders.list_dir(folder)) - {entry["name"] for entry in entries}:
        if name.startswith(PREFIX):
            shutil.rmtree(folder / name, ignore_errors=True)  # Windows keeps what a reader has open, until next time


def _plan(segments: list[Segment], keys: set[int]) -> tuple[list[Entry], list[int]]:
    """The segments that stay, and the keys to write: new ones, and those of segments too small or empty to keep."""
    missing = set(keys)
    kept: list[tuple[Entry, list[int]]] = []
    for segment in segments:
        entry, gone = segment.entry.copy(), set(segment.entry["gone"])
        live = {key: row for row, key in enumerate(segment.keys) if row not in gone}
        dropped = [live.pop(key) for key in live.keys() - keys]
        entry["gone"] = sorted(gone.union(dropped))
        entry["length"] -= sum(segment.lengths[row] for row in dropped)
        if len(live) > entry["size"] / 2 or len(live) > MERGE_LIMIT:
            kept.append((entry, list(live)))
            missing.difference_update(live)
    # As in a binary counter, a segment joins the new one unless it is the larger: each note is rewritten a few times.
    kept.sort(key=lambda pair: -len(pair[1]))
    while kept and len(kept[-1][1]) <= min(len(missing), MERGE_LIMIT - len(missing)):
        missing.update(kept.pop()[1])
    return [entry for entry, _ in kept], sorted(missing)


def _write_segment(folder: Path, notes: Iterable[Document], embedder: Embedder | None) -> Entry | None:
    from whoosh import fields, index
    from whoosh.codec.whoosh3 import W3Codec

    home = Path(folders.private_dir(folder / f"{PREFIX}{os.urandom(6).hex()}"))
    whoosh = index.create_in(home, fields.Schema(text=fields.KEYWORD()))
    keys, created, lengths, token_ends = array("q"), array("d"), array("q"), array("q")
    tokens, vectors = bytearray(), bytearray()
    codec = W3Codec(blocklimit=SEGMENT_LIMIT, compression=1)
    codec.length_stats = False  # lengths are in `rows`; Whoosh would look on disk for its own at every posting
    with whoosh.writer(codec=codec, limitmb=8) as writer:
        for note in notes:
            found = note_terms(note)
            writer.add_document(text=[*found, " "])  # Whoosh cannot write a segment with no term at all
            keys.append(note.key)
            created.append(note.created)
            lengths.append(len(found))
            if embedder:
                note_vector, note_tokens = embedder.note(note)
                vectors += note_vector.tobytes()
                tokens += note_tokens.tobytes()
            token_ends.append(len(tokens))
    if not keys:
        return None
    (home / ROWS).write_bytes(b"".join((keys, created, lengths, token_ends, tokens, vectors)))
    return _describe(home, len(keys), sum(lengths))


def _describe(home: Path, size: int, length: int) -> Entry:
    """Ask Whoosh where it put things, and see that they reach the disk before the manifest names them."""
    from whoosh.filedb.compound import CompoundStorage
    from whoosh.filedb.filestore import FileStorage
    from whoosh.filedb.filetables import HashReader

    (file,) = home.glob("*.seg")
    with closing(CompoundStorage(FileStorage(str(home)).open_file(file.name), use_mmap=False)) as parts:
        terms, terms_length = parts.range(f"{file.stem}.trm")
        blocks, blocks_length = parts.range(f"{file.stem}.pst")
        last_table, slots = HashReader.open(parts, f"{file.stem}.trm").tables[-1]
    for path in (file, home / ROWS):
        with path.open("r+b") as written:
            os.fsync(written.fileno())
    entry = Entry(
        name=home.name,
        size=size,
        length=length,
        gone=[],
        whoosh=file.name,
        terms=[terms, terms + terms_length],
        blocks=[blocks, blocks + blocks_length],
        tables=last_table + slots * SLOT.size,
        stamp=[],
    )
    entry["stamp"] = stamp(home.parent, entry)
    return entry
