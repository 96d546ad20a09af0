"""Finds secrets and private spans in text, and takes them out."""

import os
import re
from collections import namedtuple
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from dotmem.privacy import filenames, rules, tags
from dotmem.privacy.env_files import EnvValues
from dotmem.privacy.values import REDACTED, Span, blank_out, is_note_id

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
    """Return a name for a false match, so that allowing it does not write it down."""
    from hashlib import sha256

    return sha256(value.encode(errors="replace")).hexdigest()[:16]


class Redactor:
    """Replaces secrets with `[redacted]`, and deletes private spans. Redacting a text again changes nothing.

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
        self.extra_passes: list[Callable[[str], str]] = []  # Each takes more out of new text.
        # If its notes are shared, this is given a sentence and its note's type, and says whether to hold it back.
        self.is_unshared: Callable[[str, str], bool] | None = None

    def redact(self, text: str) -> str:
        """Return a new text as it may be kept."""
        return self.redact_and_report(text)[0]

    def redact_and_report(self, text: str, *, stored: bool = False) -> tuple[str, list[Finding]]:
        """Return the redacted text, and what was taken out of it.

        A `stored` text is one that is already written, such as a note. A finding holds its file back, so only what is
        surely secret counts: not the `.env` values that may be mere settings, and not `extra_passes`.
        """
        if not text:
            return text, []
        text, findings = self._remove_secrets(text, stored)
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

    def is_secret_file(self, path: str | os.PathLike[str]) -> bool:
        """Return whether all of a file is secret. This goes by name alone, so the file need not exist."""
        return filenames.is_secret(os.fspath(path), self._files)

    def is_allowed(self, value: str) -> bool:
        """Return whether the user has said that the value is no secret."""
        return bool(self._allowed) and fingerprint(value) in self._allowed

    def _remove_secrets(self, text: str, stored: bool) -> tuple[str, list[Finding]]:
        findings: list[Finding] = []
        for _ in range(_PASSES):
            spans = self._spans(text, stored)
            if not spans:
                return text, findings
            text = _cut(text, spans, findings)
        return REDACTED, findings

    def _spans(self, text: str, stored: bool) -> list[Span]:
        spans = [*self.env.find(text, thorough=not stored), *rules.TOKENS.find(text), *rules.MARKED.find(text)]
        spans += self._user_spans(text)
        if "private" in text.lower():
            for start, end in tags.spans(text, "private"):
                if not tags.is_mention(text, start, end):
                    spans.append((start, end, PRIVATE))
        if spans := self._without_false_matches(text, spans):
            return spans  # Prose waits for a later pass, as these know better where a value ends.
        return self._without_false_matches(text, rules.IN_PROSE.find(text))

    def _without_false_matches(self, text: str, spans: Iterable[Span]) -> list[Span]:
        kept = []
        for start, end, kind in spans:
            value = text[start:end]
            if not self.is_allowed(value) and not _is_citation(value):
                kept.append((start, end, kind))
        return kept

    def _user_spans(self, text: str) -> Iterator[Span]:
        """Yield the matches of the user's patterns. They are sought between markers, which a broad one would match."""
        for pattern in self._patterns:
            offset = 0
            for piece in text.split(REDACTED):
                for match in (*re.finditer(pattern, piece, re.MULTILINE), *_in_file_names(pattern, piece)):
                    if match.group():
                        yield offset + match.start(), offset + match.end(), "secret_patterns match"
                offset += len(piece) + len(REDACTED)


def without_guesses(code: str) -> str:
    """Return a command, an error line or a diff without all that looks like a password, a key or a personal number."""
    return blank_out(code, [(start, end) for start, end, _ in rules.GUESSED_IN_CODE.find(code)])


def _in_file_names(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """Yield a pattern's matches in the names of notes, which have the words of a title in lower case, with hyphens.

    A pattern for any capital letters is passed over, since it would match every name.
    """
    if ".md" not in text or "A-Z" in pattern:
        return
    names = [name.span() for name in re.finditer(r"(?<=/)[a-z\d-]{1,200}+(?=\.md)", text)]
    for spelling in (text, text.replace("-", " ")):
        for start, end in names:
            for match in re.compile(pattern, re.IGNORECASE).finditer(spelling, start, end):
                if text[match.start() - 1] in "/-" and text[match.end()] in "-.":
                    yield match


def _is_citation(value: str) -> bool:
    """Return whether the value is a note's id in brackets, which follows any title, even "Add --token"."""
    return value.startswith("[") and is_note_id(value[1:].rstrip("].,"))


def _cut(text: str, spans: list[Span], findings: list[Finding]) -> str:
    """Return the text without the spans, which may overlap, and add each one to `findings`."""
    pieces = []
    done = 0
    line, counted = 1, 0
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end <= done:
            continue
        line += text.count("\n", counted, start)
        counted = start
        findings.append(Finding(kind, line, text[start:end]))
        if start >= done:
            pieces.append(text[done:start])
        if kind != PRIVATE:
            pieces.append(_markers(text[max(start, done) : end], continues=start < done))
        done = end
    return "".join(pieces) + text[done:]


def _markers(secret: str, *, continues: bool) -> str:
    """Return a marker for each line of a secret, so that the text keeps its lines and their indentation.

    A secret that `continues` another shares the marker of their common line.
    """
    _, newline, rest = secret.partition("\n")
    marker = "" if continues else REDACTED
    return marker + newline + re.sub(r"\S[^\r\n]*", REDACTED, rest)
