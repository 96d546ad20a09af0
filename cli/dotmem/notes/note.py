"""The Note type, its id, and where its file goes."""

import os
import re
import sys
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from dotmem.paths import PRIVATE
from dotmem.text import tokens

TOOLING = "tooling"  # the concept of a note on a way round a command's error
OBSERVATION_TYPES = ("decision", "bugfix", "feature", "refactor", "discovery", "change")
TYPES = (*OBSERVATION_TYPES, "rule", "lesson", "todo", "session", "summary")
CONVERSATION = "conversation"  # the type of a passage of what was said, which is never in a store of notes
COMMIT = "commit"  # and of a passage that is one of the project's commits
DOC = "doc"  # or a part of one of its documents
CHAPTER = "chapter"  # the type of a chapter of the handbook, and of each of its lines
PASSAGES = "passages"  # a frontmatter key: the parts of a conversation that a note rests on
REMEDY = "remedy"  # a frontmatter key: the command, or the words in one, that got past the note's error
REMEDY_FAILED = "remedy_failed"  # and when that failed, unless it has worked since
MAX_BYTES = 1_000_000
MAX_CONVERSATION_BYTES = 50_000_000  # here, since hooks need it and not the parser of conversations

_OWN_FOLDERS = {"rule": "rules", "lesson": "lessons", "todo": "todo"}
_LABELS = ("fix", "bug fix", "bugfix", "feat", "feature", "refactor", "chore")  # as in `fix: round the total`
_LETTERS = "abcdefghjkmnpqrstuvwxyz"  # none that could be read as a digit
_SYMBOLS = _LETTERS + "23456789"
ID = r"[A-Za-z][A-Za-z0-9_-]{0,63}"


class Note(NamedTuple):
    """One note, whether it was just composed, parsed from a file or read from the catalog.

    Times are UTC, as `2026-12-30T14:02:11Z`.
    """

    # Its frontmatter, in the order in which it is written.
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
    author_id: str = ""  # see `notes.author`
    digest: str = ""

    # The rest of its file.
    body: str = ""
    extra: Mapping[str, Any] = MappingProxyType({})  # other keys, kept as they are
    path: str = ""
    problem: str = ""  # why its file could not be fully understood
    by_person: bool = True  # whether a person wrote it, or changed it after dotmem did

    # What the catalog adds. These are never written to a file.
    key: int = 0  # names this version of the note in the search index
    stamp: int = 0  # of its file, when that was read
    aged: bool = False  # whether a summary has replaced its file
    summary: str = ""  # the id of that summary
    summary_path: str = ""
    superseded_by: str = ""
    disputed_by: str = ""
    gist: tuple[str, ...] = ()  # its first facts, or a session's next steps
    identifiers: tuple[str, ...] = ()  # those in its text, for a note without `symbols`
    origin: str = ""  # "personal" or "auto memory", for a note that is not in the project's own store
    teammate: str = ""  # its author, if that is not the user
    contradicts: str = ""  # a rule or decision on the same subject, which may say otherwise; see `recall.check`
    stale: str = ""  # why the code no longer bears it out; see `recall.staleness`
    doubt: str = ""  # what has happened since that may have overtaken it; see `recall.doubts`

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}".strip()

    @property
    def last_changed(self) -> str:
        """When it was last revised, or else written. For a rule, that is when it was last stated."""
        return self.updated or self.created

    @property
    def bare_title(self) -> str:
        """The title without a label such as `fix:`, for a line that gives the note's type anyway."""
        label, colon, rest = self.title.partition(": ")
        return rest if colon and label.lower() in _LABELS else self.title

    @property
    def passages(self) -> list[str]:
        """The ids of the parts of a conversation that the note rests on."""
        cited = self.extra.get(PASSAGES)
        return [str(each) for each in cited] if isinstance(cited, list) else []

    @property
    def speaker(self) -> str:
        """Nobody. A program that uses the public API tells a note from a passage by this."""
        return ""

    @property
    def is_private(self) -> bool:
        """Whether it is the user's own, for one project only. Its `origin` is then personal memory."""
        return self.path.startswith(PRIVATE)

    @property
    def is_vouched_for(self) -> bool:
        """Whether a person wrote or pinned it, or it states a conclusion."""
        return self.by_person or self.pinned or self.type in ("lesson", "decision", "rule", "todo")

    @property
    def is_retelling(self) -> bool:
        """Whether it only reports what a conversation holds."""
        return bool(self.passages) and not self.is_vouched_for

    @property
    def times_seen(self) -> int:
        """How often a rule has been stated, or a lesson met."""
        seen = self.extra.get("seen")
        return seen if isinstance(seen, int) and seen > 0 else 1

    @property
    def tokens(self) -> int:
        """About what it costs an agent to read the whole note."""
        return tokens(self.title + self.body) + 30

    def is_signed(self) -> bool:
        """Return True if the digest matches, which means that the note is as dotmem wrote it."""
        return bool(self.digest) and self.digest == self._content_digest()

    def signed(self) -> "Note":
        """Return the note marked as dotmem's own, which it stays until anyone changes what it says."""
        return self._replace(digest=self._content_digest(), by_person=False)

    def placed(self) -> "Note":
        """Return the note with a path, if it has none yet."""
        return self if self.path else self._replace(path=_path_for(self))

    def frontmatter(self) -> dict[str, Any]:
        known = {name: getattr(self, name) for name in FIELDS if getattr(self, name)}
        return {**known, **self.extra}

    def _content_digest(self) -> str:
        """Ignore pinning, and what editors change by themselves: spacing, line ends, key order and normal form."""
        import hashlib
        import json
        import unicodedata

        content = {name: value for name, value in self.frontmatter().items() if name not in ("digest", "pinned")}
        text = json.dumps([content, self.body.split()], sort_keys=True, ensure_ascii=False)
        return hashlib.sha256(unicodedata.normalize("NFC", text).encode(errors="replace")).hexdigest()[:12]


