"""What came of a change: the message for the page that follows it, and how to undo it."""

import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple

KEPT = 200
Undo = Callable[[], str]  # It returns a remark if things are not just as they were.


class Outcome(NamedTuple):
    message: str
    undo: Sequence[Undo] = ()  # in the order of the changes
    subject: str = ""  # the id of the first note that was changed


class Outcomes:
    """The latest ones of this run, each under a name that the page carries."""

    def __init__(self) -> None:
        self._by_name: dict[str, Outcome] = {}

    def add(self, outcome: Outcome) -> str:
        name = secrets.token_hex(6)
        self._by_name = dict([*self._by_name.items(), (name, outcome)][-KEPT:])
        return name

    def get(self, name: str) -> Outcome | None:
        return self._by_name.get(name)

    def take(self, name: str) -> Outcome | None:
        return self._by_name.pop(name, None)
