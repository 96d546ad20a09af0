"""The Note type, its id, and where its file goes."""

import hashlib
import json
import os
import re
import sys
import unicodedata
from dataclasses import dataclass, field, fields, replace
from typing import Any

OBSERVATION_TYPES = ("decision", "bugfix", "feature", "refactor", "discovery", "change")
TYPES = (*OBSERVATION_TYPES, "lesson", "session", "summary")
MAX_BYTES = 1_000_000

_LETTERS = "abcdefghjkmnpqrstuvwxyz"  # none that could be read as a digit
_SYMBOLS = _LETTERS + "23456789"
ID = r"[A-Za-z][A-Za-z0-9_-]{0,63}"


@dataclass(frozen=True)
class Note:
    """The fields up to `digest` are its frontmatter, in this order. Times are UTC, as `2026-12-30T14:02:11Z`."""

    id: str
    type: str
    title: str
    created: str = ""
    updated: str = ""
    pinned: bool = False
    concepts: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()  # identifiers that `files` held when it was written
    supersedes: tuple[str, ...] = ()
    disputes: tuple[str, ...] = ()  # people's notes that it contradicts
    evidence: tuple[str, ...] = ()  # a lesson's commits and notes
    period: str = ""
    subject: str = ""
    sources: tuple[str, ...] = ()  # the notes that a summary replaced
    aliases: tuple[str, ...] = ()  # its names in the tool that it was imported from
    session: str = ""
    agent: str = ""
    branch: str = ""
    commit: str = ""
    author: str = ""
    digest: str = ""
    body: str = ""
    extra: dict[str, Any] = field(default_factory=dict)  # other keys, kept as they are
    path: str = ""
    problem: str = ""  # why its file could not be fully understood

    @property
    def by_person(self) -> bool:
        return not self.digest or self.digest != self._content_digest()

    def signed(self) -> "Note":
        """Marked as dotmem's own, until anyone changes what it says."""
        return replace(self, digest=self._content_digest())

    def placed(self) -> "Note":
        return self if self.path else replace(self, path=_path_for(self))

    def frontmatter(self) -> dict[str, Any]:
        known = {name: value for name in FIELDS if (value := getattr(self, name))}
        return {**known, **self.extra}

    def _content_digest(self) -> str:
        """Blind to pinning, and to what editors change by themselves: spacing, line ends, key order, normal form."""
        content = {name: value for name, value in self.frontmatter().items() if name not in ("digest", "pinned")}
        text = json.dumps([content, self.body.split()], sort_keys=True, ensure_ascii=False)
        return hashlib.sha256(unicodedata.normalize("NFC", text).encode(errors="replace")).hexdigest()[:12]


FIELDS = {spec.name: spec.default for spec in fields(Note) if spec.name not in ("body", "extra", "path", "problem")}


def is_id(text: str) -> bool:
    return re.fullmatch(ID, text) is not None


def derived_id(*parts: str) -> str:
    """The same on every machine, for notes that must not be doubled."""
    text = unicodedata.normalize("NFC", "\0".join(parts))
    first, *rest = hashlib.sha256(text.encode(errors="replace")).digest()[:9]
    return _LETTERS[first % len(_LETTERS)] + "".join(_SYMBOLS[byte % len(_SYMBOLS)] for byte in rest)


def new_id() -> str:
    return derived_id(os.urandom(16).hex())


def slug(text: str, limit: int = 48) -> str:
    """Words for a file name, in any script, within `limit` bytes."""
    plain = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text[:400].lower()))
    plain = plain.encode(encoding := sys.getfilesystemencoding(), "ignore").decode(encoding)
    words = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain)))
    if len(words.encode()) > limit:
        words = words.encode()[: limit + 1].decode(errors="ignore")
        words = words.rpartition("-")[0] or words
    return words


def _path_for(note: Note) -> str:
    """Every name ends in the id, so that two machines never choose the same one for different notes."""
    month, day, words = note.created[:7], note.created[:10], slug(note.title)
    folder, parts = {
        "lesson": ("lessons", [words]),
        "session": (f"sessions/{month}", [day]),  # its title changes as it goes on
        "summary": (f"summaries/{month[:4]}", [slug(note.period) or day, slug(note.subject) or words]),
    }.get(note.type, (f"observations/{month}", [day, words]))
    return f"{folder}/{'-'.join(part for part in (*parts, note.id) if part)}.md"
