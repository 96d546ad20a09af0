"""Commands that failed and later passed, and what happened in between."""

import re
from dataclasses import dataclass, field

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes.failures import headline, signature
from dotmem.observe import shell
from dotmem.text import one_line


def code(text: str, limit: int = 120) -> str:
    return f"`{one_line(text.replace('`', ''), limit)}`"


@dataclass
class Failure:
    run: Event
    at: int  # of the last failed run
    after_edit: bool = False  # the turn had changed code before it first failed
    attempts: int = 1
    remedies: list[Event] = field(default_factory=list)  # edits and commands since the first
    passed: Event | None = None
    passed_at: int = -1

    @property
    def error(self) -> str:
        return one_line(headline(self.run.output), 240)

    @property
    def files(self) -> list[str]:
        return list(
            dict.fromkeys(path for event in self.remedies if event.action == kinds.EDIT for path in event.paths)
        )

    @property
    def commands(self) -> list[str]:
        return list(dict.fromkeys(code(event.text) for event in self.remedies if event.action == kinds.RUN))[-3:]

    def failure_fact(self) -> str:
        failed = f"{code(shell.untrimmed(self.run.text), 80)} failed"
        return f"{failed}: {code(self.error, 240)}" if self.error else failed

    @staticmethod
    def is_fact(line: str) -> bool:
        return re.match(r"`[^`]*` failed\b", line) is not None

    def recurs_in(self, run: Event, edited_at: int) -> bool:
        """Then its pass was luck: the same error is back, with nothing changed since."""
        same = signature(headline(run.output)) == signature(headline(self.run.output))
        return same and edited_at < self.passed_at

    def remedy(self) -> str:
        """Empty for a command that passed with nothing changed: that teaches nothing."""
        files = [path for path in self.files if not path.endswith(".md")] or self.files  # docs seldom fix a run
        done = {"editing": files[:5], "running": self.commands}
        if steps := [f"{verb} {', '.join(names)}" for verb, names in done.items() if names]:
            return f"after {' and '.join(steps)}"
        reworded = self.passed and shell.untrimmed(self.passed.text) != shell.untrimmed(self.run.text)
        return f"as {code(self.passed.text)}" if self.passed and reworded else ""

    def facts(self) -> list[str]:
        tries = f", after {self.attempts} failed runs" if self.attempts > 1 else ""
        return [self.failure_fact(), f"It passed {self.remedy()}{tries}"]


def failures(events: list[Event]) -> list[Failure]:
    found: list[Failure] = []
    edited_at, stashed = -1, False
    for at, event in enumerate(events):
        if event.kind == kinds.PROMPT:
            edited_at, stashed = -1, False
        elif event.action == kinds.EDIT and not event.failed:
            edited_at = at
            for failure in (failure for failure in found if not failure.passed):
                failure.remedies.append(event)
        elif (stashing := shell.stashes(event)) is not None:
            stashed = stashing
        elif shell.acts(event) and not stashed:  # with the work stashed, a run says nothing of it
            if event.failed:
                _failed(found, event, at, edited_at)
            else:
                _succeeded(found, event, at)
    return found


def _failed(found: list[Failure], event: Event, at: int, edited_at: int) -> None:
    again = [
        failure
        for failure in found
        if shell.retries(event, failure.run) and (not failure.passed or failure.recurs_in(event, edited_at))
    ]
    for failure in again:
        failure.attempts, failure.at = failure.attempts + 1, at
        failure.passed, failure.passed_at = None, -1
    if not again:
        found.append(Failure(event, at, after_edit=edited_at >= 0))


def _succeeded(found: list[Failure], event: Event, at: int) -> None:
    for failure in (failure for failure in found if not failure.passed):
        if shell.retries(event, failure.run):
            failure.passed, failure.passed_at = event, at
        elif not shell.commit(event) and not shell.retries(failure.run, event):
            failure.remedies.append(event)
