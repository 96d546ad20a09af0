"""The commits of the checked-out history as a source. Each that counts is one passage."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from dotmem.cache.sources.source import BACKGROUND, Change, Contest, Cursor, ProjectSource
from dotmem.notes.note import COMMIT
from dotmem.notes.passage import Passage
from dotmem.notes.turn import OTHER
from dotmem.store import layout
from dotmem.text import clip, one_line, printable

if TYPE_CHECKING:
    from dotmem.privacy.redactor import Redactor
    from dotmem.project.commit_log import Commit

ID_LENGTH = 12
RECENT = 2_000  # commits, which any read waits for. The worker reads the older ones, a step at a time.
STEP = 1_000
MAX_REASON = 6_000  # characters
MAX_NAMES = 40  # paths, and symbols


class Commits(ProjectSource):
    """Its cursor has the ids that were read. Whatever happens to HEAD, they are compared with those that lead to it."""

    name = COMMIT
    number = 5

    def changes(self, cursor: Cursor) -> Iterator[Change] | None:
        if cursor.is_opening:
            return None
        state = self._state()
        if state == cursor.get("state") and not (cursor.goes_further and cursor.get("unread")):
            return None
        return self._read(cursor, state)

    def _state(self) -> str:
        """Return all that the wanted commits depend on."""
        checkout = self.rules.project.checkout()
        depth = layout.stamp(os.path.join(checkout.common_dir, "shallow")) if checkout.top else 0
        return f"{checkout.head()[1]} {depth} {self.rules.settings.history_commits} {self.hidden_stamp()}"

    def _read(self, cursor: Cursor, state: str) -> Iterator[Change]:
        from dotmem.project import commit_log

        checkout, head = self.rules.project.checkout(), state.partition(" ")[0]
        listed = commit_log.newest(checkout, head, self.rules.settings.history_commits) if head else []
        hidden = self.hidden()
        wanted = {sha[:ID_LENGTH]: sha for sha in listed if sha[:ID_LENGTH] not in hidden}
        done = set(cursor.get("read").split())
        yield from map(Change, done - wanted.keys())
        done &= wanted.keys()

        in_reach = list(wanted) if cursor.goes_further else list(wanted)[:RECENT]
        new = [name for name in in_reach if name not in done][: STEP if cursor.goes_further else RECENT]
        redactor = self.rules.redactor() if new else None
        for commit in commit_log.read(checkout, [wanted[name] for name in new]):
            if redactor and not commit.is_noise:
                yield Change(commit.sha[:ID_LENGTH], [passage_of(commit, redactor)])
        done.update(new)
        cursor.set("read", " ".join(done))
        cursor.set("unread", str(len(wanted) - len(done) or ""))
        cursor.set("state", state)
        cursor.has_more = len(done) < len(wanted)

    def as_now(self, entry: Passage) -> Passage | None:
        checkout = self.rules.project.checkout()
        with suppress(OSError):
            is_here = checkout.ask("merge-base", entry.commit, "HEAD", seconds=0.3).strip() == entry.commit
            if is_here and entry.id not in self.hidden():
                return entry
        return None

    def weight(self, entry: Passage, contest: Contest) -> dict[str, float]:
        return {} if entry.says_much else {"no_reason": BACKGROUND}


def passage_of(commit: "Commit", redactor: "Redactor") -> Passage:
    from dotmem.notes import dates

    message = redactor.redact(printable(f"{commit.subject}\n{commit.body}"[: 10 * MAX_REASON]))
    subject, _, reason = message.partition("\n")
    names = "\n".join([commit.author, *commit.paths[:MAX_NAMES], "", *commit.symbols[:MAX_NAMES]])
    files, _, symbols = redactor.redact(printable(f"{names}\n")).partition("\n\n")
    author, *paths = files.split("\n")
    name = commit.sha[:ID_LENGTH]
    return Passage(
        id=name,
        type=COMMIT,
        title=one_line(subject, 300),
        body=clip(reason.strip(), MAX_REASON),
        created=dates.iso(min(commit.time, 2**33)),
        who=OTHER,
        files=tuple(paths),
        path=name,
        document=name,
        part=name,
        author=one_line(author, 80),
        commit=commit.sha,
        supersedes=tuple(sha[:ID_LENGTH] for sha in commit.reverts),
        symbols=tuple(symbols.split()),
        added=" ".join(commit.added),
        removed=" ".join(commit.removed),
    )
