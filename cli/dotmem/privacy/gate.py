"""Finds secrets and private spans in text, and takes them out."""

import os
import re
from collections import namedtuple
from collections.abc import Callable, Collection, Iterator, Sequence

from dotmem.privacy import assignments, filenames, phrases, tags, vendors
from dotmem.privacy.values import REDACTED, Span

PRIVATE = "private span"
# Taking one thing out can join its neighbours into another. Text that is still doing so after this many passes was
# built to, and goes whole, which keeps the time linear.
_PASSES = 5

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple

    class Finding(NamedTuple):
        kind: str
        line: int
        value: str

else:  # typing is too slow to import in a hook
    Finding = namedtuple("Finding", "kind line value")


def fingerprint(value: str) -> str:
    """Names a false match, so that allowing it does not write it down."""
    from hashlib import sha256

    return sha256(value.encode(errors="replace")).hexdigest()[:16]


class Gate:
    """`patterns` and `files` add to what is secret; `allowed` holds fingerprints of values that are not."""

    def __init__(self, patterns: Sequence[str] = (), files: Sequence[str] = (), allowed: Collection[str] = ()) -> None:
        self._patterns = tuple(patterns)
        self._files = tuple(files)
        self._allowed = frozenset(allowed)
        self.further: list[Callable[[str], str]] = []  # more that `redact` takes out

    def redact(self, text: str) -> str:
        """Secrets become `[redacted]` and private spans vanish."""
        text = self.split(text)[0]
        for remove in self.further:
            text = remove(text)
        return text

    def find(self, text: str) -> list[Finding]:
        """What `redact` would take out. Lines count from 1."""
        return self.split(text)[1]

    def split(self, text: str) -> tuple[str, list[Finding]]:
        """`redact` and `find` for the price of one."""
        findings: list[Finding] = []
        for _ in range(_PASSES):
            if not (spans := sorted(self._spans(text), key=lambda span: (span[0], -span[1]))):
                return text, findings
            text = _cut(text, spans, findings)
        return REDACTED, findings

    def is_secret_file(self, path: str | os.PathLike[str]) -> bool:
        """By name alone: the file need not exist."""
        return filenames.is_secret(os.fspath(path), self._files)

    def _spans(self, text: str) -> Iterator[Span]:
        # Unlike `text.lower()`, this keeps every character in its place.
        folded = text.encode("ascii", "replace").lower().decode()
        spans = [span for rules in (vendors, phrases, assignments) for span in rules.find(text, folded)]
        spans += self._own_spans(text)
        if "private" in folded:
            spans += ((start, end, PRIVATE) for start, end in tags.spans(text, "private"))
        for start, end, kind in spans:
            if not self._allowed or fingerprint(text[start:end]) not in self._allowed:
                yield start, end, kind

    def _own_spans(self, text: str) -> Iterator[Span]:
        """Only between markers, since a broad pattern would match the marker too."""
        for pattern in self._patterns:
            offset = 0
            for piece in text.split(REDACTED):
                for match in re.finditer(pattern, piece, re.MULTILINE):
                    if match.group():
                        yield offset + match.start(), offset + match.end(), "secret_patterns match"
                offset += len(piece) + len(REDACTED)


def _cut(text: str, spans: list[Span], findings: list[Finding]) -> str:
    """`text` less `spans`, which are in order and may overlap. Adds each one to `findings`."""
    kept, done, line, counted = [], 0, 1, 0
    for start, end, kind in spans:
        if end <= done:
            continue
        line, counted = line + text.count("\n", counted, start), start
        findings.append(Finding(kind, line, text[start:end]))
        if start >= done:
            kept += [text[done:start], "" if kind == PRIVATE else REDACTED]
        done = end
    return "".join(kept) + text[done:]
