"""The project's private conversations as a source of passages."""

from collections.abc import Iterator

from dotmem.cache.sources.files import Files
from dotmem.cache.sources.source import BACKGROUND, VOUCHED_FOR, Change, Contest, Cursor
from dotmem.notes.note import CONVERSATION, MAX_CONVERSATION_BYTES
from dotmem.notes.passage import Passage
from dotmem.project.secrets import Rules
from dotmem.store import layout
from dotmem.text import decode, printable

_REMARK = 250  # characters. So short a message of the agent's matches easily, and mostly says what it will do next.


class Conversations(Files[Passage]):
    name = CONVERSATION
    number = 4

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules, rules.project.conversations)

    def read(self, cursor: Cursor, changed: dict[str, int], gone: list[str]) -> Iterator[Change]:
        from dotmem.cache.sources.conversation_reader import ConversationReader

        return ConversationReader(self, cursor).read(set(changed), set(gone))

    def ledger_stamps(self) -> str:
        return f"{super().ledger_stamps()} {layout.stamp(self.rules.project.store.file(layout.CORRECTED))}"

    def as_now(self, entry: Passage) -> Passage | None:
        if entry.id in layout.corrected_passages(self.rules.project.store.path):
            return None
        if self.store.ledger(layout.FORGOTTEN) & {entry.id, entry.part, entry.document}:
            return None
        data = self.store.read(entry.path, MAX_CONVERSATION_BYTES)
        if data is None:
            exists = entry.aged and entry.document in self.store.ledger(layout.AGED)
        else:
            _, _, rest = decode(data).partition(entry.part)
            exists = entry.body in rest or entry.body in printable(rest)
        return entry if exists else None

    def weight(self, entry: Passage, contest: Contest) -> dict[str, float]:
        if entry.is_background:
            return {"background": BACKGROUND}
        if contest.is_about_person and entry.is_typed:
            return {"person": VOUCHED_FOR}
        if entry.is_reply and len(entry.body) < _REMARK:
            return {"remark": 0.8}
        return {}
