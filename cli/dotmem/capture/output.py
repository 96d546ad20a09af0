"""Decides what is kept of a tool's output. Patterns cannot find every secret in it, so nearly all of it goes."""

from dotmem.capture import shell
from dotmem.events.actions import reports_failure
from dotmem.events.event import EDIT, OTHER, READ, REPLY, RUN, Event
from dotmem.notes import failures
from dotmem.privacy.redactor import without_guesses

_SHELL_TOOLS = ("Bash", "PowerShell", "bash", "run_shell_command")
_SOURCE_FILES = (
    *(".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".swift", ".c", ".h", ".cc", ".cpp", ".cs"),
    *(".rb", ".php", ".vue", ".svelte", ".html", ".css", ".md", ".rst"),
)
_PUBLIC_TOOLS = ("WebFetch", "WebSearch", "Glob", "web_fetch", "google_web_search", "webfetch", "websearch", "glob")
_SECRET_HINTS = ("pass", "pwd", "secret", "token", "key", "auth", "cred", "://")


def is_command(event: Event) -> bool:
    """Return True if the event's text is a shell script, even one that was left to run in the background."""
    return event.action == RUN or (event.action == OTHER and event.tool in _SHELL_TOOLS)


def to_search(event: Event) -> str:
    """Return the output that is searched for secrets, so that they are known when the agent repeats them.

    In source code and on the web, those are on lines that name one. Any line of another file may be a secret.
    """
    if event.failed:
        return event.output
    if event.action == EDIT:
        return ""
    reads_source = event.action == READ and bool(event.paths) and event.paths[0].endswith(_SOURCE_FILES)
    if not (reads_source or event.tool in _PUBLIC_TOOLS) or "<private" in event.output.lower():
        return event.output
    lines = zip(event.output.split("\n"), event.output.lower().split("\n"), strict=True)
    return "\n".join(line for line, folded in lines if any(hint in folded for hint in _SECRET_HINTS))


def essentials(event: Event) -> str:
    """Return the error lines and test totals of the event's output, and git's line for a new commit."""
    if not event.output or event.role == REPLY:  # What the person answered is kept whole.
        return event.output
    if not is_command(event):
        lines = failures.error_lines(event.output)[:3] if event.failed else []
    elif shell.only_reads(event.text):
        lines = []
    else:
        # A pipe hides the exit code, as in `pytest | tail`.
        has_errors = event.failed or ("|" in event.text and reports_failure(event.output))
        lines = failures.excerpt(event.output) if has_errors else []
        lines += failures.totals(event.output)
    lines = [without_guesses(line) for line in lines]
    return "\n".join(dict.fromkeys([*lines, *commit_lines(event)]))


def commit_lines(event: Event) -> list[str]:
    """Return git's `[branch sha] subject` lines, by which a note is tied to its commit."""
    if not is_command(event) or not shell.makes_commit(event.text):
        return []
    return [match[0] for match in shell.COMMITTED.finditer(event.output)]
