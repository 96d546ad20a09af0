"""The back end for any server that speaks OpenAI's chat API, such as Ollama, llama.cpp or OpenRouter."""

import json
import os
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, Field, ValidationError

from dotmem.llm import backend
from dotmem.llm.backend import MAX_ANSWER_TOKENS, STOP_CAUSES, Reply
from dotmem.llm.errors import ModelError
from dotmem.settings import Settings

OPENAI = "https://api.openai.com/v1"
OWN_KEY = "DOTMEM_API_KEY"
_NO_ANSWER = "the server's reply holds no answer; check `base_url`, which usually ends in /v1"
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_MAX_TOKEN_LENGTH = 6  # characters on average. English prose has about four and a half, and other text fewer.
_SMALLEST_CONTEXT = 1024  # tokens. A server that reports fewer has not counted what it had cached.
T = TypeVar("T", bound=BaseModel)


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: dict[str, Any] | None = None


class _Models(BaseModel):
    data: list[dict[str, Any]] | None  # Ollama says null while it has none.


class OpenAiApi:
    def __init__(self, settings: Settings) -> None:
        if not settings.model:
            raise ModelError("it has no default model; name one with `dotmem config model NAME`")
        self._settings = settings
        self.address = settings.base_url.rstrip("/") or OPENAI
        # OPENAI_API_KEY goes to no server but the one that it was set for.
        self._is_usual = self.address == (os.environ.get("OPENAI_BASE_URL") or OPENAI).rstrip("/")
        self._key = os.environ.get(OWN_KEY) or (os.environ.get("OPENAI_API_KEY") if self._is_usual else "")
        if self.address == OPENAI and not self._key:
            raise ModelError(f"there is no API key; set {OWN_KEY}, or name a server in `base_url`")

    def models(self, seconds: int) -> list[str]:
        """Return the names of the server's models. This spends no token, and takes the same key as a real call."""
        listed = backend.response(seconds, self._call("GET", "models", _Models))
        return [str(model.get("id")) for model in listed.data or ()]

    def send(self, system: str, prompt: str, schema: dict[str, Any]) -> Reply:
        # Local servers enforce a schema without showing it to the model, and may know only the limit's older name.
        is_openai = self.address == OPENAI
        shown = "" if is_openai else f"\n\nAnswer in JSON that fits this schema: {json.dumps(schema)}"
        form = {"name": "answer", "strict": True, "schema": backend.strict(schema)}
        request: dict[str, Any] = {
            "model": self._settings.model,
            "messages": [{"role": "system", "content": system + shown}, {"role": "user", "content": prompt}],
            "response_format": {"type": "json_schema", "json_schema": form},
            "max_completion_tokens" if is_openai else "max_tokens": MAX_ANSWER_TOKENS,
        }
        call = self._call("POST", "chat/completions", _Completion, request)
        return _read(backend.response(self._settings.model_timeout, call), system + prompt)

    async def _call(self, method: str, path: str, form: type[T], body: dict[str, Any] | None = None) -> T:
        headers = {"authorization": f"Bearer {self._key or 'none'}"}
        for header, variable in _ACCOUNT_HEADERS.items():
            if self._is_usual and os.environ.get(variable):
                headers[header] = os.environ[variable]
        try:
            async with httpx2.AsyncClient(base_url=self.address, timeout=None, follow_redirects=True) as client:
                reply = await client.request(method, path, json=body, headers=headers)
        except httpx2.RequestError:
            raise ModelError(backend.UNREACHABLE) from None
        if not reply.is_success:
            raise backend.rejection(reply)
        try:
            return form.model_validate_json(reply.content)
        except ValidationError:  # such as a web page
            raise ModelError(_NO_ANSWER) from None


def _read(completion: _Completion, sent: str) -> Reply:
    usage = completion.usage or {}
    tokens, read = usage.get("total_tokens") or 0, usage.get("prompt_tokens") or 0
    if _SMALLEST_CONTEXT <= read < len(" ".join(sent.split())) / _MAX_TOKEN_LENGTH:  # Ollama cuts, and reports success.
        advice = "give the model a context of 32,000 tokens, which for Ollama is OLLAMA_CONTEXT_LENGTH"
        raise ModelError(f"the server read only {read:,} tokens of the prompt; {advice}", tokens)
    choice = completion.choices[0]
    if cause := STOP_CAUSES.get("refusal" if choice.message.refusal else choice.finish_reason or ""):
        raise ModelError(cause, tokens or None)
    return Reply(choice.message.content or "", tokens)
