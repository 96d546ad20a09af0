"""Error messages: finding them in output and in notes, and knowing one when it comes again."""

import re

from dotmem.notes.error_values import masked

PASSED = "It passed after "  # starts the fact that follows a failure
_SPECIFIC = re.compile(
    r"\b\w*(?:Error|Exception)\b: \S|^FAILED \S|^--- FAIL: |^(?:●|✕|not ok) "
    r"|(?i:\b(?:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?: \S|command not found|no such file or directory"
    r"|permission denied|cannot find |undefined reference|panicked at|connection refused|already in use)"
    r"|npm (?:ERR!|error) (?!code|errno|path|A complete)|\bE[A-Z]{4,12}: "
)
_VAGUE = re.compile(r"(?i)\b(?:errors?|fail(?:ed|ure|s)?|cannot|could not|unable|denied|invalid|missing|not found)\b")
# A diagnostic that has no word for an error in it, such as `cart.go:3:2: undefined: total`.
_DIAGNOSTIC = re.compile(
    r"^\S+\.\w+:\d+:\d+:? \S|^\w+_test\.go:\d+: \S|^(?:ERROR|FATAL|[✗✘×]) "
    r"|(?i:\b(?:timed out|unknown (?:command|option|flag)|unrecognized|unexpected|unauthorized|forbidden|refused"
    r"|rejected|no such|does not exist|already exists|not (?:a|allowed|permitted|supported)|segmentation fault"
    r"|can't|couldn't|nothing to commit|no tests ran|no matches found|no rule to make)\b)"
)
_FAILED_TEST = re.compile(r"(?:FAIL(?:ED)?|--- FAIL:|\(fail\)|✕|●)\s")
# A line of totals has a count in it, and no words but those that test runners and linters sum up with.
_COUNT = re.compile(r"(?i)\d (?:pass|fail|test|example|error|problem|run|spec)|(?:run|passed|pass|fail):? +\d|^ok$")
_TOTALS = re.compile(
    r"(?i)(?:\b(?:x?pass(?:ed|ing)?|x?fail(?:ed|ing|ures?)?|(?:test|suite|example|error|warning|problem|run|spec|file"
    r"|assertion|skip|second)s?|skipped|ignored|pending|todo|deselected|measured|filtered|out|total|result|ok|ran"
    r"|found|checked|source|finished|duration|across|in|of)\b|\d{1,6}+(?:m?s)?(?!\d)|[ \t=.,:;|()\[\]!#✖-])++"
)
_GO_TOTAL = re.compile(r"ok\s+[\w./-]+\s+(?:[\d.]+s|\(cached\))")
_TEST_NAME = re.compile(r"\b(?:test_\w{3,}(?![\w/]|\.py)|Test[A-Z_]\w{2,}|test[A-Z]\w{2,})")
_TEST_TITLE = re.compile(r"(?:\(fail\)|✕|●) (?:.* [›>] )?(.{15,}?)(?: [(\[][\d.]+ ?m?s[)\]])?$")
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']{1,120}'|"[^"]{1,120}"|‘[^’]{1,120}’)""")
_FILE = re.compile(r"\S*\w[/\\]\S*|[\w-]+\.[a-z]{1,4}\b\S*")
_SET_UP = re.compile(r"(?i)no module named|not found|cannot find|not set|refused|no such file|denied")
_TRACEBACK = "Traceback (most recent call last)"
_MAX_LINES = 20
_SAYS_NOTHING = re.compile(
    r"(?i)^(?:error: )?(?:command failed|process completed|could not compile|aborting due|test failed|exit code)"
)


def _lines(text: str) -> list[str]:
    return [re.sub(r"^E\s+", "", line[:400].strip()) for line in text[-50_000:].splitlines()]


def error_lines(output: str) -> list[str]:
    """Return the lines that say what went wrong, in a way that tells this failure from others."""
    found = (line for line in _lines(output) if _SPECIFIC.search(line) and not _SAYS_NOTHING.match(line))
    return list(dict.fromkeys(found))


def _likely_error_lines(output: str) -> list[str]:
    """Return the lines that read like an error, for output in which none has a known form."""
    lines = [line for line in _lines(output) if not (_SAYS_NOTHING.match(line) or _is_total(line))]
    worded = [line for line in lines if _VAGUE.search(line)]
    return worded or [line for line in lines if _DIAGNOSTIC.search(line)]


def _is_total(line: str) -> bool:
    return bool(_GO_TOTAL.fullmatch(line) or (_COUNT.search(line) and _TOTALS.fullmatch(line)))


