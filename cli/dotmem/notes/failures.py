"""Error messages: finding them in output and in notes, and knowing one when it comes again."""

import re

_SPECIFIC = re.compile(
    r"\b\w*(?:Error|Exception)\b: \S|^FAILED \S|^--- FAIL: |^(?:●|✕|not ok) "
    r"|(?i:\b(?:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?: \S|command not found|no such file or directory"
    r"|permission denied|cannot find |undefined reference|panicked at|connection refused|already in use)"
    r"|npm (?:ERR!|error) (?!code|errno|path|A complete)|\bE[A-Z]{4,12}: "
)
_VAGUE = re.compile(r"(?i)\b(?:errors?|fail(?:ed|ure|s)?|cannot|could not|unable|denied|invalid|missing|not found)\b")
_SAYS_NOTHING = re.compile(
    r"(?i)^(?:error: )?(?:command failed|process completed|could not compile|aborting due|test failed|exit code)"
)


def _lines(text: str) -> list[str]:
    return [re.sub(r"^E\s+", "", line[:400].strip()) for line in text[-50_000:].splitlines()]


def error_lines(output: str) -> list[str]:
    """The lines that say what went wrong, in a way that tells this failure from others."""
    found = (line for line in _lines(output) if _SPECIFIC.search(line) and not _SAYS_NOTHING.match(line))
    return list(dict.fromkeys(found))


def headline(output: str) -> str:
    """The one line to remember a failure by."""
    lines = [line for line in _lines(output) if line and not _SAYS_NOTHING.match(line)]
    if specific := error_lines(output):
        return specific[-1] if "Traceback (most recent call last)" in output else specific[0]
    return next((line for line in lines if _VAGUE.search(line)), lines[-1] if lines else "")


def signature(line: str) -> str:
    """Without what differs from run to run: folders, addresses and numbers. Error codes such as TS2345 stay."""
    line = re.sub(r"(?<![\w.@-])(?:[A-Za-z]:)?[/\\](?:[\w.@-]+[/\\])+", "", line.replace("`", ""))
    line = re.sub(r"\b0x[0-9a-fA-F]+\b|\b[0-9a-f]{7,64}\b|\b\d+", "0", line)
    return " ".join(line.lower().split())


def signatures(output: str) -> list[str]:
    """What to look for in memory. A short message could belong to any failure."""
    found = (signature(line[:200]) for line in (headline(output), *error_lines(output)[:5]))
    return [text for text in dict.fromkeys(found) if len(text) >= 20 and text.count(" ") >= 2]


def remembered(text: str) -> list[str]:
    """The lines of a note in which a later failure's signature may be found."""
    lines = (line for line in text.splitlines()[:200] if _SPECIFIC.search(line[:600]) or _VAGUE.search(line[:600]))
    return [signature(line[:600]) for line in lines][:8]
