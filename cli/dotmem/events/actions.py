"""Makes events of the tool calls that look alike in several agents: a shell command, and a patch."""

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import string, table

_FAILURE_STARTS = (
    *("FAILED ", "FAIL ", "FAIL\t", "--- FAIL", "not ok ", "ERROR ", "ERROR:", "BUILD FAILED"),
    *("error:", "error[", "Error:", "fatal:", "panic:", "npm ERR!", "npm error", "test result: FAILED"),
    "Traceback (most recent call last)",
)
_FAILURE_PARTS = (": command not found", ": error: ", " error TS", ": *** ", ": No module named ", "BUILD FAILURE")
_FAILURE_ENDS = (": No such file or directory", ": Permission denied", ": not found")
_COUNTED = ("fail", "failed", "failing", "failure", "failures", "error", "errors")
_PATCHED_FILE = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def command(tool: str, text: str, output: str, exit_code: int | None) -> Event:
    """Return the event for a shell command.

    Its output decides whether it failed if there is no exit code, or if a pipe hides it, as in `pytest | tail`.
    """
    hidden = exit_code is None or (exit_code == 0 and "|" in text)
    failed = reports_failure(output) if hidden else exit_code != 0
    return Event(kinds.TOOL, tool=tool, action=kinds.RUN, text=text, output=output, failed=failed)


def reports_failure(output: str) -> bool:
    """Return True if the last lines of output tell of a failure.

    Only those count, since a test run that passed may well have logged errors on its way.
    """
    lines = [line.strip("= \t") for line in output[-6000:].splitlines() if line.strip()][-40:]
    lines = [line for line in lines if not _is_commit(line)]
    for line in reversed(lines[-6:]):
        if any(_counts(line, word) for word in _COUNTED):
            return True
        if line == "OK" or _counts(line, "passed") or _counts(line, "pass"):
            return any(_counts(other, word) for other in lines[-6:] for word in ("fail", "failed"))
    return any(map(_is_error, lines))


def _is_commit(line: str) -> bool:
    """Return True for a line such as `[main 422c0e6] Fix 3 failing tests`."""
    sha = line.partition("] ")[0].rpartition(" ")[2]
    return line.startswith("[") and len(sha) >= 7 and not sha.strip("0123456789abcdef")


def _counts(line: str, word: str) -> bool:
    """Return True if a number other than zero comes before `word`, as in `3 failed`."""
    words = [item.strip(",;.()") for item in line.split()]
    before = [words[at - 1] for at in range(1, len(words)) if words[at] == word]
    return any(number.isdecimal() and number.strip("0") for number in before)


def _is_error(line: str) -> bool:
    exception = line.partition(": ")[0]
    return (
        line.startswith(_FAILURE_STARTS)
        or line.endswith(_FAILURE_ENDS)
        or any(part in line for part in _FAILURE_PARTS)
        or (exception != line and " " not in exception and exception.endswith(("Error", "Exception")))
    )


def questions(tool: str, asked: object, answers: list[tuple[str, str]]) -> Event:
    """Return the event for a tool that asks the person. Each of the `answers` is a question, and what was answered."""
    blocks = []
    for question in map(table, asked if isinstance(asked, list) else ()):
        lines = [string(question.get("question"))]
        options = question.get("options")
        for option in map(table, options if isinstance(options, list) else ()):
            words = (string(option.get("label")), string(option.get("description")))
            lines.append("- " + ": ".join(filter(None, words)))
        blocks.append("\n".join(lines))
    replies = []
    for text, answer in answers:
        quote = f"> {' '.join(text.split())}\n\n" if text else ""
        replies.append(quote + answer.strip())
    text, output = "\n\n".join(blocks), "\n\n".join(replies)
    return Event(kinds.TOOL, tool=tool, action=kinds.OTHER, role=kinds.REPLY, text=text, output=output)


def patch(tool: str, text: str) -> Event:
    """Return the event for a patch in the format of OpenAI's `apply_patch`."""
    lines = text.splitlines()
    paths = [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCHED_FILE)]
    changed = "\n".join(line for line in lines if line.startswith(("-", "+")))
    return Event(kinds.TOOL, tool=tool, action=kinds.EDIT, paths=paths, text=changed)
