"""The one policy for "ask a model, else use rules". Observing, importing, aging and reflection all follow it."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from dotmem.llm.client import Model
from dotmem.llm.errors import BudgetError

MAX_FAILURES = 3  # After this many in a row, the model is not asked again during the job.
T = TypeVar("T")


class ModelOrRules:
    """Has a model write the pieces of one job, and rules write every piece that the model does not.

    Any exception on the model's side is reported and falls back to rules, so a bug costs no more than an outage does.
    Once the budget is spent, or after `MAX_FAILURES` failures in a row, rules write the rest of the job.
    """

    def __init__(self, choose: Callable[[], Model | None], report: Callable[[Exception], object]) -> None:
        self._choose = choose
        self._report = report
        self._failures = 0
        self.has_given_up = False

    @cached_property
    def _model(self) -> Model | None:
        """The model is chosen only when it is first needed, because choosing may start a process."""
        return self._choose()

    def has_model(self) -> bool:
        """Return True if `write` would try a model."""
        try:
            return not self.has_given_up and self._model is not None
        except Exception as error:
            self._report(error)
            return False

    def write(self, by_model: Callable[[Model], T], by_rules: Callable[[], T]) -> T:
        """Return what `by_model` writes, or else what `by_rules` does."""
        try:
            if not self.has_given_up and self._model:
                result = by_model(self._model)
                self._failures = 0
                return result
        except Exception as error:
            self._failures += 1
            self.has_given_up = isinstance(error, BudgetError) or self._failures >= MAX_FAILURES
            self._report(error)
        return by_rules()
