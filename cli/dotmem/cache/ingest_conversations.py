"""Putting passages into the catalog: from conversations' files, and from git history for those that have aged."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

from dotmem.cache import rows, tables
from dotmem.cache.database import Database
from dotmem.notes import conversation as conversations
from dotmem.notes import format, passages
from dotmem.notes.conversation import Conversation
from dotmem.notes.note import Note
from dotmem.privacy.redactor import Redactor
from dotmem.project.secrets import Rules
from dotmem.store import history, layout
from dotmem.store.git import Git
from dotmem.store.store import Store


class ConversationIngest:
    """Runs inside the caller's transaction. A row's `declared` is the id of the conversation that it is from."""

    def __init__(self, database: Database, store: Store, rules: Rules, tips: Sequence[str]) -> None:
        self.database = database
        self.store = store
        self.rules = rules
        self.tips = tips
        self.forgotten = store.ledger(layout.FORGOTTEN)
        self.provisional: set[str] = set()  # no file has to be read again

    @cached_property
    def redactor(self) -> Redactor:
        return self.rules.redactor()

    def run(self, changed: dict[str, int], gone: list[str], ledgers_changed: bool) -> None:
        """Read the `changed` files, and drop those that are `gone` without having aged."""
        to_read = set(changed)
        forgotten_before = set(self.database.meta("forgotten").split())
        if forgotten_before - self.forgotten:  # an id does not say which file its restored passage is in
            to_read.update(self.database.column("SELECT DISTINCT path FROM notes WHERE NOT aged"))
            self.database.set_meta("recovered", "")
        for each in self.forgotten - forgotten_before:
            self._delete("id = ?1 OR declared = ?1 OR (id > ?1 || '-' AND id < ?1 || '.')", each)
        self.database.set_meta("forgotten", " ".join(self.forgotten))

        for path in gone:
            self.database.sql.execute("UPDATE notes SET aged = 1 WHERE path = ?", (path,))
        for path in sorted(to_read - set(gone)):
            data = self.store.read(path, conversations.MAX_BYTES) or b""
            self._put(conversations.read(data, path), aged=False)
        self._reconcile_aged(gone)
        tables.start_generation(self.database)

    def _delete(self, where: str, *parameters: object) -> None:
        for key in self.database.column(f"SELECT key FROM notes WHERE {where}", *parameters):
            tables.delete(self.database, key)

    def _put(self, conversation: Conversation, *, aged: bool) -> None:
        """Replace a file's passages. Those that are as before keep their rows, so that they are not indexed again."""
        declared = conversation.about.id
        held = {_content(note): note.key for note in rows.select(self.database, "n.path = ?", conversation.path)}
        if declared in self.forgotten:
            conversation = conversation._replace(parts=())
        kept = set()
        for place, passage in enumerate(self._passages(passages.without(conversation, self.forgotten), held)):
            order, key = f"{place:07}", held.get(_content(passage))
            if key is None:
                tables.insert(self.database, passage._replace(aged=aged), declared=declared, order=order)
            else:
                kept.add(key)
                update = "UPDATE notes SET aged = ?, declared = ?, created_order = ? WHERE key = ?"
                self.database.sql.execute(update, (aged, declared, order, key))
        for key in set(held.values()) - kept:
            tables.delete(self.database, key)

    def _passages(self, conversation: Conversation, held: dict[tuple[str, ...], int]) -> Iterator[Note]:
        """Yield the passages as they may be recalled. A person may have typed a secret into a part that is new."""
        texts = {part.id: part.text for part in conversation.parts}
        redacted = {}
        found = {passage.id: passage for passage in passages.passages(conversation)}
        for part_id, group in groupby(found.values(), key=lambda passage: passages.part_id(passage.id)):
            if part_id in texts and not all(_content(passage) in held for passage in group):
                text, findings = self.redactor.redact_and_report(texts[part_id], stored=True)
                if findings:
                    redacted[part_id] = text
        if not redacted:
            yield from found.values()
            return
        parts = [part._replace(text=redacted.get(part.id, part.text)) for part in conversation.parts]
        for passage in passages.passages(conversation._replace(parts=tuple(parts))):
            # Only the whole part can be found in the file again, to be forgotten.
            part_id = passages.part_id(passage.id)
            if part_id not in redacted:
                yield passage
            elif redacted[part_id]:
                yield passage._replace(id=part_id, body=redacted[part_id])
                redacted[part_id] = ""

    def _reconcile_aged(self, gone: list[str]) -> None:
        """Load and drop aged conversations.

        An aged conversation is in memory exactly while the ledger lists it, and it is not forgotten.
        """
        listed = self.store.ledger(layout.AGED) - self.forgotten
        recovered = set(self.database.meta("recovered").split()) & listed
        for path in gone:
            recovered.update(
                listed.intersection(self.database.column("SELECT declared FROM notes WHERE path = ?", path))
            )
        for declared in set(self.database.column("SELECT DISTINCT declared FROM notes WHERE aged = 1")) - listed:
            self._delete("declared = ? AND +aged", declared)
        missing = {each for each in listed - recovered if not self._has_file(each)}
        if missing:
            for path, data in history.removed_versions(Git.of(self.store.repository), self.tips):
                conversation_id = format.id_of(data, path)
                if conversation_id in missing:
                    missing.remove(conversation_id)
                    recovered.add(conversation_id)
                    self._put(conversations.read(data, path), aged=True)
        self.database.set_meta("recovered", " ".join(recovered))

    def _has_file(self, conversation_id: str) -> bool:
        return bool(self.database.column("SELECT 1 FROM notes WHERE declared = ? AND NOT +aged", conversation_id))


def _content(passage: Note) -> tuple[str, ...]:
    return passage.id, passage.title, passage.body, passage.created, passage.speaker, passage.branch, passage.session
