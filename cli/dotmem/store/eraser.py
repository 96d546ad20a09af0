"""Removing a forgotten or purged note from the pages, notes and commit messages in which dotmem repeated it.

Pages, summaries and commit messages cite a note by its id, so their lines are found by that. Session notes and the
`Asked:` lines of other notes only quote, so there the note's own sentences are looked for, each as a whole.
"""

import re
from collections.abc import Collection, Iterable

from dotmem.notes import format, markdown, provenance, summary
from dotmem.notes.chapter import Chapter
from dotmem.notes.mentions import cited
from dotmem.notes.note import Note, derived_id
from dotmem.store import layout
from dotmem.text import letters, sentences

ERASED_SUBJECT = "Forgotten"
MIN_PHRASE = 12  # bytes of letters. Anything shorter could be part of any sentence by chance.

_LEAD = re.compile(rf"\s*(?:[-*+]\s+)?(?:{provenance.ASKED})?")


def text_id(note: Note) -> str:
    """Return an id that any note with the same words has."""
    return derived_id("text", letters(note.text))


def is_distinctive(phrase: str) -> bool:
    return len(phrase.encode(errors="replace")) >= MIN_PHRASE


def quotes(text: str, phrases: Collection[str]) -> bool:
    """Return True if `text` holds one of the phrases whole, or the start of one that was cut off with an ellipsis."""
    whole = letters(text)
    if whole in phrases:
        return True
    cut_parts = [letters(part) for part in text.split("…")[:-1]]
    for phrase in filter(is_distinctive, phrases):
        if phrase in whole:
            return True
        for part in cut_parts:
            start = part.rfind(phrase[:MIN_PHRASE])
            if start >= 0 and phrase.startswith(part[start:]):
                return True
    return False


def without_quotes(text: str, phrases: Collection[str], spared: Collection[str] = ()) -> str:
    """Return a paragraph without the sentences that quote a phrase. If the phrase spans several, nothing is left."""
    if letters(text) in spared:
        return text
    whole = sentences(text)
    kept = [sentence for sentence in whole if not _tells(sentence, phrases, spared)]
    if kept != whole:
        return " ".join(kept)
    return "" if _tells(text, phrases, spared) else text


def _tells(text: str, phrases: Collection[str], spared: Collection[str]) -> bool:
    return quotes(text, phrases) and not quotes(text, spared)


