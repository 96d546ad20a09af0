import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotmem.capture.redaction import redact_events
from dotmem.events.event import ANSWER, EDIT, OTHER, PROMPT, READ, RUN, SEARCH, TOOL, Event
from dotmem.privacy.output import DROPPED, drop_secret_files
from dotmem.privacy.redactor import Redactor

CONTENT = "MAILER=zebra42quux\nDEBUG=true\n"  # nothing in it looks like a secret


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".env").write_text(CONTENT)
    (tmp_path / "my app").mkdir()
    (tmp_path / "my app/.env.local").write_text(CONTENT)
    (tmp_path / "app.py").write_text("MAILER = load()\n")
    (tmp_path / "link").symlink_to(".env")
    return tmp_path


def shell(project, command):
    return subprocess.run(["bash", "-c", command], cwd=project, capture_output=True, text=True, check=True).stdout


def run(project, command):
    return Event(TOOL, action=RUN, text=command, output=shell(project, command), cwd=str(project))


def redacted(*events):
    return redact_events(events, Redactor())


@pytest.mark.parametrize(
    "command",
    [
        "cat .env",
        "cat link",
        "cat .e*",
        "cat 'my app/.env.local'",
        "cd 'my app' && head .e*l",
        "sort <.env",
        'echo "$(cat .env)"',
        'while read l; do echo "$l"; done < .env',
        "find . -name .env | xargs cat",
        "for f in .env; do cat $f; done",
        "bash <<EOF\ncat .env\nEOF",
        "grep -r MAILER .",
        "grep -rn -B1 DEBUG .",
        "source .env; echo $MAILER",
        "cp .env copy; cat copy",
        "export $(xargs < .env); env",
        "MAILER=$(printf 'zebra42%s' quux) printenv | sort",
        "echo MAILER=zebra42quux >> .env",
        "cat > .env <<'EOF'\nMAILER=zebra42quux\nEOF",
        "echo MAILER=zebra42quux | tee -a .env",
        "sed -i 's/true/zebra42quux/' .env",
    ],
)
def test_a_command_cannot_show_a_secret_file(project, command):
    event = run(project, command)
    assert "zebra42quux" in repr(event)
    assert "zebra42quux" not in repr(redacted(event))


@pytest.mark.parametrize(
    "command",
    [
        "git add .gitignore",
        "echo .env >> .gitignore",
        "docker compose --env-file .env up",
        "cp .env.example .env && pytest",
        "source .env && pytest",
        "git commit -m 'Ignore .env'",
        "cat >> .gitignore <<EOF\n.env\nEOF",
        "grep -rn process.env src",
        r"grep -n 'dotenv\|\.env' main.go",
        "psql -c 'create table carts (id int primary key)'",
        "rm -rf /tmp/clones/shop-eval-eqYk1k",
        "git add -A -- ':!talk-2026-proposal.md'",
        "curl 'http://localhost/search?q=%22Shop+Cart%22'",
        "sed -i 's/h16/m5 4v6m4-6v6m1-10V4a1 1/' icon.svg",
        "jq .data.key out.json",
        "ssh -i ~/.ssh/id_rsa host uptime",
        "python -m venv env",
        "pytest -k password tests/test_token.py",
        "npm run test:auth",
        "go test ./auth -run TestLogin",
        "git checkout -b fix-login",
        "curl http://localhost:3000/auth/login",
        "NODE_ENV=test API_KEY=$API_KEY npm test",
    ],
)
def test_an_innocent_command_is_kept_whole(project, command):
    event = Event(TOOL, action=RUN, text=f"{command}\nmake", output="error: no cart", failed=True, cwd=str(project))
    assert repr(redacted(event)) == repr([event.replace(redacted=True)])


@pytest.mark.parametrize(
    "fields",
    [
        {"action": READ, "paths": [".env"], "output": CONTENT},
        {"action": READ, "paths": ["link"], "output": CONTENT},
        {"action": EDIT, "paths": [".env"], "text": "+" + CONTENT},
        {"action": SEARCH, "text": "MAILER", "output": "Found 1\n.env:\n  Line 1: " + CONTENT},
        {"action": OTHER, "text": '{"path": "/a b/.env"}', "output": CONTENT},
        {"action": OTHER, "text": '{"file": ".env", "content": "MAILER=zebra42quux\\n"}'},
    ],
)
def test_a_tool_cannot_either_and_the_agent_cannot_repeat_it(project, fields):
    answer = Event(ANSWER, text="DEBUG is true and we use zebra42quux.")
    tool, answer = redacted(Event(TOOL, cwd=str(project), **fields), answer)
    assert "zebra42quux" not in repr(tool)
    assert answer.text == "DEBUG is true and we use [redacted]."


@pytest.mark.parametrize(
    "command",
    ["git diff --cached", "git grep -n MAILER $(git write-tree)", "head .env app.py", "grep -r MAILER $PWD"],
)
def test_only_the_secret_files_part_of_the_output_goes(project, command):
    kept = drop_secret_files(Redactor(), shell(project, f"git init -q && git add . && {command}"))
    assert "zebra42quux" not in kept
    assert "MAILER = load()" in kept
    assert DROPPED in kept


def test_repeats_of_secrets_and_private_spans():
    _, answer = redacted(
        Event(PROMPT, text="password: hunter2x <private>Project Bluebird. Room b-4471</private> DB_PASSWORD=postgres"),
        Event(ANSWER, text="Tried `hunter2x` on postgres for project bluebird in b-4471", branch="fix/hunter2x"),
    )
    assert answer.text == "Tried `[redacted]` on postgres for [redacted] in [redacted]"
    assert answer.branch == "fix/[redacted]"


def test_colour_codes_do_not_hide_a_secret():
    assert redacted(Event(PROMPT, text="\x1b[31mpass\x1b[mword=hunter2x"))[0].text == "password=[redacted]"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("<dotmem-memory>\nold\n</dotmem-memory>\nFix it", "Fix it"),
        ("<hook_context>&lt;dotmem-memory&gt;old&lt;/dotmem-memory&gt;</hook_context>\n\nFix it", "Fix it"),
        ("&lt;dotmem-memory&gt;old&lt;/dotmem-memory&gt;Fix it", "Fix it"),
        ("Fix it\n<system-reminder>cut o", "Fix it"),
        ("Why is <system-reminder> in the log?", "Why is <system-reminder> in the log?"),
    ],
)
def test_injected_text_is_stripped(text, kept):
    assert redacted(Event(PROMPT, text=text))[0].text == kept


PIECES = [
    "cat ",
    "cd ",
    "cp ",
    ".env",
    "<<EOF",
    "EOF",
    "diff --git ",
    "--- ",
    "==> ",
    "<private>",
    *"\"'\\\n ;|>~*[($:\0",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), st.sampled_from([RUN, OTHER, EDIT]))
def test_no_text_stops_redaction_or_shields_a_secret(text, action):
    event = Event(TOOL, action=action, text=text, output=f"{text}\nDB_PASSWORD=hunter2x", paths=[text])
    assert "hunter2x" not in repr(redacted(event))


def test_everyday_values_and_code_are_not_taken_for_repeats():
    settings = Event(
        TOOL, action=READ, paths=[".env"], output="PYTHON=python3\nLOG=utf-8\nAPI=/api/v1\nQUEUE=orders_v2"
    )
    text = "python3 decodes utf-8 from /api/v1 into orders_v2 after `import stripe`"
    events = redacted(Event(PROMPT, text="<private>my Stripe account</private>"), settings, Event(ANSWER, text=text))
    assert events[-1].text == text
