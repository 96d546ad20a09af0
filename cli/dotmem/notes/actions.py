"""What a turn did, and the markdown list in which its conversation stores that.

- Failed: `pytest -q`
  FAILED tests/test_cart.py::test_discount
- Changed `shop/cart.py`
- Succeeded: `git commit -am 'Apply a percentage'`
  [commit 0010115] Apply a percentage
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

# How a command ended. Each is also the opening of its item.
SUCCEEDED = "Succeeded:"
FAILED = "Failed:"
PIPED = "Ran"  # A pipe hid its exit code.
STARTED = "Started"  # It went on in the background.

_CHANGED = "Changed"
_LINE_BREAK = " ⏎ "  # A script is stored on one line.
_CODE = re.compile(r"`` (.+?) ``|`([^`]+)`")
_RUN = re.compile(rf"- ({SUCCEEDED}|{FAILED}|{PIPED}|{STARTED}) (?:`` (.*) ``|`(.*)`)$")
_COMMIT = re.compile(r"\[(?:[^\]]{1,200} ([0-9a-f]{7,64})|commit)\] (.+)")


class Commit(NamedTuple):
    sha: str  # empty if git did not print it
    subject: str
    body: str = ""


class Run(NamedTuple):
    """A command that did something. Commands that only look are not kept."""

    command: str
    outcome: str = SUCCEEDED
    output: str = ""  # its error lines and test totals
    paths: tuple[str, ...] = ()  # the project's files that it wrote, moved or removed
    commit: Commit | None = None

    @property
    def failed(self) -> bool:
        return self.outcome == FAILED


class Edit(NamedTuple):
    """The files that editing tools changed between two commands."""

    paths: tuple[str, ...]


Action = Run | Edit


def render(actions: Iterable[Action]) -> str:
    return "\n".join(f"- {_changed(each.paths)}" if isinstance(each, Edit) else _run_item(each) for each in actions)


def _run_item(run: Run) -> str:
    command = _LINE_BREAK.join(run.command.splitlines())
    lines = [f"{run.outcome} {_code(command)}", *run.output.splitlines()]
    if run.paths:
        lines.append(_changed(run.paths))
    if run.commit:
        label = f"commit {run.commit.sha}".strip()
        lines += [f"[{label}] {run.commit.subject}", *run.commit.body.splitlines()]
    return "- " + "\n  ".join(line.rstrip() for line in lines if line.strip())


def _changed(paths: Iterable[str]) -> str:
    return f"{_CHANGED} {', '.join(map(_code, paths))}"


def _code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def parse(text: str) -> list[Action]:
    """Return the actions in a stored list. An item that was forgotten or typed by hand is skipped."""
    actions: list[Action] = []
    for item in re.split(r"\n(?!  )", text):
        first, *details = item.split("\n  ")
        if first.startswith(f"- {_CHANGED} "):
            actions.append(Edit(_paths(first)))
        elif match := _RUN.match(first):
            command = (match[2] or match[3] or "").replace(_LINE_BREAK, "\n")
            actions.append(_with_details(Run(command, match[1]), details))
    return actions


def _with_details(run: Run, details: list[str]) -> Run:
    output = []
    for at, line in enumerate(details):
        if commit := _COMMIT.fullmatch(line):
            run = run._replace(commit=Commit(commit[1] or "", commit[2], "\n".join(details[at + 1 :])))
            break
        if line.startswith(f"{_CHANGED} `"):
            run = run._replace(paths=_paths(line))
        else:
            output.append(line)
    return run._replace(output="\n".join(output))


def _paths(line: str) -> tuple[str, ...]:
    return tuple(double or single for double, single in _CODE.findall(line))
