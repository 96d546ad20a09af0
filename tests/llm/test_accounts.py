"""The observer uses the account and endpoint of the session, or none."""

import json
import os
import sys
from pathlib import Path

import pytest

from dotmem.llm.client import Origin, choose, consider
from dotmem.settings import Settings
from support.clients import claude_env, client
from support.mock_model import MockModel, say, tool
from support.world import everything_under, run

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a shell, and a script that runs by its first line")
KEY, TOKEN, URL = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"
OAUTH = "CLAUDE_CODE_OAUTH_TOKEN"
GATEWAY = {URL: "https://gateway.invalid", KEY: "dummy-company-key"}
BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work"}
VERTEX = {"CLAUDE_CODE_USE_VERTEX": "1", "ANTHROPIC_VERTEX_PROJECT_ID": "work", "CLOUD_ML_REGION": "global"}
ACCOUNT = {"request": ["Fix it"], "investigated": [], "learned": [], "completed": ["Fixed"], "next_steps": []}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def log_in(folder, token="dummy-login"):
    login = {"accessToken": token, "refreshToken": "x", "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    write(folder / ".credentials.json", {"claudeAiOauth": login})


def credentials(requests):
    names = ("x-api-key", "authorization")
    return {value for request in requests for name, value in request["headers"].items() if name.lower() in names}


@pytest.fixture
def real(shop, model, home, monkeypatch):
    """The real Claude Code, logged in, with the scripted model as its endpoint."""
    variables = {**claude_env(model), "DOTMEM_OBSERVER": "auto", "DOTMEM_CLAUDE_COMMAND": str(client("claude"))}
    del variables[KEY]
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    log_in(home / ".claude")
    model.answer("", {"observations": [], "session": ACCOUNT})


def real_session(shop, server, environment, *options):
    shop.dotmem("init", "--agent", "claude-code", env=environment)
    server.answer("", {"observations": [], "session": ACCOUNT})
    server.script("Add a file", tool("Write", file_path=str(shop.root / "new.py"), content="x = 1"), say("Added."))
    command = [client("claude"), "-p", "Add a file", "--permission-mode", "acceptEdits", *options]
    run(*command, cwd=shop.root, env=environment)
    shop.settle()
    assert shop.notes("session")


@pytest.mark.client
@pytest.mark.parametrize(
    ("environment", "user", "project", "local", "sent"),
    [
        ({URL: "GATEWAY"}, {}, {}, {}, {"Bearer dummy-login"}),
        ({URL: "GATEWAY", KEY: "key"}, {}, {}, {}, {"key"}),
        ({URL: "GATEWAY", TOKEN: "token"}, {}, {}, {}, {"Bearer token"}),
        ({KEY: "key"}, {"env": {URL: "GATEWAY", KEY: "user"}}, {}, {}, {"user"}),
        ({}, {"env": {URL: "GATEWAY", OAUTH: "user"}}, {}, {}, {"Bearer user"}),
        ({}, {"env": {KEY: "user"}}, {"env": {URL: "GATEWAY", KEY: "project"}}, {}, {"project"}),
        (
            {},
            {"apiKeyHelper": "echo user"},
            {"env": {URL: "GATEWAY"}},
            {"apiKeyHelper": "cat key.txt"},
            {"local", "Bearer local"},
        ),
    ],
    ids=["login", "key", "token", "user-settings", "user-token", "project-settings", "local-helper"],
)
def test_the_observer_sends_what_the_session_sent(real, shop, model, home, environment, user, project, local, sent):
    shop.write("key.txt", "local")
    with MockModel() as gateway:
        environment, user, project = json.loads(
            json.dumps([environment, user, project]).replace("GATEWAY", gateway.url)
        )
        write(home / ".claude/settings.json", user)
        write(shop.root / ".claude/settings.json", project)
        write(shop.root / ".claude/settings.local.json", local)
        real_session(shop, gateway, environment)
    assert credentials(gateway.questions) == credentials(gateway.requests[:1]) == sent
    assert model.requests == []


@pytest.mark.client
def test_the_login_of_another_config_dir(real, shop, model, home):
    log_in(home / "work", "work-login")
    real_session(shop, model, {"CLAUDE_CONFIG_DIR": str(home / "work")})
    assert credentials(model.questions) == {"Bearer work-login"}
    assert shop.json("status")["observer"].startswith("rules (auto: the session's account or endpoint is not")


@pytest.mark.client
@pytest.mark.parametrize(
    ("environment", "options", "cause"),
    [({OAUTH: "other"}, [], OAUTH), ({}, ["--settings", '{"apiKeyHelper": "echo other"}'], "--settings")],
)
def test_rules_write_when_hooks_cannot_see_the_credential(real, shop, model, environment, options, cause):
    real_session(shop, model, environment, *options)
    assert model.questions == []
    assert "Bearer dummy-login" not in credentials(model.requests)
    assert cause in shop.json("status")["observer"]


@pytest.mark.client
@pytest.mark.parametrize(
    ("entry_point", "answer", "sent"),
    [
        ("cli", "rejected", {"Bearer dummy-login"}),
        ("cli", "approved", {"key"}),
        ("cli", "unasked", set()),
        ("sdk-cli", "rejected", {"key"}),
    ],
)
def test_a_declined_key(real, shop, model, home, monkeypatch, entry_point, answer, sent):
    write(home / ".claude.json", {"customApiKeyResponses": {answer: ["key"]}})
    write(home / ".claude/settings.json", {"env": {KEY: "key"}})
    monkeypatch.setenv(KEY, "key")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry_point)
    session = shop.session()
    session.fix_the_discount()
    session.end()
    assert credentials(model.questions) == sent


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Puts a stand-in for Claude Code in place. Returns a function that lists the environment of each question."""
    program, log = tmp_path / "claude", tmp_path / "calls"
    answer = {"loggedIn": True, "structured_output": {"observations": [], "session": ACCOUNT, "lessons": []}}
    program.write_text(f"""#!{sys.executable}
