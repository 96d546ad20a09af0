"""The back end for any server that speaks OpenAI's chat API, such as Ollama, llama.cpp or OpenRouter."""

import json
import os
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from dotmem.llm import backend
from dotmem.llm.backend import MAX_ANSWER_TOKENS, STOP_CAUSES, Reply, T
from dotmem.llm.errors import ModelError
from dotmem.settings import Settings

if TYPE_CHECKING:
    from openai import AsyncOpenAI
    from openai.types.chat import ChatCompletion

OPENAI = "https://api.openai.com/v1"
OWN_KEY = "DOTMEM_API_KEY"
_MAX_TOKEN_LENGTH = 6  # characters on average. English prose has about four and a half, and other text fewer.
_SMALLEST_CONTEXT = 1024  # tokens. A server that reports fewer has not counted what it had cached.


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
        return [model.id for model in self._call(seconds, lambda client: client.models.list()).data]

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
        seconds = self._settings.model_timeout
        return _read(self._call(seconds, lambda client: client.chat.completions.create(**request)), system + prompt)

    def _call(self, seconds: int, request: Callable[["AsyncOpenAI"], Awaitable[T]]) -> T:
        import openai  # It is slow to import.

        async def call() -> T:
            of_account = dict.fromkeys(() if self._is_usual else ("OpenAI-Organization", "OpenAI-Project"), openai.omit)
            options: dict[str, Any] = {"api_key": self._key or "none", "default_headers": of_account, "max_retries": 0}
            async with openai.AsyncOpenAI(base_url=self.address, timeout=seconds, **options) as client:
                return await request(client)

        return backend.response(openai, seconds, call())


def _read(completion: "ChatCompletion", sent: str) -> Reply:
    if not getattr(completion, "choices", None):  # The SDK hands on whatever a server says, such as a web page.
        raise ModelError("the server's reply holds no answer; check `base_url`, which usually ends in /v1")
    tokens = completion.usage.total_tokens if completion.usage else 0
    read = (completion.usage.prompt_tokens or 0) if completion.usage else 0
    if _SMALLEST_CONTEXT <= read < len(" ".join(sent.split())) / _MAX_TOKEN_LENGTH:  # Ollama cuts, and reports success.
        advice = "give the model a context of 32,000 tokens, which for Ollama is OLLAMA_CONTEXT_LENGTH"
        raise ModelError(f"the server read only {read:,} tokens of the prompt; {advice}", tokens)
    choice = completion.choices[0]
    if cause := STOP_CAUSES.get("refusal" if choice.message.refusal else choice.finish_reason):
        raise ModelError(cause, tokens or None)
    return Reply(choice.message.content or "", tokens)