def totals(output: str) -> list[str]:
    """Return the lines in which a test run sums up, such as `1 failed, 12 passed in 0.3s`."""
    return [line for line in _lines(output) if _is_total(line)][-_MAX_LINES:]


def excerpt(output: str) -> list[str]:
    """Return the error lines that are worth keeping of a failure. They have the same headline as the whole output."""
    lines = error_lines(output)
    if len(lines) > _MAX_LINES:
        lines = [*lines[: _MAX_LINES - 1], lines[-1]]
    if lines and _TRACEBACK in output:
        lines.insert(0, _TRACEBACK)
    lines = lines or _likely_error_lines(output)[:3]
    failed_tests = [line for line in _lines(output) if _FAILED_TEST.match(line)]
    return list(dict.fromkeys([*lines, *failed_tests[:_MAX_LINES]]))


def headline(output: str) -> str:
    """Return the one line to remember a failure by.

    It is empty if no line tells of an error, since any other may be data.
    """
    if specific := error_lines(output):
        return specific[-1] if _TRACEBACK in output else specific[0]
    failing_totals = [line for line in totals(output) if _VAGUE.search(line)]
    return next(iter(_likely_error_lines(output) or failing_totals), "")


def without_bare_failure(facts: list[str]) -> list[str]:
    """Leave out the two facts on how a command failed and passed, if the failure has no more than an exit code."""
    endings = ("` failed", "exited with code", "exit code", "exit status")
    if facts and facts[0].rstrip("`0123456789 ").endswith(endings):
        return [fact for fact in facts[1:] if not fact.startswith(PASSED)]
    return facts


def signature(line: str) -> str:
    """Return an error line without what differs from run to run: folders, addresses and numbers.

    Error codes such as TS2345 stay.
    """
    line = re.sub(r"(?<![\w.@-])(?:[A-Za-z]:)?[/\\](?:[\w.@-]+[/\\])+", "", line.replace("`", ""))
    line = _QUOTED.sub(lambda value: "'…'" if re.search(r"[\d@…]", value[0]) else value[0], line)  # an id or an address
    line = re.sub(r"\[redacted\]|(?<!')…|\b0x[0-9a-fA-F]+\b|\b[0-9a-f]{7,64}\b|\b\d+", "0", line)
    return " ".join(line.lower().split())


def kind(line: str) -> str:
    """Return an error's signature without the values that it quotes, such as a name or a key."""
    return _QUOTED.sub("'…'", signature(line))


def family(line: str) -> str:
    """Return an error's kind without the files that it names, so that it is the same wherever it is made."""
    return " ".join(_FILE.sub("…", kind(line)).split()[:12])


def is_about_set_up(error: str) -> bool:
    return bool(_SET_UP.search(error))


def failing_tests(output: str) -> list[str]:
    """Return the name of each test that a run reports as failed."""
    names = []
    for line in filter(_FAILED_TEST.match, _lines(output)):
        names += _TEST_NAME.findall(line.partition(" - ")[0])[-1:] or _TEST_TITLE.findall(line)
    return list(dict.fromkeys(names))


def signatures(output: str) -> list[str]:
    """Return what to look for in memory, the surest first: the same error, the same test, and the same kind of error.

    A note that dotmem wrote has the error with its values masked, and one that a person wrote may have it whole.
    A short message could belong to any failure, the more so without its values.
    """
    errors = [headline(output), *error_lines(output)[:5]]
    lines = [line[:200] for line in (*errors, *map(masked, errors))]
    same = [text for text in map(signature, lines) if len(text) >= 20 and text.count(" ") >= 2]
    tests = [signature(name) if " " in name else _test_key(name) for name in failing_tests(output)[:5]]
    alike = [text for text in map(kind, lines) if len(text) >= 45 and text.count(" ") >= 5]
    return list(dict.fromkeys([*same, *tests, *alike]))


def remembered(text: str) -> list[str]:
    """Return the texts of a note in which a later failure's signature may be found."""
    lines = [line[:600] for line in text.splitlines()[:200]]
    errors = [line for line in lines if _SPECIFIC.search(line) or _VAGUE.search(line)][:8]
    tests = [_test_key(name) for line in lines for name in _TEST_NAME.findall(line)][:8]
    return list(dict.fromkeys([*map(signature, errors), *map(kind, errors), *tests]))


def _test_key(name: str) -> str:
    return f"<test {name}>"
