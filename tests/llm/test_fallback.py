import pytest

from dotmem.llm.errors import BudgetError, ModelError
from dotmem.llm.fallback import ModelOrRules

DOWN = ModelError("the service failed")


def writers_of(outcomes, choose=object):
    """Return who wrote each piece of a job in which the model's calls end so, and what was reported."""
    reported = []
    policy = ModelOrRules(choose, reported.append)

    def write(outcome):
        def by_model(_model):
            if outcome:
                raise outcome
            return "model"

        return policy.write(by_model, lambda: "rules")

    return [write(outcome) for outcome in outcomes], reported


@pytest.mark.parametrize("error", [DOWN, KeyError("a bug")])
def test_rules_write_only_the_piece_that_the_model_failed_on(error):
    assert writers_of([None, error, None]) == (["model", "rules", "model"], [error])


def test_the_model_is_given_up_after_three_failures_in_a_row():
    writers, reported = writers_of([DOWN, DOWN, None, DOWN, DOWN, None, DOWN, DOWN, DOWN, None])
    assert [at for at, writer in enumerate(writers) if writer == "model"] == [2, 5]
    assert len(reported) == 7


def test_a_spent_budget_is_reported_once():
    spent = BudgetError("the budget is spent")
    assert writers_of([spent, spent, None]) == (["rules"] * 3, [spent])


def test_having_no_model_is_no_failure_and_is_found_out_once():
    choices = []
    assert writers_of([None, None], choose=lambda: choices.append("asked")) == (["rules", "rules"], [])
    assert choices == ["asked"]
