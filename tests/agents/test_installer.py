import json
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotmem.agents import jsonc, registry
from dotmem.agents.installer import Plan, is_registered
from dotmem.errors import InputError
from support.agents import write

GEMINI, CODEX, CODEX_HOOKS = ".gemini/settings.json", ".codex/config.toml", ".codex/hooks.json"
MINE = '{"hooks": [{"type": "command", "command": "notify-send done"}]}'


def install(name):
    return Plan(name, registry.setup_of(name).registrations()).carry_out()


def uninstall(name):
    return Plan(name, []).carry_out()


def snapshot(home):
    paths = (path for path in home.rglob("*") if ".local" not in path.parts and "AppData" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize("name", registry.AGENTS)
def test_install_is_repeatable_and_uninstall_leaves_nothing(home, name):
    before = snapshot(home)
    assert install(name)
    assert install(name) == []
    assert uninstall(name)
    assert snapshot(home) == before
    assert not is_registered(name)


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"theme": "dark"}',
        '// mine\n{\n    "url": "http://example.com/*x*/", // why\n    /* more */\n    "é": 1.50 // last\n}\n',
        '{\r\n\t"mcpServers": {\r\n\t\t"db": {"command": "db"},\r\n\t},\r\n}\r\n',
        '{\n  // "theme": "dark"\n}\n',
        '{\n  "hooks": {},\n  "mcpServers": {}\n}',
        f'{{\n  "hooks": {{\n    "AfterAgent": [{MINE}],\n    "AfterTool": [\n      {MINE} // too\n    ]\n  }}\n}}\n',
    ],
)
def test_json_keeps_its_comments_and_comes_back_byte_for_byte(home, text):
    file = write(home / GEMINI, text)
    install("gemini")
    during = file.read_bytes().decode()
    letters = iter(during)
    assert all(letter in letters for letter in text)  # nothing was taken out or moved
    assert jsonc.loads(during)["mcpServers"]["dotmem"]["command"] == sys.executable
    assert len(jsonc.loads(during)["hooks"]) == 5
    assert "\r" not in text or during.count("\n") == during.count("\r\n")
    uninstall("gemini")
    assert file.read_bytes().decode() == text


@pytest.mark.parametrize(
    "text",
    [
        'model = "x"  # mine\n',
        'model = "x"\n\n',
        "#:schema config.json\n# mine\n[tui]\nx = 1\n",
        "mcp_optional_startup_grace_ms = 0\n",
        "mcp_optional_startup_grace_ms = 5000\n",
        '[mcp_servers.db]\ncommand = "db"\n\n# about the screen\n[tui]\nx = 1\n',
        'mcp_servers = {db = {command = "db"}}\n',
        'mcp_servers.db.command = "db"\nmodel = "x"\n',
        '[mcp_servers.a]\r\ncommand = "a"\r\n[tui]\r\nx = 1\r\n[mcp_servers.b]\r\ncommand = "b"\r\n',
    ],
)
def test_toml_keeps_its_settings_and_comes_back_byte_for_byte(home, text):
    file = write(home / CODEX, text)
    install("codex")
    during = tomllib.loads(file.read_text())
    assert "DOTMEM_HOME" in during["mcp_servers"].pop("dotmem")["env_vars"]
    assert during == {"mcp_servers": {}, "mcp_optional_startup_grace_ms": 5000, **tomllib.loads(text)}
    uninstall("codex")
    assert file.read_bytes().decode() == text


