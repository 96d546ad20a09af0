"""The tokens spent each day, over all of a user's projects and processes.

A call is charged its estimate before it starts, so calls made at once cannot overspend together, and one that dies
stays paid for.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple

from dotmem import folders, paths
from dotmem.events.payload import table
from dotmem.llm.errors import BudgetError

Purpose = Literal["observe", "upkeep"]
PAUSE_SECONDS = 3600  # at the most, and when a service does not say how long
KEPT_DAYS = 90
_LOCK_SECONDS = 10


class Reservation(NamedTuple):
    day: str
    purpose: Purpose
    tokens: int


def spent_today() -> dict[str, int]:
    """Return today's tokens by purpose. A purpose with no calls is absent."""
    return history().get(_today(), {})


def left_for_upkeep(daily_tokens: int) -> int:
    spent = spent_today()
    return max(0, min(daily_tokens - sum(spent.values()), daily_tokens // 4 - spent.get("upkeep", 0)))


def history() -> dict[str, dict[str, int]]:
    """Return the tokens by local day and purpose, oldest first."""
    return dict(sorted(_read()["days"].items()))


def paused_until(observer: str = "auto") -> float | None:
    """Return when an observer's pause ends, if it has one. `auto` stands for all of them."""
    return _pause_end(_read(), observer)


def reserve(purpose: Purpose, tokens: int, daily_tokens: int, observer: str = "auto") -> Reservation:
    """Charge a call's estimate, or raise BudgetError if the call may not be made."""
    reservation = Reservation(_today(), purpose, tokens)
    with _changing() as ledger:
        spent = ledger["days"].get(reservation.day, {})
        if end := _pause_end(ledger, observer):
            raise BudgetError(f"calls are paused until {time.strftime('%H:%M', time.localtime(end))} by a rate limit")
        if sum(spent.values()) + tokens > daily_tokens:
            raise BudgetError(f"the call would pass today's budget of {daily_tokens:,} tokens (`daily_tokens`)")
        if purpose == "upkeep" and spent.get(purpose, 0) + tokens > daily_tokens // 4:
            raise BudgetError(f"the call would pass upkeep's {daily_tokens // 4:,} tokens, a quarter of `daily_tokens`")
        _charge(ledger, reservation, tokens)
    return reservation


def settle(reservation: Reservation, tokens: int) -> None:
    """Replace the estimate with what was used. If that cannot be written, the estimate stands."""
    with suppress(BudgetError), _changing() as ledger:
        _charge(ledger, reservation, tokens - reservation.tokens)


def pause(observer: str, seconds: float | None = None) -> None:
    with suppress(BudgetError), _changing() as ledger:
        ledger["pauses"][observer] = time.time() + min(PAUSE_SECONDS if seconds is None else seconds, PAUSE_SECONDS)


def _charge(ledger: dict[str, Any], reservation: Reservation, tokens: int) -> None:
    # Days go in order of use and not of date, so that one from a wrong clock never pushes out the real today.
    spent = ledger["days"].pop(reservation.day, {})
    spent[reservation.purpose] = max(spent.get(reservation.purpose, 0) + tokens, 0)
    ledger["days"] = dict([*ledger["days"].items(), (reservation.day, spent)][-KEPT_DAYS:])


def _pause_end(ledger: dict[str, Any], observer: str) -> float | None:
    """Return when the current pause ends. One that is too far off dates from a wrong clock, and is over."""
    ends = [end for name, end in ledger["pauses"].items() if observer in (name, "auto")]
    return max((end for end in ends if 0 < end - time.time() < PAUSE_SECONDS + 60), default=None)


def _today() -> str:
    return time.strftime("%Y-%m-%d", time.localtime(time.time()))


def _read() -> dict[str, Any]:
    ledger = folders.read_state(paths.budget())
    ledger["days"] = {
        day: spent
        for day, spent in table(ledger.get("days")).items()
        if isinstance(spent, dict) and all(isinstance(tokens, int) for tokens in spent.values())
    }
    ledger["pauses"] = {name: end for name, end in table(ledger.get("pauses")).items() if isinstance(end, int | float)}
    return ledger


@contextmanager
def _changing() -> Iterator[dict[str, Any]]:
    from filelock import FileLock

    try:
        folders.private_dir(folders.data_dir())
        with FileLock(paths.budget() + ".lock", timeout=_LOCK_SECONDS):
            ledger = _read()
            yield ledger
            folders.write_state(paths.budget(), ledger)
    except OSError as error:
        raise BudgetError(f"{paths.budget()} could not be updated: {error.strerror or 'it is locked'}") from None
