"""The keyword formula, for single numbers and for arrays alike."""

from math import log
from typing import Any, TypeVar

K1 = 2.0
B = 0.95
IMAGINED_NOTES = 50

Numbers = TypeVar("Numbers", bound=Any)


def rarity(having: int, notes: int) -> float:
    return log(1 + (notes - having + 0.5) / (having + 0.5))


def importance(having: int, notes: int) -> float:
    """Rarity, for judging how much of a query a note answers.

    A small store says little about which words are common, so it is padded with notes about other things.
    """
    return rarity(max(having, 1), notes + IMAGINED_NOTES)


def strength(frequency: Numbers, relative_length: Any) -> Numbers:
    """About 1 for one mention in a note of average length. Each further mention adds less."""
    result: Numbers = frequency * (K1 + 1) / (frequency + K1 * (1 - B + B * relative_length))
    return result