def test_what_the_user_adds_afterwards_stays(home):
    install("codex")
    later = '\n# my note\n[projects."/a.b"]\ntrust_level = "trusted"\n'
    write(home / CODEX, (home / CODEX).read_text() + later)
    hooks = jsonc.put((home / CODEX_HOOKS).read_text(), ["hooks", "Stop", 0, "hooks", 1], {"command": "mine"})
    write(home / CODEX_HOOKS, hooks.replace('"timeout": 3\n', '"timeout": 3 // the most allowed\n'))
    uninstall("codex")
    assert (home / CODEX).read_text() == later
    assert jsonc.loads((home / CODEX_HOOKS).read_text()) == {"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}
    assert "// the most allowed" in (home / CODEX_HOOKS).read_text()


def test_a_moved_installation_keeps_the_users_tuning_and_adds_nothing_twice(home, monkeypatch):
    for name in registry.AGENTS:
        install(name)
    write(home / CODEX_HOOKS, (home / CODEX_HOOKS).read_text().replace('"timeout": 30', '"timeout": 99'))
    write(home / CODEX, (home / CODEX).read_text().replace("env_vars", "tool_timeout_sec = 5\nenv_vars"))
    old = sys.executable
    monkeypatch.setattr(sys, "executable", "/opt/new place/python")
    for name in registry.AGENTS:
        install(name)
    assert not any(content and old.encode() in content for content in snapshot(home).values())
    [group] = json.loads((home / CODEX_HOOKS).read_text())["hooks"]["SessionStart"]
    assert [hook["timeout"] for hook in group["hooks"]] == [99]
    assert tomllib.loads((home / CODEX).read_text())["mcp_servers"]["dotmem"]["tool_timeout_sec"] == 5


def test_the_users_own_server_permission_and_files_are_neither_replaced_nor_removed(home):
    write(home / ".claude.json", {"mcpServers": {"dotmem": {"command": "dotmem", "args": ["mcp"]}}})
    write(home / ".claude/settings.json", {"permissions": {"allow": ["mcp__dotmem__search"]}})
    write(home / ".claude/commands/remember.md", "Mine")
    before = snapshot(home)
    assert sum(line.startswith("Kept your own") for line in install("claude-code")) == 2
    install("claude-code")
    uninstall("claude-code")
    assert snapshot(home) == before


@pytest.mark.parametrize(
    ("name", "file", "text", "cause"),
    [
        ("gemini", GEMINI, '// mine\n{"a": 1\n"b": 2}', "line 3"),
        ("gemini", GEMINI, "[]", "the top level should be a table"),
        ("gemini", GEMINI, '{"hooks": []}', "`hooks` should be a table"),
        ("gemini", GEMINI, '{"hooks": {"AfterTool": "x"}}', "`hooks.AfterTool` should be a list"),
        ("codex", CODEX, "model = x", "cannot be parsed"),
        ("codex", CODEX, "a = 1\na = 2", "cannot be parsed"),
    ],
)
def test_a_broken_file_is_named_and_nothing_is_written(home, name, file, text, cause):
    write(home / file, text)
    before = snapshot(home)
    with pytest.raises(InputError, match=cause) as refusal:
        install(name)
    assert str(home / file) in str(refusal.value)
    assert snapshot(home) == before


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf{}", "{}".encode("utf-16"), b'{"hooks": null}'])
def test_files_as_editors_save_them(home, content):
    write(home / GEMINI, "").write_bytes(content)
    install("gemini")
    assert "SessionStart" in json.loads((home / GEMINI).read_text("utf-8-sig"))["hooks"]


def test_a_link_into_a_dotfiles_repository_stays_a_link(home):
    target = write(home / "dotfiles/gemini.json", "{}\n")
    target.chmod(0o644)
    (home / ".gemini").mkdir()
    (home / GEMINI).symlink_to(target)
    install("gemini")
    assert "dotmem" in target.read_text()
    uninstall("gemini")
    assert ((home / GEMINI).is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "{}\n", 0o644)


def test_a_change_made_while_init_runs_is_kept(home):
    plan = Plan("gemini", registry.setup_of("gemini").registrations())
    write(home / GEMINI, {"theme": "dark"})
    plan.carry_out()
    assert json.loads((home / GEMINI).read_text()).keys() == {"theme", "hooks", "mcpServers"}


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", GEMINI),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/dotmem.js"),
    ],
)
def test_each_of_a_users_profiles_is_set_up_and_taken_back(home, monkeypatch, name, variable, file):
    before = snapshot(home)
    for profile in ("work", "play"):
        monkeypatch.setenv(variable, str(home / profile))
        install(name)
    assert all((home / profile / file).exists() for profile in ("work", "play"))
    monkeypatch.delenv(variable)
    uninstall(name)
    assert snapshot(home) == before


def test_plain_init_finds_the_installed_agents_and_tells_codex_users_to_trust_the_hooks(bare_shop, home):
    write(home / CODEX, "")
    (home / ".config/opencode").mkdir(parents=True)
    assert "/hooks" in bare_shop.dotmem("init").stdout
    assert {"codex", "opencode"} <= set(bare_shop.json("status")["agents"])
    bare_shop.dotmem("uninstall", "--agent", "codex")
    assert (is_registered("codex"), is_registered("opencode")) == (False, True)


TRICKY = st.text('a"\\/*,]} \n', max_size=4)
VALUES = st.recursive(
    st.none() | st.integers() | TRICKY,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(TRICKY, VALUES, max_size=4), VALUES, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_json_edits_change_only_what_they_name(table, value, indent, commented):
    text = json.dumps(table, indent=indent).replace("\n", ' // a, "b\n' if commented else "\n")
    added = jsonc.put(text, ["new"], value)
    assert jsonc.loads(added) == {**table, "new": value}
    assert jsonc.delete(added, ["new"]) == text
    for key in table:
        rest = jsonc.delete(text, [key])
        assert jsonc.loads(rest) == {name: item for name, item in table.items() if name != key}
        assert rest.count('// a, "b') == text.count('// a, "b')
        assert commented or json.loads(rest) == jsonc.loads(rest)
