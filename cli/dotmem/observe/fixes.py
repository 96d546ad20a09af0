"""Finds the commands that failed and later passed, and what happened in between."""

from dataclasses import dataclass, field

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes.failures import PASSED, headline, signature
from dotmem.observe import shell
from dotmem.text import one_line


def code(text: str, limit: int = 120) -> str:
    """Return text as a short span of markdown code."""
    return f"`{one_line(text.replace('`', ''), limit)}`"


def is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".rst", ".adoc"))


@dataclass
class Failure:
    """A command that failed, once or several times, and what was done about it."""

    run: Event
    at: int  # The index of the last failed run.
    after_edit: bool = False  # The turn had changed code before it first failed, as new code does.
    attempts: int = 1
    edited: list[str] = field(default_factory=list)  # The files that were edited since it first failed.
    passed: Event | None = None
    passed_at: int = -1

    @property
    def error(self) -> str:
        return one_line(headline(self.run.output), 240)

    @property
    def files(self) -> list[str]:
        """The edited files that may have fixed it. Prose cannot, unless the failure names it."""
        named = f"{self.run.text} {self.run.output}"
        return [path for path in dict.fromkeys(self.edited) if not is_prose(path) or path in named]

    def recurs_in(self, run: Event, edited_at: int) -> bool:
        """Return True if the same error is back with nothing edited since it passed, so that the pass was luck."""
        same = signature(headline(run.output)) == signature(headline(self.run.output))
        return same and edited_at < self.passed_at

    def failure_fact(self) -> str:
        failed = f"{code(shell.untrimmed(self.run.text), 80)} failed"
        return f"{failed}: {code(self.error, 240)}" if self.error else failed

    def facts(self) -> list[str]:
        tries = f", after {self.attempts} failed runs" if self.attempts > 1 else ""
        return [self.failure_fact(), f"{PASSED}editing {', '.join(self.files[:5])}{tries}"]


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
                failure.edited += event.paths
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
        if not failure.edited:  # Whatever changed the error was no edit, so an edit can only fix the new one.
            failure.run = event
        failure.attempts += 1
        failure.at = at
        failure.passed, failure.passed_at = None, -1
    if not again:
        found.append(Failure(event, at, after_edit=edited_at >= 0))


def _succeeded(found: list[Failure], event: Event, at: int) -> None:
    for failure in _unresolved(found):
        if shell.retries(event, failure.run) and not shell.skips_checks(event, failure.run):
            failure.passed, failure.passed_at = event, at
