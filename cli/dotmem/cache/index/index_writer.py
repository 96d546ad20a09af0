"""Writing the index through Whoosh. The caller holds the lock."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from whoosh.codec.whoosh3 import W3Segment
from whoosh.fields import Schema
from whoosh.index import create_in, open_dir
from whoosh.reading import SegmentReader

from dotmem import folders
from dotmem.cache.index import hook_copy, known_words, languages, pairs
from dotmem.cache.index.document import Document, Fetch, IndexDamagedError, Progress, reporting_damage
from dotmem.cache.index.embedding import TOKEN_LIMIT, Embedder
from dotmem.cache.index.segment import TABLE_SUFFIX, Table, new_table, save_table
from dotmem.cache.index.snapshot import Snapshot
from dotmem.cache.index.terms import TITLE_WEIGHT, analyse
from dotmem.cache.index.whoosh_index import FIELD, Codec, Terms, open_commit, open_segment

COMMIT_SIZE = 5_000  # documents; bounds the memory that a rebuild takes, and what a killed one must do again
MERGE_LIMIT = 8_192  # documents; bounds the work that one new document can set off, however large the index
BATCH_SIZE = 1_000  # documents that are fetched and embedded together
SORT_MEMORY = 96  # megabytes of postings, beyond which Whoosh sorts on disk
NO_TERMS = [" "]  # Whoosh cannot write a segment with no term at all


def create(folder: Path) -> None:
    """Make an empty index in the folder, and delete any other beside it: that of an earlier format or model."""
    for name in folders.list_dir(folder.parent):
        # Windows keeps what a reader has open. Whoosh deletes such leftovers at a later commit.
        folders.sweep(folder.parent / name)
    folders.private_dir(folder)
    hook_copy.create(folder)
    known_words.create(folder)
    create_in(folder, Schema(**{FIELD: Terms()}))


def update(
    folder: Path,
    snapshot: Snapshot | None,
    keys: set[int],
    fetch: Fetch,
    embedder: Embedder | None,
    progress: Progress | None,
) -> None:
    """Make the index hold just `keys`. It commits as it goes, so a run that is killed is resumed by the next."""
    if snapshot:
        deleted = np.flatnonzero(snapshot.live & ~snapshot.among(keys)).tolist()
        pending = sorted(keys - snapshot.live_keys)
    else:
        create(folder)
        deleted = []
        pending = sorted(keys)

    def batches(start: int) -> Iterator[list[Document]]:
        end = min(start + COMMIT_SIZE, len(pending))
        for first in range(start, end, BATCH_SIZE):
            last = min(first + BATCH_SIZE, end)
            yield list(fetch(pending[first:last]))
            if progress:
                progress(last, len(pending))

    _commit(folder, deleted, batches(0), embedder)
    for start in range(COMMIT_SIZE, len(pending), COMMIT_SIZE):
        _commit(folder, [], batches(start), embedder)


def expunge(folder: Path, keys: range, live: set[int]) -> int:
    """Drop each segment that has a row with one of the `keys` that is not `live`, and clean the SQLite files.

    Return how many documents the next `update` has to index again. Whoosh would take as long to copy them.
    """
    commit = open_commit(folder)
    if not commit:
        return 0
    with closing(commit):
        wanted = commit.live & commit.among(live)
        stale = ~wanted & (commit.keys >= keys.start) & (commit.keys < keys.stop)
        sizes = [len(segment.live) for segment in commit.segments]
        segment_of = np.repeat(np.arange(len(sizes)), sizes)
        dropped = commit.live & np.isin(segment_of, segment_of[stale])
    _commit(folder, np.flatnonzero(dropped).tolist(), [], None)
    hook_copy.compact(folder)
    known_words.keep_only(folder, hook_copy.terms(folder))
    return int((dropped & wanted).sum())


def _commit(folder: Path, deleted: list[int], batches: Iterable[list[Document]], embedder: Embedder | None) -> None:
    """Delete some rows and add one segment, as a single commit."""
    with reporting_damage(folder):
        index = open_dir(folder)
    writer = index.writer(codec=Codec(), limitmb=SORT_MEMORY, compound=False)
    try:
        for row in deleted:
            writer.delete_document(row)
        tables = [_add(writer, documents, embedder) for documents in batches if documents]
        writer.commit(mergetype=partial(_finish_segment, folder, tables))
    except BaseException:
        with suppress(Exception):  # on a full disk this fails too, and the first error is the one to report
            writer.cancel()
        raise
    if commit := open_commit(folder):
        with closing(commit):
            hook_copy.update(folder, commit.segments, writer.get_segment().segment_id(), writer.fieldwriter.written)


def _add(writer: Any, documents: list[Document], embedder: Embedder | None) -> Table:
    """Give the documents' terms to Whoosh, and return their rows for the segment's table."""
    analysed = [analyse(document) for document in documents]
    if embedder:
        table = new_table(len(documents), embedder.dimensions, TOKEN_LIMIT)
        table["vector"][:], table["tokens"][:] = embedder.documents(analysed)
    else:
        table = new_table(len(documents))
    table["key"][:] = [document.key for document in documents]
    table["created"][:] = [document.created for document in documents]
    table["group"][:] = [document.group for document in documents]
    table["is_english"][:] = [languages.is_english(f"{document.title} {document.body}") for document in documents]
    for row, content in enumerate(analysed):
        terms = content.terms()
        table["length"][row] = len(terms)
        table["pairs"][row] = pairs.padded(terms[len(content.title) * (TITLE_WEIGHT - 1) :])  # with the title once
        writer.add_document(**{FIELD: terms or NO_TERMS})
    return table


def _finish_segment(folder: Path, tables: list[Table], writer: Any, segments: list[W3Segment]) -> list[W3Segment]:
    """Merge some segments into the new one, save its table, and return the other segments.

    Whoosh calls this as its merge policy, just before it commits.
    """
    kept, merged = _plan_merge(segments, sum(len(table["key"]) for table in tables))
    for stored in merged:
        tables.append(_merge(folder, writer, stored))
    if tables:
        save_table(folder / writer.get_segment().make_filename(TABLE_SUFFIX), tables)
    return kept


def _plan_merge(segments: list[W3Segment], added: int) -> tuple[list[W3Segment], list[W3Segment]]:
    """Return the segments to keep, and those to merge into the new one. One with no live documents is in neither.

    Whoosh's default policy neither bounds the size of a merge nor reclaims the space of deleted documents.
    """
    kept, merged = [], []
    for segment in sorted(segments, key=W3Segment.doc_count, reverse=True):
        if segment.doc_count() > segment.deleted_count():
            kept.append(segment)
        elif segment.doc_count():
            merged.append(segment)
    # As in a binary counter, a segment joins the new one unless it is the larger, so a document is merged few times.
    size = added + sum(segment.doc_count() for segment in merged)
    while kept and kept[-1].doc_count() <= min(size, MERGE_LIMIT - size):
        size += kept[-1].doc_count()
        merged.append(kept.pop())
    return kept, merged


def _merge(folder: Path, writer: Any, stored: W3Segment) -> Table:
    """Have Whoosh copy a segment's live documents into the new one, and return their rows."""
    try:
        with reporting_damage(folder), closing(SegmentReader(writer.storage, writer.schema, stored)) as reader:
            writer.add_reader(reader)
            segment = open_segment(folder, reader)
            return {name: column[segment.live] for name, column in segment.table.items()}
    except IndexDamagedError as error:
        if isinstance(error.__cause__, OSError):  # such as a full disk, which a rebuild would not mend
            raise error.__cause__ from None
        raise
