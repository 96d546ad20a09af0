"""Finds secrets and private spans in text, and takes them out."""

import os
import re
from collections import namedtuple
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from dotmem.privacy import assignments, filenames, passwords, phrases, tags, vendors
from dotmem.privacy.env_files import EnvValues
from dotmem.privacy.values import REDACTED, Span

PRIVATE = "private span"
REPEATED = "repeat of a secret or of private text"
# Taking one thing out can join its neighbours into another. Text that is still doing so after this many passes was
# built to, and goes whole, which keeps the time linear.
_PASSES = 6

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


class Redactor:
    """The redactor.

    `patterns` and `files` add to what is secret, and `allowed` holds the fingerprints of values that are not. `env` has
    the values in the project's `.env` files.
    """

    def __init__(
        self,
        patterns: Sequence[str] = (),
        files: Sequence[str] = (),
        allowed: Collection[str] = (),
        env: EnvValues | None = None,
    ) -> None:
        self._patterns = tuple(patterns)
        self._files = tuple(files)
        self._allowed = frozenset(allowed)
        self.env = env or EnvValues(list)
        self.extra_passes: list[Callable[[str], str]] = []  # more that `redact` takes out

    def redact(self, text: str) -> str:
        """Return new text as it may be kept: secrets become `[redacted]`, and private spans vanish."""
        return self.redact_and_report(text)[0]

    def redact_and_report(self, text: str, *, stored: bool = False) -> tuple[str, list[Finding]]:
        """Return the redacted text, and what was taken out of it.

        A `stored` text is one that is already written, such as a note. A finding holds its file back, so only what is
        surely secret counts: not the `.env` values that may be mere settings, and not `extra_passes`.
        """
        text, findings = self._split(text, is_new=not stored)
        if stored:
            return text, findings
        for remove in self.extra_passes:
            before, text = text, remove(text)
            if text != before:
                findings.append(Finding(REPEATED, 1, ""))
        return text, findings

    def find(self, text: str) -> list[Finding]:
        """Return the secrets in a stored text. Lines count from 1."""
        return self.redact_and_report(text, stored=True)[1]

    def _split(self, text: str, *, is_new: bool) -> tuple[str, list[Finding]]:
        findings: list[Finding] = []
        for _ in range(_PASSES):
            spans = sorted(self._spans(text, is_new), key=lambda span: (span[0], -span[1]))
            if not spans:
                return text, findings
            text = _cut(text, spans, findings)
        return REDACTED, findings

    def is_secret_file(self, path: str | os.PathLike[str]) -> bool:
        """By name alone: the file need not exist."""
        return filenames.is_secret(os.fspath(path), self._files)

    def _spans(self, text: str, is_new: bool) -> list[Span]:
        # Unlike `text.lower()`, this keeps every character in its place.
        folded = text.encode("ascii", "replace").lower().decode()
        spans = list(self.env.find(text, thorough=is_new))
        for rules in (vendors, phrases, assignments):
            spans += rules.find(text, folded)
        spans += self._own_spans(text)
        if "private" in folded:
            for start, end in tags.spans(text, "private"):
                if not tags.is_mention(text, start, end):
                    spans.append((start, end, PRIVATE))
        # Prose comes in a later pass, as the rules above know better where a value ends.
        return self._not_allowed(text, spans) or self._not_allowed(text, passwords.find(text))

    def _not_allowed(self, text: str, spans: Iterable[Span]) -> list[Span]:
        if not self._allowed:
            return list(spans)
        return [span for span in spans if fingerprint(text[span[0] : span[1]]) not in self._allowed]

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
