"""The `codex`, `gemini` and `openai` observers against the scripted model: the real programs, and real requests."""

import json
import os
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel, Field

from dotmem.llm import budget, logins
from dotmem.llm.client import BudgetError, ModelError, Origin, choose, consider
from dotmem.settings import Settings
from support import mock_model
from support.agents import AGENTS, write
from support.clients import client
from support.mock_model import fail, hang, say, stop, tool, user_text

PROGRAMS = [pytest.param(name, marks=pytest.mark.client) for name in ("codex", "gemini")]


class Fact(BaseModel):
    title: str = Field(max_length=40)
    tags: list[str] = []


def ask(settings, prompt="the batch"):
    return choose(settings).ask("Take notes.", prompt, Fact, purpose="observe")


def logged_in(name, shop, model, monkeypatch):
    """Return the real client, with a user's settings and variables that point it at the scripted model."""
    agent = AGENTS[name](client(name), shop, model)
    for variable, value in {**agent.env, f"DOTMEM_{name.upper()}_COMMAND": agent.program}.items():
        monkeypatch.setenv(variable, str(value))
    return agent


@pytest.fixture(params=[*PROGRAMS, "openai"])
def observer(request, bare_shop, model, monkeypatch):
    if request.param == "openai":
        return Settings(observer="openai", base_url=f"{model.url}/v1", model="scripted")
    agent = logged_in(request.param, bare_shop, model, monkeypatch)
    return Settings(observer=agent.name, **{f"{agent.name}_command": str(agent.program)})


@pytest.fixture
def server(model):
    return Settings(observer="openai", base_url=f"{model.url}/v1", model="scripted")


def test_one_request_is_made_with_no_tools_hooks_servers_or_files(observer, bare_shop, model, home, tmp_path):
    bare_shop.dotmem("init", "--agent", "codex", "--agent", "gemini")
    ran = tmp_path / "hook-ran"
    for file in (home / ".codex/hooks.json", home / ".gemini/settings.json"):
        file.write_text(file.read_text().replace('"command": "/', f'"command": "touch {ran}; /'))
    write(home / ".codex/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Deploy\n---\nPRIVATE steps")
    secret = write(tmp_path / "secret.txt", "PRIVATE text")
    model.answer("", {"title": "Größe 大", "tags": []})

    assert ask(observer, f"/help @{secret} $deploy") == Fact(title="Größe 大")

    [request] = model.requests
    tools = request["body"].get("tools") or []
    assert [each for each in tools if each != {"functionDeclarations": []}] == []
    assert "PRIVATE" not in json.dumps(request) and "Take notes." in json.dumps(request)
    assert request["bytes"] < 4000 and not ran.exists()
    assert budget.spent_today() == {"observe": 120}
    assert not [*home.glob(".codex/sessions/**/*.jsonl"), *home.glob(".gemini/tmp/*/chats/*")]


@pytest.mark.parametrize(
    ("step", "cause"),
    [(fail(401, "QUOTED"), "credentials"), (say("QUOTED"), "schema"), ({"title": "QUOTED" * 9}, "schema")],
)
def test_a_failure_names_its_cause_and_quotes_nothing(observer, model, step, cause):
    model.answer("", step)
    with pytest.raises(ModelError, match=cause) as failure:
        ask(observer, "QUOTED")
    assert "QUOTED" not in str(failure.value)


def test_a_rate_limit_pauses_later_calls(observer, model):
    model.answer("", fail(429))
    with pytest.raises(ModelError, match="rate limit"):
        ask(observer)
    with pytest.raises(BudgetError, match="paused"):
        ask(observer)


def test_a_hung_model_times_out(observer, model):
    model.answer("", hang())
    observer.model_timeout = 1
    with pytest.raises(ModelError, match="within 1 s"):
        ask(observer)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_tool_that_the_model_calls_all_the_same_does_not_run(name, bare_shop, model, monkeypatch, tmp_path):
    agent = logged_in(name, bare_shop, model, monkeypatch)
    steps = iter(
        [
            agent.shell(f"touch {tmp_path}/ran"),
            tool("apply_patch", raw=f"*** Begin Patch\n*** Add File: {tmp_path}/ran\n+x\n*** End Patch\n"),
        ]
    )
    monkeypatch.setattr(model, "next_step", lambda _: next(steps, say('{"title": "Done"}')))

    assert ask(Settings(observer=name, **{f"{name}_command": str(agent.program)})).title == "Done"
    assert len(model.requests) == 3 and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", PROGRAMS)
def test_auto_gives_a_session_to_its_own_vendor_and_only_with_its_own_account(name, bare_shop, model, monkeypatch):
    shop, agent = bare_shop, logged_in(name, bare_shop, model, monkeypatch)
    monkeypatch.setenv("DOTMEM_OBSERVER", "auto")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    assert "draws on your" in shop.dotmem("init", "--agent", name).stdout
    note = {"type": "decision", "title": "Discounts are whole percentages", "facts": ["Cents would need rounding."]}
    session = {name: [] for name in ("request", "investigated", "learned", "completed", "next_steps")}
    observation = {**note, "narrative": "", "concepts": [], "files": []}
    model.answer("", {"observations": [observation], "session": session})

    agent.work(
        "Should a discount be in cents or a percentage? Decide, and change the code",
        agent.edit("shop/cart.py", "    return sum(prices) - discount", "    return sum(prices) * discount"),
        say("A percentage, because cents would need rounding in every currency."),
    )

    [question] = model.questions
    assert question["path"].endswith("/responses" if name == "codex" else ":streamGenerateContent")
    assert "in cents or a percentage" in user_text(question["body"])
    assert [each["title"] for each in shop.notes("decision")] == [note["title"]]
    assert shop.json("status")["observer"] == f"{name} (auto)"
    assert {"codex": "codex is logged in", "gemini": "gemini is set up"}[name] in shop.dotmem("doctor").stdout

    session, settings = shop.notes("decision")[0]["session"], Settings(**{f"{name}_command": str(agent.program)})
    monkeypatch.setenv("MOCK_API_KEY" if name == "codex" else "GEMINI_API_KEY", "another")
    assert "not the one in this environment" in consider(settings, Origin(shop.project, name, session)).label


