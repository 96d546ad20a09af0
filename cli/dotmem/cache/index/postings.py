"""Looks terms up in a segment that Whoosh wrote.

Importing Whoosh's own reader takes longer than a whole hook may, and it yields one posting a call. This reads the
same two files (format W3, of the pinned release) a block at a time. A test holds the two readers to the same answers.
"""

import io
import pickle
import struct
import zlib
from hashlib import md5

_TABLE = struct.Struct("!qi")  # where one of the 256 hash tables starts, and its number of slots
SLOT = struct.Struct("!Iq")  # a key's hash, and where its entry is
_ENTRY = struct.Struct("!ii")  # the lengths of the key and the value that follow
_TERM = struct.Struct("!5xI14xqi")  # a term's number of documents, and the start and length of its postings
_ONLY_FIELD = b"\0\0"
_BLOCK_HEADER = 8  # a magic number and the block's length


class Postings:
    """A single-field segment whose terms each have one block."""

    def __init__(self, terms: memoryview, blocks: memoryview, tables: int) -> None:
        self._terms, self._blocks, self._tables = terms, blocks, tables

    def count(self, term: str) -> int:
        """How many documents have the term, without reading which."""
        return self._find(term)[0]

    def read(self, term: str) -> tuple[tuple[int, ...], bytes]:
        """The gaps between the rows that have the term, and how often each has it, as big-endian 32-bit numbers."""
        count, start, length = self._find(term)
        if not count:
            return (), b""
        block = bytes(self._blocks[start + _BLOCK_HEADER : start + length])
        gaps, _weights, frequencies = pickle.loads(zlib.decompress(_after_pickle(block)))
        return gaps, frequencies

    def _find(self, term: str) -> tuple[int, ...]:
        key = _ONLY_FIELD + term.encode()
        digest = int.from_bytes(md5(key, usedforsecurity=False).digest()[-4:])
        table, slots = _TABLE.unpack_from(self._terms, self._tables + (digest & 255) * _TABLE.size)
        for probe in range(slots):
            found, entry = SLOT.unpack_from(self._terms, table + ((digest >> 8) + probe) % slots * SLOT.size)
            if not entry:
                break
            if found == digest:
                start = entry + _ENTRY.size
                end = start + _ENTRY.unpack_from(self._terms, entry)[0]
                if self._terms[start:end] == key:
                    return _TERM.unpack_from(self._terms, end)
        return 0, 0, 0


def _after_pickle(block: bytes) -> bytes:
    stream = io.BytesIO(block)
    pickle.load(stream)
    return stream.read()
