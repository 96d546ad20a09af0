"""Chooses a back end, and asks it for validated data within the budget."""

import json
import time
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from dotmem import text
from dotmem.llm import accounts, budget
from dotmem.llm.accounts import Origin
from dotmem.llm.api import Api, address
from dotmem.llm.backend import INVALID, Backend, Program, Reply
from dotmem.llm.claude import Claude
from dotmem.llm.codex import Codex
from dotmem.llm.errors import BudgetError, ModelError, RateLimitError
from dotmem.llm.gemini import Gemini
from dotmem.llm.route import host
from dotmem.settings import Settings

if TYPE_CHECKING:
    from pydantic import BaseModel

__all__ = ["BudgetError", "Model", "ModelError", "Origin", "choose", "consider"]

_USUAL_ANSWER = 2000  # tokens, held back until the real number is known
_PATIENCE = 60  # seconds of a rate limit that are waited out, once in a call
T = TypeVar("T", bound="BaseModel")


class Model:
    def __init__(self, name: str, backend: Backend, daily_tokens: int) -> None:
        self.name = name
        self._backend = backend
        self._daily_tokens = daily_tokens

    def ask(
        self, system: str, prompt: str, schema: type[T], *, purpose: budget.Purpose, unused: Collection[str] = ()
    ) -> T:
        """Return the model's answer as a `schema`, or raise ModelError. It is not offered the `unused` fields."""
        from pydantic import ValidationError

        shape = lean_schema(schema, unused)
        estimate = text.tokens(system + prompt + json.dumps(shape)) + _USUAL_ANSWER
        reservation = budget.reserve(purpose, estimate, self._daily_tokens, self.name)
        try:
            reply = self._send(text.printable(system), text.printable(prompt), shape)
        except ModelError as error:
            if isinstance(error, RateLimitError):
                budget.pause(self.name, error.seconds)
            if error.tokens is not None:
                budget.settle(reservation, error.tokens)
            raise
        budget.settle(reservation, reply.tokens or estimate)  # some gateways report no usage
        answer = reply.json[reply.json.find("{") : reply.json.rfind("}") + 1]  # It may come in a code block.
        try:
            return schema.model_validate_json(answer)
        except ValidationError:
            raise ModelError(INVALID, reply.tokens) from None  # pydantic's message quotes the answer

    def _send(self, system: str, prompt: str, shape: dict[str, Any]) -> Reply:
        try:
            return self._backend.send(system, prompt, shape)
        except RateLimitError as error:
            if error.seconds is None or error.seconds > _PATIENCE:
                raise
            time.sleep(error.seconds)
        return self._backend.send(system, prompt, shape)


class Choice(NamedTuple):
    model: Model | None  # None for rules
    label: str  # words for the user on which observer is in use, and why
    account: str = ""  # that the model would be asked with


def lean_schema(answer: type["BaseModel"], unused: Collection[str] = ()) -> dict[str, Any]:
    """Return an answer's JSON schema without references, titles and defaults, which cost tokens and constrain nothing.

    Optional fields whose names are in `unused` are left out, at any depth.
    """
    whole = answer.model_json_schema()

    def lean(schema: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in schema:
            schema = whole["$defs"][schema["$ref"].removeprefix("#/$defs/")]
        kept = {key: value for key, value in schema.items() if key not in ("$defs", "title", "default")}
        if "items" in kept:
            kept["items"] = lean(kept["items"])
        if "properties" in kept:
            kept["properties"] = {name: lean(each) for name, each in kept["properties"].items() if name not in unused}
        return kept

    return lean(whole)


def choose(settings: Settings, origin: Origin | None = None) -> Model | None:
    """Return the model for text from `origin`, or None for rules. With `auto`, this starts a process."""
    return consider(settings, origin).model


def _backend_name(settings: Settings, origin: Origin | None) -> str:
    """Return the back end for text from `origin`, or raise ModelError if `auto` has none."""
    if settings.observer != "auto":
        return settings.observer
    agent = origin.agent if origin else accounts.CLAUDE_CODE
    if agent not in accounts.OWN_BACKENDS:
        raise ModelError("one vendor's events are not sent to another")
    return accounts.OWN_BACKENDS[agent]


def consider(settings: Settings, origin: Origin | None) -> Choice:
    """Return the model for text from `origin`, with what the user may be told of it."""
    observer = settings.observer
    if not settings.may_use_model():
        return Choice(None, observer)
    try:
        name = _backend_name(settings, origin)
        backend, account = BACKENDS[name](settings, origin)
        if observer == "auto":
            cast(Program, backend).check()
    except ModelError as error:
        return Choice(None, f"rules ({observer}: {error})")
    detail = "auto" if observer == "auto" else settings.model
    label = f"{name} ({detail})" if detail else name
    return Choice(Model(name, backend, settings.daily_tokens), label, account)


def _claude(settings: Settings, origin: Origin | None) -> tuple[Program, str]:
    route = accounts.claude_route(origin, chosen=settings.observer == "claude")
    return Claude(settings, route), route.describe()


def _codex(settings: Settings, origin: Origin | None) -> tuple[Program, str]:
    codex = Codex(settings, _own_model(settings))
    accounts.check_login("codex", origin, codex.provider)
    if origin and origin.agent == "codex":
        codex.check_profiles()
    return codex, codex.describe()


def _gemini(settings: Settings, origin: Origin | None) -> tuple[Program, str]:
    accounts.check_login("gemini", origin)
    gemini = Gemini(settings, _own_model(settings))
    return gemini, gemini.describe()


def _own_model(settings: Settings) -> str:
    """Return the `model` setting, unless the observer is `auto`. Then it is Claude's, and suits no other vendor."""
    return "" if settings.observer == "auto" else settings.model


def _openai(settings: Settings, origin: Origin | None) -> tuple[Backend, str]:
    from dotmem.llm.openai_api import OpenAiApi  # It imports httpx2 and pydantic, which are slow.

    server = OpenAiApi(settings)
    return server, f"the server at {host(server.address)}"


def _api(settings: Settings, origin: Origin | None) -> tuple[Backend, str]:
    accounts.check_api(origin, settings.base_url)
    return Api(settings), f"the environment's key at {host(address(settings))}"


# Each gives a back end and its account in words, or raises a ModelError that says why the text may not go there.
PROGRAMS = {"claude": _claude, "codex": _codex, "gemini": _gemini}
BACKENDS = {**PROGRAMS, "api": _api, "openai": _openai}
