"""Both back ends against the scripted model: the real SDK, and the real Claude Code."""

import json
import os
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock
from pydantic import BaseModel, Field

from dotmem.llm import budget
from dotmem.llm.claude import read_result
from dotmem.llm.client import BudgetError, ModelError, Origin, choose, consider
from dotmem.settings import Settings
from support.clients import claude_env, client
from support.mock_model import MockModel, fail, hang, say, stop, user_text

RECORDINGS = (Path(__file__).parent / "recordings/claude-print.jsonl").read_text(encoding="utf-8").splitlines()


class Fact(BaseModel):
    title: str = Field(max_length=40)


def ask(settings, prompt="the batch"):
    return choose(settings).ask("Take notes.", prompt, Fact, purpose="observe")


@pytest.fixture
def api(model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    return Settings(observer="api", base_url=model.url)


@pytest.fixture
def claude(model, monkeypatch):
    for name, value in claude_env(model).items():
        monkeypatch.setenv(name, value)
    return Settings(observer="claude", claude_command=str(client("claude")))


@pytest.fixture(params=["api", pytest.param("claude", marks=pytest.mark.client)])
def either(request):
    return request.getfixturevalue(request.param)


def test_an_answer_is_validated_and_charged(either, model):
    model.script("the batch", say("the agent's own script"))
    model.answer("the batch", {"title": "Größe 大"})
    assert ask(either) == Fact(title="Größe 大")
    assert [request["body"]["model"] for request in model.questions] == ["claude-haiku-5-5"]
    assert model.questions[0]["body"]["max_tokens"] == 8192
    assert budget.spent_today() == {"observe": 120}


def test_the_model_is_a_setting(either, model):
    model.answer("", {"title": "x"})
    either.model = "claude-haiku-4-5"
    ask(either)
    assert model.questions[0]["body"]["model"] == "claude-haiku-4-5"


@pytest.mark.parametrize(
    ("step", "cause", "costs"),
    [
        (fail(401, "QUOTED"), "credentials", False),
        (fail(529, "QUOTED"), "overloaded", False),
        (say("QUOTED") + stop("refusal"), "refused", True),
        (say('{"title": "QUOTED') + stop("max_tokens"), "cut off", True),
        (say("QUOTED"), "schema", True),
        ({"title": "QUOTED" * 10}, "schema", True),
    ],
)
def test_a_failure_names_its_cause_and_quotes_nothing(either, model, step, cause, costs):
    model.answer("", step)
    with pytest.raises(ModelError, match=cause) as failure:
        ask(either, "QUOTED")
    assert "QUOTED" not in str(failure.value)
    assert budget.spent_today() == {"observe": 120 * len(model.questions) * costs}
    assert budget.paused_until() is None


def test_a_rate_limit_pauses_later_calls(either, model):
    model.answer("", fail(429))
    with pytest.raises(ModelError, match="rate limit"):
        ask(either)
    model.requests.clear()
    with pytest.raises(BudgetError, match="paused"):
        ask(either)
    assert not model.requests


def test_a_hung_model_times_out_and_stays_paid_for(either, model):
    model.answer("", hang())
    either.model_timeout = 1
    with pytest.raises(ModelError, match="within 1 s"):
        ask(either)
    assert budget.spent_today()["observe"] > 0


def test_no_call_is_made_past_the_budget(api, model):
    api.daily_tokens = 10_000
    with pytest.raises(BudgetError, match="daily_tokens"):
        ask(api, "word " * 10_000)
    assert not model.requests


def test_a_short_rate_limit_is_waited_out(api, model, monkeypatch):
    steps = iter([fail(429, retry_after=0.01), say('{"title": "x"}')])
    monkeypatch.setattr(model, "next_step", lambda _: next(steps))
    assert ask(api) == Fact(title="x") and budget.paused_until() is None


def test_a_long_rate_limit_pauses_only_its_own_observer_and_only_as_long_as_it_says(api, model):
    model.answer("", fail(429, retry_after=300))
    with pytest.raises(ModelError, match="rate limit"):
        ask(api)
    assert budget.paused_until("api") == pytest.approx(time.time() + 300, abs=100)
    model.answer("", {"title": "x"})
    assert ask(Settings(observer="openai", base_url=f"{model.url}/v1", model="scripted")) == Fact(title="x")


def test_a_rejected_request_points_to_the_spending_limit(api, model):
    model.answer("", fail(400, "You have reached your specified API usage limits."))
    with pytest.raises(ModelError, match="spending limit"):
        ask(api)


def test_a_socks_proxy_is_used(api, model, monkeypatch):
    with MockModel() as gone:
        monkeypatch.setenv("ALL_PROXY", gone.url.replace("http", "socks5"))
    monkeypatch.setenv("NO_PROXY", "")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(ModelError, match=r"could not be reached.*proxy"):
        ask(api)
    assert not model.requests


def test_api_without_a_key(api, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(ModelError, match="ANTHROPIC_API_KEY"):
        ask(api)


def test_api_outage(api):
    with MockModel() as gone:
        api.base_url = gone.url
    with pytest.raises(ModelError, match="could not be reached"):
        ask(api)


@pytest.mark.client
def test_a_prompt_stays_text_and_nothing_of_the_user_runs(claude, model, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "diary.txt").write_text("UNSENT")
    (tmp_path / "CLAUDE.md").write_text("UNSENT")
    (home / ".claude").mkdir()
    hook = {"type": "command", "command": f"echo ran > {tmp_path / 'hook'}"}
    settings = {"verbose": True, "hooks": {"SessionStart": [{"hooks": [hook]}]}}
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    model.answer("", {"title": "x"})
    prompt = f"/clear @{tmp_path / 'diary.txt'}"
    ask(claude, prompt)
    assert prompt in user_text(model.questions[0]["body"])
    assert "UNSENT" not in json.dumps(model.requests)
    assert not (tmp_path / "hook").exists()
    assert not list(home.glob(".claude/projects/*/*.jsonl"))


@pytest.mark.client
def test_auto_needs_a_login_and_claude_codes_own_events(claude, shop, monkeypatch):
    claude.observer = "auto"
    assert consider(claude, None).label == "claude (auto)"
    assert choose(claude, Origin(shop.project, "codex")) is None
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert consider(claude, None).label == "rules (auto: claude is not logged in)"


def test_choice_without_claude(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [choose(Settings(observer=name)) for name in ("auto", "rules", "off")] == [None] * 3
    assert consider(Settings(), None).label == "rules (auto: claude is not on PATH)"
    with pytest.raises(ModelError, match="not on PATH"):
        ask(Settings(observer="claude"))


@pytest.mark.skipif(os.name == "nt", reason="needs a script that runs by its first line")
def test_a_time_out_ends_the_programs_children(tmp_path, monkeypatch):
    program = tmp_path / "claude"
    program.write_text(f"""#!{sys.executable}
import fcntl, json, os, sys, time
if sys.argv[1] == "--version":
    sys.exit(print("2.1.358"))
if sys.argv[1] == "auth":
    sys.exit(print('{{"loggedIn": true}}'))
lock = open({str(tmp_path / "lock")!r}, "w")
fcntl.flock(lock, fcntl.LOCK_EX)
with open({str(tmp_path / "variables")!r}, "w") as file:
    json.dump(list(os.environ), file)
os.fork()
time.sleep(60)
""")
    program.chmod(0o755)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "parent")
    with pytest.raises(ModelError, match="within"):
        ask(Settings(observer="claude", claude_command=str(program), model_timeout=2))
    with FileLock(tmp_path / "lock", timeout=10):  # free only once parent and child are both gone
        variables = json.loads((tmp_path / "variables").read_text())
    assert "DOTMEM_INTERNAL" in variables
    assert "CLAUDE_CODE_SESSION_ID" not in variables


CAUSES = {
    "REC noschema": "schema",
    "text instead of tool": "schema",
    "always invalid": "schema",
    "not logged in": "did not use the login",
    "oauth bare": "did not use the login",
    "401": "credentials",
    "oauth 401": "credentials",
    "429": "rate limit",
    "529": "overloaded",
    "400 too long": "too long",
}


@pytest.mark.parametrize("recording", [*map(json.loads, RECORDINGS)], ids=lambda recording: recording["case"])
def test_recorded_results(recording):
    if cause := CAUSES.get(recording["case"]):
        with pytest.raises(ModelError, match=cause):
            read_result(recording["stdout"])
    else:
        assert json.loads(read_result(recording["stdout"]).json) == recording["stdout"]["structured_output"]
