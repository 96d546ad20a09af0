"""The keyword formula, for single numbers and for arrays alike."""

from math import log
from typing import Any, TypeVar

K1 = 1.2
B = 0.75

Numbers = TypeVar("Numbers", bound=Any)


def rarity(having: int, notes: int) -> float:
    return log(1 + (notes - having + 0.5) / (having + 0.5))


def strength(frequency: Numbers, relative_length: Any) -> Numbers:
    """About 1 for one mention in a note of average length. Each further mention adds less."""
    result: Numbers = frequency * (K1 + 1) / (frequency + K1 * (1 - B + B * relative_length))
    return result
