"""What is kept of commands and of their output."""

import pytest

from dotmem.capture import shell
from dotmem.capture.redaction import redact_events
from dotmem.events.event import ANSWER, OTHER, PROMPT, READ, RUN, SEARCH, TOOL, Event
from dotmem.notes.actions import Commit
from dotmem.notes.failures import headline
from dotmem.privacy.redactor import Redactor


def run(command, output="", failed=False):
    return Event(TOOL, action=RUN, text=command, output=output, failed=failed)


def redacted(event):
    return redact_events([event], Redactor())[0]


@pytest.mark.parametrize(
    ("event", "kept"),
    [
        (run("./report", "Jane Roe, 12 Elm Street\n3 passed in 0.1s"), "3 passed in 0.1s"),
        (run("./report", "Jane Roe passed 3 tests"), ""),
        (run("./report", "Exit code 1\nJane Roe", failed=True), ""),
        (run("pytest", "Jane Roe\nE   KeyError: 'id'\n1 failed", failed=True), "KeyError: 'id'\n1 failed"),
        (run("pytest | tail", "Jane Roe\nFAILED a.py::b\n1 failed"), "FAILED a.py::b\n1 failed"),
        (run("go vet", "# shop\ncart.go:3:2: undefined: total", failed=True), "cart.go:3:2: undefined: total"),
        (run("git commit -am Fix", "[main 422c0e6] Fix\n create mode 100644 a"), "[main 422c0e6] Fix"),
        (run("grep -r Error log | head", "KeyError: 'Jane Roe'\n1 failed"), ""),
        (run("./seed", "ValueError: bad row 'Heron2211-Oak'", failed=True), "ValueError: bad row '[redacted]'"),
        (run("vault kv get db", "Error: got swordfish", failed=True), ""),
        (run("deploy --token swordfish", "Error: no such app", failed=True), "Error: no such app"),
        (Event(TOOL, action=READ, paths=["a.log"], output="KeyError: 'Jane Roe'"), ""),
        (Event(TOOL, action=SEARCH, text="Error", output="a.log:1:KeyError: 'Jane Roe'"), ""),
        (Event(TOOL, action=OTHER, tool="WebFetch", output="KeyError: 'Jane Roe'"), ""),
    ],
)
def test_only_error_lines_and_totals_are_kept(event, kept):
    assert redacted(event).output == kept


def test_a_traceback_keeps_its_headline():
    output = "Traceback (most recent call last):\n  x = 1\nKeyError: 'a'\n\nDuring handling\nValueError: no cart"
    assert headline(redacted(run("python a.py", output, failed=True)).output) == "ValueError: no cart"


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("cd ops && vault login swordfish && make", "cd ops && vault [redacted] && make"),
        ("kubectl create secret generic db --from-literal=a=swordfish", "kubectl create secret [redacted]"),
        ("echo swordfish | sudo -S reboot", "echo [redacted] | sudo -S reboot"),
        ("echo swordfish | docker login -u ci --password-stdin", "echo [redacted] | docker login [redacted]"),
        ("psql <<SQL\nalter role a password 'swordfish';\nSQL\nmake", "psql <<SQL\n[redacted]\nSQL\nmake"),
        ("ssh db 'rabbitmqctl add_user shop swordfish'", "ssh [redacted]"),
        ("lftp -u bob,swordfish example.com", "lftp [redacted]"),
        ("echo swordfish > db_password", "echo [redacted] > db_password"),
        ("make deploy TOKEN=swordfish", "make deploy TOKEN=[redacted]"),
        ("SMTP_AUTH=swordfish ./send é", "SMTP_AUTH=[redacted] ./send é"),
        ("vault read db | grep swordfish | head -3", "vault [redacted] | grep [redacted] | head -3"),
        ("htpasswd -b users bob 'swordfish", "htpasswd [redacted]"),
    ],
)
def test_a_command_that_handles_a_secret_loses_its_arguments(command, kept):
    assert redacted(run(command)).text == kept
    assert redacted(Event(TOOL, action=OTHER, tool="Bash", text=command)).text == kept


def test_what_such_a_command_printed_is_not_repeated():
    events = [run("op read op://db/admin", "Heron2211-Oak"), Event(ANSWER, text="I got Heron2211-Oak back.")]
    assert redact_events(events, Redactor())[1].text == "I got [redacted] back."


def test_a_tool_that_is_named_for_secrets_keeps_no_input():
    assert redacted(Event(TOOL, action=OTHER, tool="mcp__ops__put_secret", text="value: fish")).text == "[redacted]"


def test_an_unclosed_tag_in_a_prompt_always_protects():
    assert redacted(Event(PROMPT, text="It shows <private> instead of Bluebird")).text == "It shows "


@pytest.mark.parametrize(
    ("command", "acts"),
    [
        ("git -C sub status", False),
        ('grep -E "a;b" f', False),
        ("grep 'a > b' f 2>/dev/null | sort | head", False),
        ("for f in *.py; do wc -l $f; done", False),
        ("cat f | python fix.py", True),
        ("echo $(make)", True),
        ("cat <<EOF > f\nx\nEOF", True),
        ("sudo -u app timeout 5 git -C sub commit", True),
    ],
)
def test_looking_is_told_from_acting(command, acts):
    assert shell.acts(command) is acts


def test_only_a_real_git_commit_is_a_commit():
    assert shell.commit(run("echo 'git commit -m x'")) is None
    script = "git -C sub commit -qm \"$(cat <<'EOF'\nFix it\n\nIt's broken.\nEOF\n)\""
    assert shell.commit(run(script)) == Commit("", "Fix it", "It's broken.")
