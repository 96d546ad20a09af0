"""The back end for Anthropic's API, or a service that speaks it, with structured output."""

import os
from typing import TYPE_CHECKING, Any

from dotmem.llm.backend import MAX_ANSWER_TOKENS, STOP_CAUSES, UNREACHABLE, Reply, rejection, response
from dotmem.llm.errors import ModelError
from dotmem.llm.route import BASE_URL, KEY, TOKEN
from dotmem.settings import Settings

if TYPE_CHECKING:
    from anthropic.types import Message, OutputConfigParam

DEFAULT_MODEL = "claude-haiku-5-5"
_TOKEN_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def address(settings: Settings) -> str:
    """Return the base URL, or nothing for Anthropic's own."""
    return settings.base_url or os.environ.get(BASE_URL, "")


def connection(settings: Settings) -> dict[str, Any]:
    """Return the SDK client's arguments. The key is named, or the SDK would look for a stored login and send that."""
    if key := os.environ.get(KEY):
        credential = {"api_key": key}
    elif token := os.environ.get(TOKEN):
        credential = {"auth_token": token}
    else:
        raise ModelError(f"there is no API key; set {KEY}")
    return {
        **credential,
        "base_url": address(settings) or "https://api.anthropic.com",
        "max_retries": 0,  # a retry waits as long as the server asks, and rules can write the batch now
        "open_telemetry": False,
    }


class Api:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def send(self, system: str, prompt: str, schema: dict[str, Any]) -> Reply:
        import anthropic  # It is slow to import.

        async def call() -> Reply:
            try:
                return await self._request(system, prompt, schema)
            except anthropic.APIStatusError as error:
                raise rejection(error.response) from None
            except anthropic.APITimeoutError:
                raise TimeoutError from None
            except anthropic.APIConnectionError:
                raise ModelError(UNREACHABLE) from None

        return response(self._settings.model_timeout, call())

    async def _request(self, system: str, prompt: str, schema: dict[str, Any]) -> Reply:
        import anthropic

        options = connection(self._settings)
        async with anthropic.AsyncAnthropic(**options, timeout=self._settings.model_timeout) as client:
            model = self._settings.model or DEFAULT_MODEL
            output: OutputConfigParam = {
                "format": {"type": "json_schema", "schema": anthropic.transform_schema(schema)}
            }
            if model == DEFAULT_MODEL:  # it thinks unasked, at the budget's expense; another model may refuse this key
                output["effort"] = "low"
            # Not `messages.parse`: on a cut-off answer it raises before the stop reason and the usage can be read.
            message = await client.messages.create(
                model=model,
                max_tokens=MAX_ANSWER_TOKENS,
                system=system,
                messages=[{"role": "user", "content": prompt}],
                output_config=output,
            )
        return _read(message)


def _read(message: "Message") -> Reply:
    tokens = sum(getattr(message.usage, name, 0) or 0 for name in _TOKEN_COUNTS)
    if message.stop_reason != "end_turn":
        raise ModelError(STOP_CAUSES.get(message.stop_reason or "", "the model stopped before its answer"), tokens)
    return Reply("".join(block.text for block in message.content if block.type == "text"), tokens)
