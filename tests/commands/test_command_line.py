"""What every command owes its user: help, exit codes, plain errors, and a terminal that notes cannot drive."""

import json
import os
import re
import shutil
import subprocess

import pytest

from dotmem import settings
from dotmem.commands.main import GROUPS
from support.world import DOTMEM, dotmem, run

COMMANDS = [name for names in GROUPS.values() for name in names]
HOSTILE = "Clear \x1b[2J\x1b]0;owned\x07 the \x9b31m screen \u202eeulb [bold red]now[/]\rgone"


def on_terminal(shop, *arguments, **env):
    pty = pytest.importorskip("pty")
    reader, writer = pty.openpty()
    child = subprocess.Popen([*DOTMEM, *arguments], cwd=shop.root, stdout=writer, stderr=writer, env=os.environ | env)
    os.close(writer)
    chunks = []
    try:
        while chunk := os.read(reader, 65536):
            chunks.append(chunk)
    except OSError:  # how Linux says that the other end has closed
        pass
    os.close(reader)
    assert child.wait() == 0
    return b"".join(chunks).decode().replace("\r\n", "\n")


def test_help_is_grouped_and_lists_every_command():
    text = dotmem("--help").stdout
    assert all(f"{heading}:" in text for heading in GROUPS) and "Examples:" in text
    assert all(f"\n  {name} " in text for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_shows_an_example(name):
    assert re.search(rf"dotmem .*{name}", dotmem(name, "-h").stdout.partition("Example")[2])


def test_colour_is_for_terminals_without_no_color(shop):
    shop.dotmem("remember", "LESSON: feed the marmot")
    assert "\x1b[" in on_terminal(shop, "search", "marmot")
    plain = on_terminal(shop, "search", "marmot", NO_COLOR="1")
    assert "\x1b" not in plain and plain == shop.dotmem("search", "marmot").stdout


@pytest.mark.parametrize(
    "arguments", [["search", "screen"], ["show", "odd"], ["timeline", "odd"], ["log"], ["context"], ["export"]]
)
def test_a_note_cannot_drive_the_terminal(shop, arguments):
    shop.write(".memory/lessons/odd.md", f"---\nid: odd\ntitle: {HOSTILE}\nconcepts: [a\x1b[1m]\n---\n{HOSTILE}")
    shop.dotmem("flush")
    text = on_terminal(shop, *arguments, NO_COLOR="1")
    assert "[bold red]now[/]" in text and not set(text) & set("\x1b\x07\x9b\u202e\r")


def test_nor_can_a_file_name(shop):
    shop.write(".memory/lessons/a\x1b[2Jb.md", "---\ntitle: unclosed")
    text = on_terminal(shop, "status", NO_COLOR="1")
    assert "no closing" in text and "\x1b" not in text


@pytest.mark.parametrize(
    "arguments",
    [["search", "marmot"], ["show", "n1"], ["timeline", "n1"], ["log"], ["context"], ["check"], ["status"], ["config"]],
)
def test_commands_that_read_print_json(shop, arguments):
    shop.add({"id": "n1", "title": "Feed the marmot", "files": ["gone.py"]})
    assert json.loads(shop.dotmem(*arguments, "--json", code=None).stdout)


@pytest.mark.parametrize(
    ("arguments", "code", "advice"),
    [
        (["serach"], 2, "Did you mean `search`?"),
        (["config", "obsever", "rules"], 2, "Did you mean `observer`?"),
        (["config", "daily_tokens", "lots"], 2, "must be a whole number"),
        (["search", "--since", "the ice age"], 2, "such as 7d"),
        (["show", "nope"], 4, "Search to find its id"),
        (["sync", "missing.git"], 6, "missing.git"),
    ],
)
def test_an_error_has_its_exit_code_and_says_what_to_do(shop, arguments, code, advice):
    done = shop.dotmem(*arguments, code=code)
    assert advice in done.stderr and "Traceback" not in done.stderr and not done.stdout


def test_exit_codes_for_the_state_of_the_store(bare_shop):
    assert "dotmem init" in bare_shop.dotmem("search", "x", code=3).stderr
    shop = bare_shop.init()
    shop.store_git("checkout", "-q", "--detach")
    assert "Finish or abort" in shop.dotmem("remember", "Something", code=5).stderr
    shop.write(".memory/.dotmem/format", "99\n")
    assert "Upgrade dotmem" in shop.dotmem("search", "x", code=7).stderr


def test_a_setting_mistyped_in_the_file_is_named_and_can_be_mended(shop):
    shop.dotmem("config", "context_tokens", "900")
    with open(settings.config_path(), "a") as file:
        file.write("dayly_tokens = 5\n")
    assert "`dayly_tokens`. Did you mean `daily_tokens`?" in shop.dotmem("status", code=2).stderr


def test_a_closed_pipe_is_no_error(shop):
    shop.add(*({"title": f"Note {at}", "body": "word " * 2000} for at in range(40)))
    child = subprocess.Popen([*DOTMEM, "export"], cwd=shop.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    child.stdout.read(10)
    child.stdout.close()
    assert child.stderr.read() == b""
    child.wait()


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("re", "recap remember reflect restore reindex"), ("config obs", "observer"), ("log --si", "--since")],
)
def test_completion_works_in_bash(typed, offered):
    script = f"""
        eval "$(dotmem completion bash)"
        COMP_WORDS=(dotmem {typed}); COMP_CWORD={len(typed.split())}
        _dotmem_completion dotmem; echo "${{COMPREPLY[@]}}"
    """
    path = os.pathsep.join([os.path.dirname(DOTMEM[0]), os.environ["PATH"]])
    assert run("bash", "-c", script, env={"PATH": path}).stdout.strip() == offered


def test_a_mistyped_variable_is_named(shop):
    assert "Did you mean DOTMEM_OBSERVER?" in shop.dotmem("status", env={"DOTMEM_OBSERVR": "off"}).stderr
