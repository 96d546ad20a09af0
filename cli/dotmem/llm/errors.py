"""Why a model gave no answer. Messages reach `status` and the log, so they never quote a prompt or a reply."""

from dotmem.errors import DotmemError


class ModelError(DotmemError):
    """A model gave no usable answer. `tokens` is what the call used, or None if that cannot be known."""

    def __init__(self, cause: str, tokens: int | None = 0) -> None:
        super().__init__(cause)
        self.tokens = tokens


class BudgetError(ModelError):
    """The daily budget or a pause forbids the call, so it was not made."""


class RateLimitError(ModelError):
    """The provider asked for fewer calls. `seconds` is how long to wait, if it said."""

    def __init__(self, tokens: int = 0, seconds: float | None = None) -> None:
        super().__init__("a rate limit was reached (HTTP 429), so calls pause", tokens)
        self.seconds = seconds


class LoginError(ModelError):
    """A program is not logged in, or would not say."""