import json, os, sys
if sys.argv[1] == "-p":
    print(json.dumps(dict(os.environ)), file=open({str(log)!r}, "a"))
print({json.dumps(answer)!r})
""")
    program.chmod(0o755)
    log.touch()
    monkeypatch.setenv("DOTMEM_OBSERVER", "auto")
    monkeypatch.setenv("DOTMEM_CLAUDE_COMMAND", str(program))
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


def leave_a_turn_waiting(shop, environment):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        session = shop.session()
        session.prompt("Make the discount a percentage")
        session.edit("shop/cart.py", "- discount", "* (100 - discount) // 100")


@pytest.mark.parametrize(
    ("session", "terminal", "asked"),
    [
        ({}, {"AWS_PROFILE": "unrelated"}, True),
        (GATEWAY, GATEWAY, True),
        (GATEWAY, {}, False),
        ({}, GATEWAY, False),
        (GATEWAY, {URL: GATEWAY[URL]}, False),
        (BEDROCK, BEDROCK, True),
        (BEDROCK, {**BEDROCK, "AWS_PROFILE": "personal"}, False),
        (VERTEX, VERTEX, True),
        (VERTEX, {}, False),
    ],
)
def test_a_turn_flushed_from_a_terminal(shop, calls, session, terminal, asked):
    leave_a_turn_waiting(shop, session)
    shop.dotmem("flush", env=terminal)
    assert len(calls()) == asked
    assert all(session.items() <= call.items() for call in calls())
    assert shop.notes("session")
    assert GATEWAY[KEY] not in everything_under(shop.project.state.data)


def test_one_worker_and_two_sessions(shop, calls):
    leave_a_turn_waiting(shop, GATEWAY)
    personal = shop.session("personal")
    personal.start()
    personal.fix_the_discount()
    shop.dotmem("flush")
    assert len(shop.notes("session")) == 2
    assert len(calls()) == 1


def test_a_waiting_turn_is_not_read_with_another_account(shop, calls, monkeypatch):
    with monkeypatch.context() as patch:
        for name, value in GATEWAY.items():
            patch.setenv(name, value)
        shop.session().fix_the_discount()
    assert shop.json("status")["sessions_awaiting_model"] == 1
    shop.dotmem("flush")
    assert shop.notes("bugfix") and not calls()


def test_another_login_since_the_turn(shop, calls, home):
    write(home / ".claude.json", {"oauthAccount": {"accountUuid": "work"}})
    leave_a_turn_waiting(shop, {})
    write(home / ".claude.json", {"oauthAccount": {"accountUuid": "personal"}})
    shop.dotmem("flush")
    assert shop.notes("session") and not calls()


def test_events_with_no_record_are_written_by_rules(shop, calls):
    leave_a_turn_waiting(shop, {})
    for path in Path(shop.project.state.routes).iterdir():
        path.unlink()
    shop.dotmem("flush")
    assert shop.notes("session") and not calls()


@pytest.mark.parametrize("command", ["age", "reflect"])
@pytest.mark.parametrize("terminal", [GATEWAY, {}], ids=["same", "other"])
def test_upkeep_goes_by_the_latest_session(shop, calls, command, terminal):
    old = {"type": "bugfix", "body": "The flag was stale", "concepts": ["widgets"], "created": "2020-01-01"}
    shop.add(*({**old, "title": f"Widget {number} crashed"} for number in range(12)))
    leave_a_turn_waiting(shop, GATEWAY)
    shop.dotmem(command, env=terminal)
    assert bool(calls()) == bool(terminal)


def test_before_any_session_only_a_person_can_ask(shop, calls):
    settings = Settings(claude_command=os.environ["DOTMEM_CLAUDE_COMMAND"])
    assert "your Claude login at Anthropic" in shop.dotmem("status").stdout
    assert choose(settings, Origin(shop.project, automatic=True)) is None
    write(shop.root / ".claude/settings.json", {"env": {URL: GATEWAY[URL]}})
    assert "no session has used it" in consider(settings, Origin(shop.project)).label


def test_api_keeps_a_key_with_its_url(shop, api):
    with MockModel() as gateway:
        leave_a_turn_waiting(shop, {URL: gateway.url})
        shop.dotmem("flush", env={URL: gateway.url})
        assert "belongs to ANTHROPIC_BASE_URL" in shop.json("status", env={URL: gateway.url})["observer"]
    assert shop.notes("session")
    assert api.requests == gateway.requests == []


def test_api_does_not_take_a_turn_to_another_key(shop, api):
    leave_a_turn_waiting(shop, {KEY: "company"})
    shop.dotmem("flush")
    assert shop.notes("session") and not api.requests


def test_api_sends_no_stored_login(shop, api, home, monkeypatch):
    import anthropic

    monkeypatch.delenv(KEY)
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(home / "sdk"))
    write(home / "sdk/configs/default.json", {"authentication": {"type": "user_oauth"}})
    write(home / "sdk/credentials/default.json", {"type": "oauth_token", "access_token": "dummy-login"})
    (home / "sdk/credentials/default.json").chmod(0o600)
    assert anthropic.Anthropic(base_url=api.url).credentials
    shop.session().fix_the_discount()
    shop.dotmem("flush")
    assert shop.notes("session") and not api.requests


@pytest.mark.parametrize("observer", ["auto", "rules"])
def test_init_says_what_auto_costs(shop, observer):
    said = " ".join(shop.dotmem("init", "--agent", "none", env={"DOTMEM_OBSERVER": observer}).stdout.split())
    assert ("your Claude plan" in said and "dotmem config observer rules" in said) == (observer == "auto")
