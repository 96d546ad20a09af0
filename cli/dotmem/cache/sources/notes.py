"""A store of notes as a source: the project's own, or the user's personal ones."""

from collections.abc import Iterable, Iterator

from dotmem.cache.sources.files import Files
from dotmem.cache.sources.source import BACKGROUND, VOUCHED_FOR, Change, Contest, Cursor
from dotmem.notes.note import Note
from dotmem.paths import PRIVATE
from dotmem.project import private
from dotmem.project.secrets import Rules
from dotmem.store import layout
from dotmem.store.store import PERSONAL, PROJECT, Store

SESSION = 0.8  # a session's note retells its observations, which should come first
RETELLING = 0.85  # a note that dotmem drew from the conversation holds less than its source does


class Notes(Files[Note]):
    number = 0

    def __init__(self, rules: Rules, store: Store | None = None) -> None:
        super().__init__(rules, store or rules.project.store)
        self.name = self.store.origin
        self.may_be_shared = self.store.kind == PROJECT

    def read(self, cursor: Cursor, changed: dict[str, int], gone: list[str]) -> Iterator[Change]:
        from dotmem.cache.sources.note_reader import NoteReader

        return NoteReader(self, cursor).read(changed, gone)

    def hidden_folders(self) -> Iterable[str]:
        return [PRIVATE] if self.store.kind == PERSONAL else []

    def is_unfinished(self, cursor: Cursor) -> bool:
        return bool(cursor.get("unresolved"))

    def as_now(self, entry: Note) -> Note | None:
        if entry.aged:
            summary = self.store.read(entry.summary_path) or b""
            return entry if entry.id.encode() in summary else None
        if layout.stamp(self.store.file(entry.path)) == entry.stamp:
            return entry
        data = self.store.read(entry.path)
        if not data or not self.may_be_shared:  # a private note is told again once the worker has read the change
            return None
        from dotmem.cache import records

        edited = records.described(records.parse_redacted(self.rules.redactor(), data, entry.path))
        created = edited.created or entry.created
        return edited._replace(id=entry.id, teammate=entry.teammate, created=created)

    def weight(self, entry: Note, contest: Contest) -> dict[str, float]:
        if entry.type == "session":
            return {"session": SESSION}
        if entry.is_retelling:
            return {"retelling": RETELLING}
        if contest.has_passages and entry.type == "summary":
            return {"summary": BACKGROUND}
        if contest.has_passages and entry.is_vouched_for:
            return {"vouched_for": VOUCHED_FOR}
        return {}


class PersonalNotes(Notes):
    """The user's personal store, as one project reads it: without the private notes of any other.

    Each project has its own catalog of it, so that one index ranks it with the rest, under that project's settings.
    """

    name = PERSONAL
    number = 1

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules, rules.project.personal)

    def hidden_folders(self) -> Iterable[str]:
        return private.folders_of(self.rules.project)
