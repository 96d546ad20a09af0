import pytest

from dotmem.cache.index import model_files
from dotmem.llm import budget
from support.clients import claude_env, client
from support.embedding import build_model


def test_the_api_key_is_tried_and_no_token_is_spent(says, model, refusing_server, monkeypatch):
    monkeypatch.setenv("DOTMEM_OBSERVER", "api")
    monkeypatch.setenv("DOTMEM_BASE_URL", model.url)
    assert "problem: there is no API key" in says("observer")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    assert says("observer").startswith("ok")
    assert [request["path"] for request in model.requests] == ["/v1/messages/count_tokens"]
    budget.reserve("observe", 200_000, 200_000)
    assert "warning: today's tokens are spent" in says("observer")
    budget.pause("api")
    assert "warning: paused" in says("observer")
    monkeypatch.setenv("DOTMEM_BASE_URL", refusing_server)
    assert "problem: the credentials were rejected" in says("observer")


@pytest.mark.parametrize(("observer", "state"), [("auto", "warning"), ("claude", "problem")])
def test_a_claude_that_is_not_there(says, monkeypatch, tmp_path, observer, state):
    monkeypatch.setenv("DOTMEM_OBSERVER", observer)
    monkeypatch.setenv("DOTMEM_CLAUDE_COMMAND", str(tmp_path / "claude"))
    assert says("observer").startswith(f"{state}: claude cannot be used")


@pytest.mark.client
def test_the_real_claudes_login(says, model, monkeypatch):
    variables = {**claude_env(model), "DOTMEM_OBSERVER": "claude", "DOTMEM_CLAUDE_COMMAND": str(client("claude"))}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert says("observer").startswith("ok")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "claude is not logged in" in says("observer")
    assert model.requests == []


def test_the_embedding_model(says, repairs, monkeypatch, tmp_path):
    monkeypatch.setenv("DOTMEM_EMBEDDING_MODEL", name := str(tmp_path / "model"))
    found = says("embedding", fix=True)
    assert found.startswith("warning: the model is not here") and "The repair failed" in found
    build_model(name)
    assert says("embedding").startswith("ok: the model loads")
    file = model_files.locate(name) / "tokenizer.json"
    file.write_bytes(b"x" * file.stat().st_size)
    repairs("embedding", "the model is damaged")
