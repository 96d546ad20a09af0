"""Commands that failed and later passed, and what happened in between."""

from dataclasses import dataclass, field

from dotmem.capture import event as kinds
from dotmem.capture.event import Event
from dotmem.notes.failures import headline
from dotmem.observe import shell
from dotmem.text import one_line


def code(text: str, limit: int = 120) -> str:
    return f"`{one_line(text.replace('`', ''), limit)}`"


@dataclass
class Failure:
    run: Event
    at: int  # of the last failed run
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
        return f"{code(shell.untrimmed(self.run.text), 80)} failed" + (
            f": {code(self.error, 240)}" if self.error else ""
        )

    def remedy(self) -> str:
        """Empty for a command that passed with nothing changed: that teaches nothing."""
        files = [path for path in self.files if not path.endswith(".md")] or self.files  # docs seldom fix a run
        steps = [f"editing {', '.join(files[:5])}"] * bool(files)
        steps += [f"running {', '.join(self.commands)}"] * bool(self.commands)
        if steps:
            return f"after {' and '.join(steps)}"
        reworded = self.passed and shell.untrimmed(self.passed.text) != shell.untrimmed(self.run.text)
        return f"as {code(self.passed.text)}" if self.passed and reworded else ""

    def facts(self) -> list[str]:
        tries = f", after {self.attempts} failed runs" if self.attempts > 1 else ""
        return [self.failure_fact(), f"It passed {self.remedy()}{tries}"]


def failures(events: list[Event]) -> list[Failure]:
    found: list[Failure] = []
    for at, event in enumerate(events):
        still_open = [failure for failure in found if not failure.passed]
        if event.action == kinds.EDIT and not event.failed:
            for failure in still_open:
                failure.remedies.append(event)
        elif shell.acts(event):
            retried = [failure for failure in still_open if shell.retries(event, failure.run)]
            for failure in still_open:
                if failure in retried and event.failed:
                    failure.attempts, failure.at = failure.attempts + 1, at
                elif failure in retried:
                    failure.passed, failure.passed_at = event, at
                elif not event.failed and not shell.commit(event) and not shell.retries(failure.run, event):
                    failure.remedies.append(event)
            if event.failed and not retried:
                found.append(Failure(event, at))
    return found
