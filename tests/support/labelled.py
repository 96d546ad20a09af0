"""Labelled sets, for judgements that are right most of the time and not always, such as what counts as a date.

A set is a file in `tests/labelled` with a `floor` and a list of `cases`. Each case has its right answer in `expect`,
and its other fields are the arguments of the function that is scored:

    floor: 0.9
    cases:
      - {query: deploys since Monday, expect: from 2025-06-16}

    labelled.check("times", lambda query: ...)
"""

import operator
from pathlib import Path

import yaml

FOLDER = Path(__file__).parent.parent / "labelled"


def load(name):
    """A set's whole file, which may hold more than its cases, such as the notes to search."""
    return yaml.safe_load((FOLDER / f"{name}.yaml").read_text(encoding="utf-8"))


def check(name, answer, credit=operator.eq):
    """Fail if the set's mean score is below its floor. `credit(answered, expected)` scores one case from 0 to 1."""
    labelled = load(name)
    scores, misses = [], []
    for case in labelled["cases"]:
        expected = case.pop("expect")
        answered = answer(**case)
        scores.append(credit(answered, expected))
        if scores[-1] < 1:
            misses.append(f"  {case}: expected {expected!r}, got {answered!r}")
    mean = sum(scores) / len(scores)
    report = "\n".join([f"{name}: {mean:.3f} on {len(scores)} cases, with a floor of {labelled['floor']}", *misses])
    print(report)  # `pytest -rP` shows it
    assert mean >= labelled["floor"], report
