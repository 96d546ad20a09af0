"""Chooses a back end, and asks it for validated data within the budget."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from dotmem import text
from dotmem.llm import budget
from dotmem.llm.api import Api
from dotmem.llm.backend import INVALID, Backend
from dotmem.llm.claude import Claude
from dotmem.llm.errors import BudgetError, ModelError, RateLimitError
from dotmem.settings import Settings

if TYPE_CHECKING:
    from pydantic import BaseModel

__all__ = ["BudgetError", "Model", "ModelError", "choose", "describe"]

BACKENDS: dict[str, Callable[[Settings], Backend]] = {
    "claude": Claude,
    "api": Api,
}
_USUAL_ANSWER = 2000  # tokens, held back until the real number is known
T = TypeVar("T", bound="BaseModel")


class Model:
    def __init__(self, name: str, backend: Backend, daily_tokens: int) -> None:
        self.name = name
        self._backend = backend
        self._daily_tokens = daily_tokens

    def ask(self, system: str, prompt: str, schema: type[T], *, purpose: budget.Purpose) -> T:
        """The model's answer as a `schema`, or a ModelError."""
        from pydantic import ValidationError

        shape = schema.model_json_schema()
        estimate = text.tokens(system + prompt + json.dumps(shape)) + _USUAL_ANSWER
        reservation = budget.reserve(purpose, estimate, self._daily_tokens)
        try:
            reply = self._backend.send(text.printable(system), text.printable(prompt), shape)
        except ModelError as error:
            if isinstance(error, RateLimitError):
                budget.pause()
            if error.tokens is not None:
                budget.settle(reservation, error.tokens)
            raise
        budget.settle(reservation, reply.tokens or estimate)  # some gateways report no usage
        try:
            return schema.model_validate_json(reply.json)
        except ValidationError:
            raise ModelError(INVALID, reply.tokens) from None  # pydantic's message quotes the answer


def choose(settings: Settings, agent: str = "claude-code") -> Model | None:
    """The model for `agent`'s events, or None for rules. With `auto` this starts a process: ask only when needed."""
    return _choose(settings, agent)[0]


def describe(settings: Settings) -> str:
    """The observer in use and why, for `status`."""
    return _choose(settings, "claude-code")[1]


def _choose(settings: Settings, agent: str) -> tuple[Model | None, str]:
    name = settings.observer
    if name in BACKENDS:
        model = Model(name, BACKENDS[name](settings), settings.daily_tokens)
        return model, f"{name} ({settings.model})" if settings.model else name
    if name != "auto":
        return None, name
    if agent != "claude-code":
        return None, "rules (auto: one vendor's events are not sent to another)"
    claude = Claude(settings)
    if obstacle := claude.obstacle():
        return None, f"rules (auto: {obstacle})"
    return Model("claude", claude, settings.daily_tokens), "claude (auto)"
