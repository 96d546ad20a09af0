"""Finds the commands that failed and later passed, and what happened in between."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dotmem.notes.actions import STARTED, Run
from dotmem.notes.error_values import masked, without_addresses
from dotmem.notes.failures import PASSED, headline, signature
from dotmem.notes.turn import Turn
from dotmem.observe import runs
from dotmem.text import one_line


def code(text: str, limit: int = 120) -> str:
    """Return text as a short span of markdown code."""
    return f"`{one_line(text.replace('`', ''), limit)}`"


def is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".rst", ".adoc"))


@dataclass
class Failure:
    """A command that failed, once or several times, and what was done about it."""

    run: Run
    failed_in: Turn  # where it last failed
    after_edit: bool = False  # The turn had changed code before it first failed, as new code does.
    attempts: int = 1
    edited: list[str] = field(default_factory=list)  # The files that were edited since it first failed.
    passed_in: Turn | None = None
    is_edited_since_passing: bool = False

    @property
    def error(self) -> str:
        return one_line(masked(headline(self.run.output)), 240)

    @property
    def files(self) -> list[str]:
        """The edited files that may have fixed it. Prose cannot, unless the failure names it."""
        named = f"{self.run.command} {self.run.output}"
        return [path for path in dict.fromkeys(self.edited) if not is_prose(path) or path in named]

    def recurs_in(self, run: Run) -> bool:
        """Return True if the same error is back with nothing edited since it passed, so that the pass was luck."""
        same = signature(headline(run.output)) == signature(headline(self.run.output))
        return same and not self.is_edited_since_passing

    def failure_fact(self) -> str:
        failed = f"{code(without_addresses(runs.untrimmed(self.run.command)), 80)} failed"
        return f"{failed}: {code(self.error, 240)}" if self.error else failed

    def facts(self) -> list[str]:
        tries = f", after {self.attempts} failed runs" if self.attempts > 1 else ""
        return [self.failure_fact(), f"{PASSED}editing {', '.join(self.files[:5])}{tries}"]


def failures(turns: Sequence[Turn]) -> list[Failure]:
    """Return each command that failed in the turns, whether or not it passed later."""
    found: list[Failure] = []
    for turn in turns:
        has_edited = is_stashed = False
        for action in turn.actions:
            if not isinstance(action, Run):
                has_edited = True
                _edited(found, action.paths)
            elif (stashing := runs.stashes(action)) is not None:
                is_stashed = stashing
            elif is_stashed or action.outcome == STARTED:  # With the work stashed, a run says nothing of it.
                continue
            elif action.failed:
                _failed(found, action, turn, after_edit=has_edited)
            else:
                _succeeded(found, action, turn)
    return found


def _edited(found: list[Failure], paths: Sequence[str]) -> None:
    for failure in found:
        if failure.passed_in:
            failure.is_edited_since_passing = True
        else:
            failure.edited += paths


def _failed(found: list[Failure], run: Run, turn: Turn, *, after_edit: bool) -> None:
    again = [each for each in found if runs.retries(run, each.run) and (not each.passed_in or each.recurs_in(run))]
    for failure in again:
        if not failure.edited:  # Whatever changed the error was no edit, so an edit can only fix the new one.
            failure.run = run
        failure.attempts += 1
        failure.failed_in, failure.passed_in = turn, None
    if not again:
        found.append(Failure(run, turn, after_edit))


def _succeeded(found: list[Failure], run: Run, turn: Turn) -> None:
    for failure in found:
        if not failure.passed_in and runs.retries(run, failure.run) and not runs.skips_checks(run, failure.run):
            failure.passed_in = turn
