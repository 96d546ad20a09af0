"""What a back end provides, and the failures that they have in common."""

from typing import Any, NamedTuple, Protocol

from dotmem.llm.errors import ModelError, RateLimitError

MAX_ANSWER_TOKENS = 8192  # tokens, thinking included
INVALID = "the model's answer did not fit the schema"
TOO_LONG = "the prompt is too long for the model"
STOP_CAUSES = {
    "max_tokens": "the model's answer was cut off",
    "model_context_window_exceeded": "the model's answer was cut off",
    "refusal": "the model refused",
    "schema_enforcement_failed": INVALID,
}
_STATUS_CAUSES = {
    400: "the request was rejected",
    401: "the credentials were rejected",
    402: "the account needs payment",
    403: "the credentials do not allow this",
    404: "there is no such model or address; check `model` and `base_url`",
    413: TOO_LONG,
    529: "the service is overloaded",
}


class Reply(NamedTuple):
    json: str
    tokens: int


class Backend(Protocol):
    def send(self, system: str, prompt: str, schema: dict[str, Any]) -> Reply:
        """Make one stateless call within the time limit, or raise ModelError."""


def status_error(status: int, tokens: int = 0) -> ModelError:
    if status == 429:
        return RateLimitError("a rate limit was reached (HTTP 429); calls pause for an hour", tokens)
    return ModelError(f"{_STATUS_CAUSES.get(status, 'the service failed')} (HTTP {status})", tokens)


def timeout_error(seconds: float) -> ModelError:
    return ModelError(f"the model did not answer within {seconds} s", tokens=None)
