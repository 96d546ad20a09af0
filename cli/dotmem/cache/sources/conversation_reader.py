"""Reading passages: from conversations' files, and from git history for those that have aged."""

from collections.abc import Iterator
from functools import cached_property

from dotmem.cache import rows
from dotmem.cache.episodes import placed
from dotmem.cache.sources.source import Change, Cursor, Source
from dotmem.notes import conversation as conversations
from dotmem.notes import format, passages
from dotmem.notes.conversation import Conversation
from dotmem.notes.passage import Passage
from dotmem.privacy.redactor import Redactor
from dotmem.store import history, layout
from dotmem.store.git import Git

_HOLDING = "SELECT DISTINCT path, declared, aged FROM notes WHERE declared = ?1 OR (id >= ?1 AND id < ?1 || '.')"


class ConversationReader:
    """One refresh. An aged conversation is in memory exactly while the ledger lists it, and it is not forgotten."""

    def __init__(self, source: Source[Passage], cursor: Cursor) -> None:
        self.source = source
        self.store = source.store
        self.cursor = cursor
        self.database = cursor.database
        self.forgotten = self.store.ledger(layout.FORGOTTEN) | layout.corrected_passages(
            source.rules.project.store.path
        )
        self.aged = self.store.ledger(layout.AGED) - self.forgotten
        self.loaded = set(cursor.get("aged").split()) & self.aged  # the aged conversations that the catalog has

    @cached_property
    def redactor(self) -> Redactor:
        return self.source.rules.redactor()

    def read(self, changed: set[str], gone: set[str]) -> Iterator[Change]:
        forgotten_before = set(self.cursor.get("forgotten").split())
        if forgotten_before - self.forgotten:  # an id does not say which file its restored passage is in
            changed.update(self.database.column("SELECT DISTINCT path FROM notes WHERE NOT aged"))
            self.loaded.clear()
        for each in self.forgotten - forgotten_before:
            for path, conversation_id, is_aged in self.database.rows(_HOLDING, each):
                if is_aged or path in gone:
                    self.loaded.discard(conversation_id)
                    yield Change(path)
                else:
                    changed.add(path)
        for path in gone:
            still_told = [each._replace(aged=True) for each in self._held(path) if each.document in self.aged]
            self.loaded.update(each.document for each in still_told)
            yield Change(path, still_told)
        for path in sorted(changed - gone):
            yield Change(path, self._passages(self.store.read(path, conversations.MAX_BYTES) or b"", path))
        yield from self._reconcile_aged()
        self.cursor.set("forgotten", " ".join(self.forgotten))
        self.cursor.set("aged", " ".join(self.loaded))

    def _reconcile_aged(self) -> Iterator[Change]:
        """Drop the aged conversations that the ledger no longer lists, and load those that the catalog lacks."""
        for path, conversation_id in self.database.rows("SELECT DISTINCT path, declared FROM notes WHERE aged = 1"):
            if conversation_id not in self.aged:
                yield Change(path)
        missing = {each for each in self.aged - self.loaded if not self._has_file(each)}
        if not missing:
            return
        tips = self.cursor.tips or (self.store.revision,)
        for path, data in history.removed_versions(Git.of(self.store.repository), tips):
            conversation_id = format.id_of(data, path)
            if conversation_id in missing:
                missing.remove(conversation_id)
                self.loaded.add(conversation_id)
                yield Change(path, [each._replace(aged=True) for each in self._passages(data, path)])

    def _has_file(self, conversation_id: str) -> bool:
        return bool(self.database.column("SELECT 1 FROM notes WHERE declared = ? AND NOT +aged", conversation_id))

    def _held(self, path: str) -> list[Passage]:
        return rows.passages(self.database, "n.path = ?", path, order=rows.IN_ORDER)

    def _passages(self, data: bytes, path: str) -> list[Passage]:
        """Return a file's passages as they may be recalled. A person may have typed a secret into a part."""
        conversation = conversations.read(data, path)
        if conversation.about.id in self.forgotten:
            return []
        conversation = passages.without(conversation, self.forgotten)
        found = list(passages.passages(conversation))
        redacted = self._redacted(conversation, found)
        if redacted:
            parts = [part._replace(text=redacted.get(part.id, part.text)) for part in conversation.parts]
            conversation = conversation._replace(parts=tuple(parts))
            found = list(passages.passages(conversation))
        by_id: dict[str, Passage] = {}
        for passage in placed(found, conversation.turns):
            if passage.part in redacted:  # Only the whole part can be found in the file again, to be forgotten.
                by_id.setdefault(passage.part, passage._replace(id=passage.part, body=redacted[passage.part]))
            else:
                by_id[passage.id] = passage
        return list(by_id.values())

    def _redacted(self, conversation: Conversation, found: list[Passage]) -> dict[str, str]:
        """Return the redacted text of each part that holds a secret. What the catalog has was checked before."""
        checked = {(each.id, each.body) for each in self._held(conversation.path)}
        new_parts = {each.part for each in found if (each.id, each.body) not in checked}
        redacted = {}
        for part in conversation.parts:
            if part.id in new_parts:
                text, findings = self.redactor.redact_and_report(part.text, stored=True)
                if findings:
                    redacted[part.id] = text
        return redacted
