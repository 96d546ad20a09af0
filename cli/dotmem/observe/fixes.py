"""Finds the commands that failed and later passed, and what happened in between."""

import re
from dataclasses import dataclass, field

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes.failures import headline, signature
from dotmem.observe import shell
from dotmem.text import one_line


def code(text: str, limit: int = 120) -> str:
    """Return text as a short span of markdown code."""
    return f"`{one_line(text.replace('`', ''), limit)}`"


@dataclass
class Failure:
    """A command that failed, once or several times, and what was done about it."""

    run: Event
    at: int  # The index of the last failed run.
    after_edit: bool = False  # The turn had changed code before it first failed.
    attempts: int = 1
    remedies: list[Event] = field(default_factory=list)  # The edits and commands since it first failed.
    passed: Event | None = None
    passed_at: int = -1

    @property
    def error(self) -> str:
        return one_line(headline(self.run.output), 240)

    @property
    def files(self) -> list[str]:
        edits = [event for event in self.remedies if event.action == kinds.EDIT]
        return list(dict.fromkeys(path for event in edits for path in event.paths))

    @property
    def commands(self) -> list[str]:
        return list(dict.fromkeys(code(event.text) for event in self.remedies if event.action == kinds.RUN))[-3:]

    def failure_fact(self) -> str:
        failed = f"{code(shell.untrimmed(self.run.text), 80)} failed"
        return f"{failed}: {code(self.error, 240)}" if self.error else failed

    @staticmethod
    def is_fact(line: str) -> bool:
        """Return True if a line is one that `failure_fact` wrote."""
        return re.match(r"`[^`]*` failed\b", line) is not None

    def recurs_in(self, run: Event, edited_at: int) -> bool:
        """Return True if the same error is back with nothing edited since it passed, so that the pass was luck."""
        same = signature(headline(run.output)) == signature(headline(self.run.output))
        return same and edited_at < self.passed_at

    def remedy(self) -> str:
        """Return what made the command pass, or nothing if it passed with no change, which teaches nothing."""
        files = [path for path in self.files if not path.endswith(".md")] or self.files  # docs seldom fix a run
        done = {"editing": files[:5], "running": self.commands}
        if steps := [f"{verb} {', '.join(names)}" for verb, names in done.items() if names]:
            return f"after {' and '.join(steps)}"
        if self.passed and shell.untrimmed(self.passed.text) != shell.untrimmed(self.run.text):
            return f"as {code(self.passed.text)}"
        return ""

    def facts(self) -> list[str]:
        tries = f", after {self.attempts} failed runs" if self.attempts > 1 else ""
        return [self.failure_fact(), f"It passed {self.remedy()}{tries}"]


def failures(events: list[Event]) -> list[Failure]:
    """Return each command that failed among the events, whether or not it passed later."""
    found: list[Failure] = []
    edited_at, stashed = -1, False
    for at, event in enumerate(events):
        if event.kind == kinds.PROMPT:
            edited_at, stashed = -1, False
        elif event.action == kinds.EDIT and not event.failed:
            edited_at = at
            for failure in _unresolved(found):
                failure.remedies.append(event)
        elif (stashing := shell.stashes(event)) is not None:
            stashed = stashing
        elif shell.acts(event) and not stashed:  # with the work stashed, a run says nothing of it
            if event.failed:
                _failed(found, event, at, edited_at)
            else:
                _succeeded(found, event, at)
    return found


def _unresolved(found: list[Failure]) -> list[Failure]:
    return [failure for failure in found if not failure.passed]


def _failed(found: list[Failure], event: Event, at: int, edited_at: int) -> None:
    again = [
        failure
        for failure in found
        if shell.retries(event, failure.run) and (not failure.passed or failure.recurs_in(event, edited_at))
    ]
    for failure in again:
        failure.attempts += 1
        failure.at = at
        failure.passed, failure.passed_at = None, -1
    if not again:
        found.append(Failure(event, at, after_edit=edited_at >= 0))


def _succeeded(found: list[Failure], event: Event, at: int) -> None:
    for failure in _unresolved(found):
        if shell.retries(event, failure.run):
            failure.passed, failure.passed_at = event, at
        elif not shell.commit(event) and not shell.retries(failure.run, event):
            failure.remedies.append(event)
