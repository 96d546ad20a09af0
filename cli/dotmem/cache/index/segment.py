"""Reading the index: a manifest that lists segments, each a folder that never changes once it is listed.

A segment is a Whoosh index of some notes, and a `rows` file with a column each of their keys, times, lengths,
model tokens and vectors. A writer adds folders and then replaces the manifest, so a reader needs no lock and a crash
leaves nothing half done. The prompt hook reads through here, so this imports neither numpy nor Whoosh.
"""

import mmap
import os
import pickle
import struct
import zlib
from typing import TypedDict, cast

from dotmem import folders
from dotmem.cache.index.postings import Postings

FORMAT = 3  # raise it with any change to the files, the terms or the vectors
MANIFEST = "manifest.json"
ROWS = "rows"

# What reading bytes that are not the ones written can raise.
DAMAGE = (OSError, ValueError, LookupError, TypeError, EOFError, struct.error, zlib.error, pickle.UnpicklingError)


class Entry(TypedDict):
    """A segment, as the manifest lists it."""

    name: str
    size: int  # rows, with those that are gone
    length: int  # terms in the rows that are not gone
    gone: list[int]
    whoosh: str  # the compound file
    terms: list[int]  # start and end, within that file
    blocks: list[int]
    tables: int  # where the hash tables' directory starts, within the terms
    stamp: list[int]


class Segment:
    def __init__(self, folder: folders.StrPath, entry: Entry) -> None:
        if stamp(folder, entry) != entry["stamp"]:
            raise ValueError(f"segment {entry['name']} has changed since it was written")
        self.entry = entry
        self._maps = [_map(path) for path in _files(folder, entry)]
        whoosh, rows = (memoryview(mapped) for mapped in self._maps)
        self.postings = Postings(whoosh[slice(*entry["terms"])], whoosh[slice(*entry["blocks"])], entry["tables"])
        column = 8 * entry["size"]
        self.keys = rows[:column].cast("q")
        self.created = rows[column : 2 * column].cast("d")
        self.lengths = rows[2 * column : 3 * column].cast("q")
        self._token_ends = rows[3 * column : 4 * column].cast("q")
        vectors_start = 4 * column + self._token_ends[-1]
        self._tokens = rows[4 * column : vectors_start]
        self.vectors = rows[vectors_start:]

    def tokens(self, row: int) -> memoryview:
        return self._tokens[self._token_ends[row - 1] if row else 0 : self._token_ends[row]]

    def is_cut_short(self) -> bool:
        """Reading a mapped file past its end would kill the process."""
        return any(mapped.size() < len(mapped) for mapped in self._maps)


def read_manifest(folder: folders.StrPath) -> tuple[str, list[Entry]]:
    """The model that made the vectors, and the segments. There are none if it is missing, damaged or outdated."""
    state = folders.read_state(os.path.join(folder, MANIFEST))
    content = state.get("content")
    if not content or state.get("check") != _check(content):
        return "", []
    return cast("tuple[str, list[Entry]]", tuple(content))


def write_manifest(folder: folders.StrPath, model: str, entries: list[Entry]) -> None:
    content = [model, entries]
    folders.write_state(os.path.join(folder, MANIFEST), {"content": content, "check": _check(content)})


def stamp(folder: folders.StrPath, entry: Entry) -> list[int]:
    """Changes when anything writes to the segment's files, and costs far less than a checksum."""
    states = [os.stat(path) for path in _files(folder, entry)]
    return [number for state in states for number in (state.st_size, state.st_mtime_ns)]


def _check(content: object) -> int:
    return zlib.crc32(ascii((FORMAT, content)).encode())


def _files(folder: folders.StrPath, entry: Entry) -> list[str]:
    return [os.path.join(folder, entry["name"], file) for file in (entry["whoosh"], ROWS)]


def _map(path: str) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