# Each field of the frontmatter, with its default.
FIELDS = {name: Note._field_defaults.get(name, "") for name in Note._fields[: Note._fields.index("body")]}


def is_id(text: str) -> bool:
    return re.fullmatch(ID, text) is not None


def derived_id(*parts: str) -> str:
    """Return an id that is the same on every machine, for notes that must not be doubled."""
    import hashlib
    import unicodedata

    text = unicodedata.normalize("NFC", "\0".join(parts))
    first, *rest = hashlib.sha256(text.encode(errors="replace")).digest()[:9]
    return _LETTERS[first % len(_LETTERS)] + "".join(_SYMBOLS[byte % len(_SYMBOLS)] for byte in rest)


def new_id() -> str:
    return derived_id(os.urandom(16).hex())


def slug(text: str, limit: int = 48) -> str:
    """Return words for a file name, in any script, within `limit` bytes."""
    import unicodedata

    plain = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text[:400].lower()))
    encoding = sys.getfilesystemencoding()
    plain = plain.encode(encoding, "ignore").decode(encoding)
    words = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain)))
    if len(words.encode()) > limit:
        words = words.encode()[: limit + 1].decode(errors="ignore")
        words = words.rpartition("-")[0] or words
    return words


def _path_for(note: Note) -> str:
    """Return where a new note goes. Every name ends in the id, so that two machines never choose the same one."""
    month, day, words = note.created[:7], note.created[:10], slug(note.title)
    if note.type in _OWN_FOLDERS:
        folder, parts = _OWN_FOLDERS[note.type], [words]
    elif note.type == "session":
        folder, parts = f"sessions/{month}", [day]  # its title changes as it goes on
    elif note.type == "summary":
        folder, parts = f"summaries/{month[:4]}", [slug(note.period) or day, slug(note.subject) or words]
    else:
        folder, parts = f"observations/{month}", [day, words]
    name = "-".join(part for part in (*parts, note.id) if part)
    return f"{folder}/{name}.md"
