"""What may have overtaken a note since it was written. A doubt states what happened, and draws no conclusion."""

import os
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from dotmem.notes import dates, todo
from dotmem.notes.note import REMEDY_FAILED, Note, derived_id
from dotmem.project.registry import Project
from dotmem.recall.code_history import CodeHistory
from dotmem.store import layout
from dotmem.text import one_line, sentences

if TYPE_CHECKING:
    from dotmem.recall.instructions import Instructions, Item

LOOK_BACK = 500  # commits


def may_be_doubted(note: Note) -> bool:
    return note.type in ("rule", "todo") or REMEDY_FAILED in note.extra or bool(note.disputed_by)


def confirmation(entry_id: str, reason: str) -> str:
    """Return what the ledger holds once an entry was found to be true in spite of one reason."""
    return derived_id("confirmed", entry_id, reason)


class Confirmed:
    def __init__(self, project: Project) -> None:
        self._ledger = project.store.ledger(layout.CONFIRMED)

    def despite(self, entry_id: str, reason: str) -> bool:
        return bool(self._ledger and reason) and confirmation(entry_id, reason) in self._ledger


class Doubts:
    def __init__(self, history: CodeHistory) -> None:
        self._history = history

    def about(self, note: Note) -> Iterator[str]:
        """Yield each doubt. Raise OSError if git does not answer in time."""
        if note.superseded_by:
            return
        if failed := note.extra.get(REMEDY_FAILED):
            yield f"its remedy failed when it was last tried, at {one_line(str(failed), 30)}"
        if note.type == "todo" and todo.status(note) == todo.OPEN:
            yield from (f"commit {sha[:7]} may have finished it" for sha in self._commits_naming(note))
        if note.type == "rule":
            yield from self._newer_instructions(note)

    def _commits_naming(self, work: Note) -> list[str]:
        since = work.last_changed
        key = f"naming {work.id} {since} {zlib.crc32(work.title.encode(errors='replace'))}"
        if key not in self._history.answers:
            from dotmem.cache.index.terms import terms
            from dotmem.recall.likeness import names_work

            wanted, found = terms(work.bare_title), []
            for sha, made, lines in self._messages:
                is_later = made >= since and not (work.commit and sha.startswith(work.commit))
                if is_later and any(names_work(line, wanted) for line in lines):
                    found.append(sha)
            self._history.answers[key] = found
        return list(self._history.answers[key])

    @cached_property
    def _messages(self) -> list[tuple[str, str, list[list[str]]]]:
        """The id and time of each recent commit, and the terms of its subject and of each item that it lists."""
        from dotmem.cache.index.terms import terms

        found = []
        log = self._history.git("log", f"-{LOOK_BACK}", "-z", "--format=%H %at %s%n%b", "HEAD", "--")
        for record in filter(None, log.split("\0")):
            sha, seconds, message = record.split(" ", 2)
            subject, *body = message.split("\n")
            lines = [subject, *(line for line in body if line.startswith(("- ", "* ")))]
            found.append((sha, dates.iso(min(int(seconds or 0), 2**33)), [terms(line) for line in lines]))
        return found

    @cached_property
    def _instructions(self) -> "Instructions":
        from dotmem.recall.instructions import Instructions

        return Instructions(self._history.checkout, self._history.instruction_files())

    def _newer_instructions(self, rule: Note) -> Iterator[str]:
        if not self._instructions.items:
            return
        from dotmem.recall.instructions import bare
        from dotmem.recall.likeness import have_one_subject

        for item in self._instructions.items:
            if item in self._instructions.stating(rule) or bare(item.text) == bare(rule.title):
                continue
            words = one_line(item.text).lstrip("-*+ ")
            if any(have_one_subject(rule.title, each) for each in sentences(words)) and self._is_newer(item, rule):
                yield f"{item.path} has a newer instruction on the same subject: “{self._quoted(words)}”"

    def _is_newer(self, item: "Item", rule: Note) -> bool:
        """An item is as old as the commit that added it, or else as its file. Other items' changes do not count."""
        first_row = item.text.partition("\n")[0].strip()
        sha, _, seconds = self._history.git(
            "log", "-1", "--format=%H %at", f"-S{first_row}", "--", item.path
        ).partition(" ")
        if rule.commit and sha.startswith(rule.commit):
            return False
        added = int(seconds) if sha else os.path.getmtime(os.path.join(self._history.checkout.folder, item.path))
        return added >= dates.epoch(rule.last_changed)

    def _quoted(self, words: str) -> str:
        from dotmem import settings
        from dotmem.project.secrets import redactor_for

        project = self._history.project
        return one_line(redactor_for(project, settings.load(project.key)).redact(words), 200)
