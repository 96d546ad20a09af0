"""Taking notes out of everything that repeats them: summaries, sessions' accounts, pages and commit messages."""

import re
from collections.abc import Collection, Iterator, Set
from dataclasses import replace

from dotmem.notes import format, summary
from dotmem.notes.mentions import cited
from dotmem.recall.catalog import Catalog, Entry
from dotmem.store import layout
from dotmem.store.change import Change
from dotmem.workflows.writer import Writer

GONE = "Forgotten"
_SHORTEST = 16  # letters; a shorter line could be in any note by chance
_COMPARED = 40  # letters; copies of a line are often cut short


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


class Eraser:
    def __init__(self, ids: set[str]) -> None:
        self.ids = ids
        self.phrases: set[str] = set()
        self.short_lines: set[str] = set()  # these count only where they are the whole line

    def learn_text(self, title: str, body: str) -> None:
        pieces = re.split(r"\n|(?<=[.!?。])\s", body)
        # These lines quote the session, which is not the note's to take with it.
        own = (piece for piece in pieces if not piece.startswith(("Asked: ", "- Committed as ", "## ")))
        lines = set(filter(None, map(_letters, (title, *own))))
        self.phrases |= {letters[:_COMPARED] for letters in lines if len(letters) >= _SHORTEST}
        self.short_lines |= {letters for letters in lines if len(letters) < _SHORTEST}

    def repeats(self, line: str) -> bool:
        letters = _letters(line)
        if cited(line) & self.ids or (letters in self.short_lines and not line.startswith("## ")):
            return True
        return any(phrase in letters for phrase in self.phrases)

    def _lines(self, text: str) -> str:
        return "".join(line for line in text.splitlines(keepends=True) if not self.repeats(line))

    def clean(self, path: str, data: bytes) -> bytes | None:
        """A file that is not one of the notes, without what it says of them."""
        if layout.is_page(path, data):
            text = format.to_text(data)
            return data if (cleaned := self._lines(text)) == text else cleaned.encode()
        retells = path.startswith(("sessions/", "summaries/")) or re.search(rb"(?mi)^(sources:|type: *session)", data)
        if not (retells and layout.is_note_path(path)):
            return data
        note = format.read(data, path)
        if self.ids.intersection(note.sources):
            return summary.without(data, path, self.ids, every_mention=True)
        title, body = "Session" if self.repeats(note.title) else note.title, self._lines(note.body)
        if note.type != "session" or note.by_person or (title, body) == (note.title, note.body):
            return data
        body = format.tidy_body(re.sub(r"(?m)^## .*\n*(?=^## |\Z)", "", body))  # headings left with nothing under them
        return format.render(replace(note, title=title, body=body).signed()).encode()

    def clean_message(self, message: str) -> str:
        """A subject cites no id, but it is the title of a note that the body cites."""
        subject, _, rest = message.partition("\n")
        titles = [
            _letters(line.rpartition(" [")[0].partition(": ")[2])
            for line in rest.splitlines()
            if cited(line) & self.ids
        ]
        named = _letters(subject.partition(": ")[2])
        if self.repeats(subject) or (named and any(title.startswith(named) for title in titles)):
            subject = GONE
        return f"{subject}\n{self._lines(rest)}"


def _copies(catalog: Catalog, ids: Collection[str]) -> Iterator[tuple[Entry, bool]]:
    """The files that repeat one of these ids, and whether each still says just what its original does."""
    for original in filter(None, map(catalog.get, ids)):
        for copy in catalog.select("n.declared = ? AND n.key != ? AND NOT +n.aged", original.id, original.key):
            yield copy, (copy.title, catalog.body(copy)) == (original.title, catalog.body(original))


def changed_copies(catalog: Catalog, ids: Collection[str]) -> list[Entry]:
    return [copy for copy, same in _copies(catalog, ids) if not same]


def forgetting(
    writer: Writer, eraser: Eraser, entries: list[Entry], ids: set[str], *, tombstones: Set[str] = frozenset()
) -> Change:
    """The change that takes the notes out of the work tree: a purge, if it has tombstones. It names only ids."""
    store, catalog = writer.project.store, writer.catalog
    action = "purge" if tombstones else "forget"
    named = sorted(ids - layout.read_ledger(store, layout.PURGED) or ids)
    change = Change(action, f"{action.capitalize()} {', '.join(named)}", by_person=True)
    holders = [entry for note_id in ids for entry in catalog.tagged("source", note_id)]
    if tombstones:
        accounts = catalog.select("n.type = 'session' AND NOT +n.aged")
    else:
        same = "n.session = ? AND n.session != '' AND NOT +n.aged"
        sessions = {entry.session for entry in entries if entry.type != "session"}
        accounts = [entry for session in sessions for entry in catalog.select(same, session)]
    for path in {entry.path for entry in (*holders, *accounts)} - writer.held.keys():
        if (data := layout.read(store, path)) and (cleaned := eraser.clean(path, data)) != data:
            change.files[path] = cleaned
    for copy, unchanged in _copies(catalog, ids):  # or it would inherit the id
        if copy.path not in writer.held:
            data = layout.read(store, copy.path) or b""
            change.files[copy.path] = None if unchanged else format.set_field(data, "id", copy.id)
    change.files |= {entry.path: None for entry in entries if not entry.aged}
    for ledger, added in ((layout.FORGOTTEN, ids), (layout.PURGED, tombstones)):
        if added:
            change.files[ledger] = layout.ledger_bytes(layout.read_ledger(store, ledger) | added)
    return change