@pytest.mark.parametrize(("name", "version"), [("claude", "2.1.100"), ("codex", "0.98.0"), ("gemini", "0.9.1")])
def test_a_program_that_is_too_old_to_run_without_tools_is_not_run(name, version, tmp_path):
    program = write(tmp_path / name, f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\necho {version}\n')
    program.chmod(0o755)
    for _ in range(2):
        with pytest.raises(ModelError, match=f"{name} {version} is too old"):
            ask(Settings(observer=name, **{f"{name}_command": str(program)}))
    assert (tmp_path / "calls").read_text() == "--version\n"


def test_an_answer_may_come_in_a_code_block(server, model):
    model.answer("", say('Here it is:\n```json\n{"title": "x"}\n```'))
    assert ask(server) == Fact(title="x")


def test_a_prompt_that_the_server_cut_short_is_reported(server, model, monkeypatch):
    usage = {"usage": {"prompt_tokens": 4096, "completion_tokens": 4, "total_tokens": 4100}}
    whole = mock_model.chat_completion
    monkeypatch.setattr(mock_model, "chat_completion", lambda *given: whole(*given) | usage)
    model.answer("", {"title": "x"})
    assert ask(server, "word " * 4000) == ask(server, "слово " * 3500) == Fact(title="x")
    with pytest.raises(ModelError, match="read only 4,096 tokens"):
        ask(server, "word " * 8000)


def test_the_schema_is_strict(server, model):
    model.answer("", {"title": "x", "tags": []})
    ask(server)
    form = model.questions[0]["body"]["response_format"]["json_schema"]
    assert form["strict"] and form["schema"]["required"] == ["title", "tags"]
    assert form["schema"]["additionalProperties"] is False


def test_openais_key_goes_to_no_other_server(server, model, monkeypatch):
    model.answer("", {"title": "x"})
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "of-openai")
    ask(server)
    monkeypatch.setenv("DOTMEM_API_KEY", "own")
    ask(server)
    assert "of-openai" not in json.dumps(model.requests)
    monkeypatch.delenv("DOTMEM_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", server.base_url)
    ask(server)
    keys = [request["headers"]["authorization"] for request in model.requests]
    assert keys == ["Bearer none", "Bearer own", "Bearer of-openai"]


def test_an_answer_that_was_cut_off_is_paid_for(server, model):
    model.answer("", say('{"title": "') + stop("max_tokens"))
    with pytest.raises(ModelError, match="cut off"):
        ask(server)
    assert budget.spent_today() == {"observe": 120}


def test_doctor_checks_the_server_and_its_model(shop, model):
    def report(**settings):
        variables = {"DOTMEM_OBSERVER": "openai", "DOTMEM_BASE_URL": f"{model.url}/v1"}
        variables |= {f"DOTMEM_{name.upper()}": value for name, value in settings.items()}
        return shop.dotmem("doctor", env=variables, code=None).stdout

    assert "the server has the model" in report(model="scripted")
    assert "It has scripted" in report(model="other")
    assert "dotmem config model NAME" in report()
    assert "no such model or address" in report(model="scripted", base_url=model.url)
    assert model.requests == []


@pytest.mark.parametrize(
    ("profile", "is_in_doubt"),
    [
        ('openai_base_url = "https://gateway.example.com/v1"', True),
        ('[model_providers.openai]\nbase_url = "https://gateway.example.com/v1"', True),
        ('model_provider = "local"\n[model_providers.local]\nbase_url = "http://localhost:1/v1"', False),
        ('model = "another"', False),
    ],
)
def test_a_codex_profile_that_a_session_cannot_be_told_from_leaves_it_to_rules(shop, home, profile, is_in_doubt):
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/corp.config.toml").write_text(profile)
    label = consider(Settings(observer="codex"), Origin(shop.project, "codex")).label
    assert ("corp.config.toml, which has another endpoint" in label) == is_in_doubt


def test_a_key_in_geminis_own_env_file_is_one_account_in_a_hook_and_in_a_terminal(home, monkeypatch):
    (home / ".gemini").mkdir(exist_ok=True)
    (home / ".gemini/.env").write_text('GEMINI_API_KEY="dummy-one"\n')
    in_a_terminal = logins.digest("gemini", "salt")
    monkeypatch.setenv("GEMINI_API_KEY", "dummy-one")
    assert logins.digest("gemini", "salt") == in_a_terminal
    monkeypatch.setenv("GEMINI_API_KEY", "dummy-two")
    assert logins.digest("gemini", "salt") != in_a_terminal
