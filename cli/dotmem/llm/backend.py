"""What a back end provides, and the failures that they have in common."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from dotmem.llm.errors import ModelError, RateLimitError

if TYPE_CHECKING:
    from httpx2 import Response

MAX_ANSWER_TOKENS = 8192  # tokens, thinking included
INVALID = "the model's answer did not fit the schema"
TOO_LONG = "the prompt is too long for the model"
UNREACHABLE = "the service could not be reached; check the network, any proxy and `base_url`"
T = TypeVar("T")
STOP_CAUSES = {
    "max_tokens": "the model's answer was cut off",
    "model_context_window_exceeded": "the model's answer was cut off",
    "length": "the model's answer was cut off",
    "content_filter": "the model refused",
    "refusal": "the model refused",
    "schema_enforcement_failed": INVALID,
}
_STATUS_CAUSES = {
    400: "the request was rejected; check the account's credit and spending limit, and `model`",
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


class Program(Backend, Protocol):
    """A back end that runs an agent's own program."""

    def check(self) -> None:
        """Raise a ModelError that says why the program cannot be used, if it cannot. No token is spent."""


def strict(schema: dict[str, Any]) -> dict[str, Any]:
    """Return a JSON schema as OpenAI's strict mode wants it: every property required, and no others allowed."""
    result = {key: strict(value) if key == "items" else value for key, value in schema.items()}
    if "properties" in schema:
        result["properties"] = {name: strict(each) for name, each in schema["properties"].items()}
        result |= {"required": list(schema["properties"]), "additionalProperties": False}
    return result


def response(seconds: int, request: Coroutine[Any, Any, T]) -> T:
    """Return the response to a request, or raise ModelError.

    A client's own timeout is for each read, so a trickle would never end. The request gets a thread of its own because
    the caller may be running an event loop.
    """
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, asyncio.wait_for(request, seconds)).result()
    except TimeoutError:
        raise timeout_error(seconds) from None
    except ModelError:
        raise
    except Exception as error:  # an address, a key or a reply that the client cannot read raises all kinds
        raise ModelError(f"the call failed with {type(error).__name__}; check `base_url` and the key") from None


def rejection(reply: "Response") -> ModelError:
    """Return the error for a reply whose status is a failure. Its words may quote the prompt, and are left out."""
    if reply.status_code == 429:
        wait = reply.headers.get("retry-after", "")
        return RateLimitError(seconds=float(wait) if wait.replace(".", "", 1).isdecimal() else None)
    with suppress(ValueError, AttributeError):
        body = reply.json()
        error = body.get("error", body)
        if "context" in f"{error.get('code')} {error.get('type')}":
            return ModelError(TOO_LONG)
    return status_error(reply.status_code)


def status_error(status: int, tokens: int = 0) -> ModelError:
    if status == 429:
        return RateLimitError(tokens)
    return ModelError(f"{_STATUS_CAUSES.get(status, 'the service failed')} (HTTP {status})", tokens)


def timeout_error(seconds: float) -> ModelError:
    return ModelError(f"the model did not answer within {seconds} s", tokens=None)