class Eraser:
    """Knows the ids and the words of the notes that are being forgotten or purged."""

    def __init__(self, ids: Iterable[str] = (), notes: Iterable[Note] = (), *, purging: bool = False) -> None:
        self.ids = set(ids)
        self.sessions: set[str] = set()
        self.titles: set[str] = set()
        self._claims: set[str] = set()  # erased from every note that dotmem wrote in the same session
        self._details: set[str] = set()  # erased only from what retells notes, as another note may have the same fact
        self._spared: set[str] = set()
        for note in notes:
            self.add(note, purging=purging)

    @property
    def phrases(self) -> set[str]:
        return self._claims | self._details

    def add(self, note: Note, *, purging: bool = False) -> None:
        """Learn a note's words. A purge also takes the reasons given for a decision, which may be about other work."""
        if note.type != "session" and note.session:
            self.sessions.add(note.session)
        if title := letters(note.title):
            self.titles.add(title)
            self._claims.add(title)
        for line in markdown.logical_lines(note.body):
            if provenance.is_provenance(line) or line.startswith("#"):
                continue
            for phrase in filter(None, map(letters, sentences(line))):
                if line.startswith("- "):
                    self._details.add(phrase)
                elif purging or (note.title.endswith("…") and title in phrase):
                    self._claims.add(phrase)
                elif note.type != "decision":
                    self._details.add(phrase)

    def spare(self, titles: Iterable[str]) -> None:
        """Keep the lines that tell of other notes, however like an erased note's their titles are."""
        starts = {phrase[:MIN_PHRASE] for phrase in self.phrases}
        for title in map(letters, titles):
            if any(start in title for start in starts):
                self._spared.add(title)

    def repeats(self, line: str) -> bool:
        return bool(cited(line) & self.ids) or (not line.startswith("#") and _tells(line, self.phrases, self._spared))

    def without_lines(self, text: str) -> str:
        return "".join(line for line in markdown.logical_lines(text) if not self.repeats(line))

    def clean(self, path: str, data: bytes, retell: summary.Retell | None = None) -> bytes | None:
        """Return another file without what it says of the erased notes, or None if nothing is left of it."""
        if not (layout.is_note_path(path) or path == layout.INDEX_PAGE):
            return data
        if layout.is_chapter(path, data):
            return self._clean_chapter(Chapter.read(path, data), data)
        text = format.to_text(data)
        if not self.may_mention(text):
            return data
        if path == layout.INDEX_PAGE or layout.PAGE_MARK in text:  # a conflicted copy of a page has the mark too
            cleaned = self.without_lines(text)
            return data if cleaned == text else cleaned.encode()
        note = format.parse(text, path)
        if self.ids.intersection(note.sources):
            remainder = summary.without_erased(data, path, self.ids, retell)
            return remainder and self.clean(path, remainder)
        changed = self.clean_note(note)
        return data if changed is note else format.render(changed).encode()

    def _clean_chapter(self, chapter: Chapter, data: bytes) -> bytes | None:
        rest = chapter.erasing(self.ids)
        if rest is chapter:
            return data
        return rest.data if rest.lines else None

    def clean_note(self, note: Note) -> Note:
        """Return the note itself if it is a person's, or if it repeats nothing."""
        if note.by_person or note.id in self.ids:
            return note
        title = note.title
        if note.type == "session":
            title = without_quotes(title, self.phrases, self._spared) or "Session"
            body = self._clean_body(note.body, self.phrases)
        elif note.sources:
            body = summary.render(summary.parse(self.without_lines(note.body)))
            if summary.parse(body) == summary.parse(note.body):  # only its layout would change
                body = note.body
        elif note.session in self.sessions:
            body = self._clean_body(note.body, self._claims)
        else:
            return note
        if (title, body) == (note.title, note.body):
            return note
        return note._replace(title=title, body=body).signed()

    def clean_message(self, message: str) -> str:
        """Return a commit message without the notes. Its subject cites no id, but is the title of a line that does."""
        subject, _, rest = message.partition("\n")
        named = letters(subject.partition(": ")[2])
        erased_lines = [letters(line) for line in rest.splitlines() if cited(line) & self.ids]
        lists_others = any(named in letters(line) for line in rest.splitlines() if cited(line) - self.ids)
        names_erased = bool(named) and not lists_others and any(named in line for line in erased_lines)
        if names_erased or self.repeats(subject):
            subject = ERASED_SUBJECT
        return f"{subject}\n{self.without_lines(rest)}".rstrip("\n")

    def may_mention(self, text: str) -> bool:
        """Return False if the text surely has none of the notes. This spares most files from being parsed."""
        if any(note_id in text for note_id in self.ids):
            return True
        reduced = letters(text)
        return any(phrase[:MIN_PHRASE] in reduced for phrase in self.phrases)

    def _clean_body(self, body: str, phrases: Collection[str]) -> str:
        blocks = re.split(r"(\n(?=\s*[-*+] |#)|\n\n)", body)  # list items, headings and paragraphs
        cleaned = blocks.copy()
        for at, block in enumerate(blocks):
            lead = _LEAD.match(block)
            if lead and letters(block) and not block.lstrip().startswith("#"):
                kept = without_quotes(block[lead.end() :], phrases, self._spared)
                cleaned[at] = kept and lead[0] + kept
                if not kept and at:
                    cleaned[at - 1] = ""
        if cleaned == blocks:
            return body
        no_empty_sections = re.sub(r"(?m)^## .*\n*(?=^## |\Z)", "", "".join(cleaned))
        return format.tidy_body(no_empty_sections)
