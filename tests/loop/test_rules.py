import pytest

from dotmem.capture import event as kinds
from dotmem.capture.event import Event
from dotmem.notes.session import Account
from dotmem.observe import rules
from dotmem.observe.batch import Batch
from dotmem.observe.novelty import same_claim


def prompt(text):
    return Event(kinds.PROMPT, text=text)


def answer(text):
    return Event(kinds.ANSWER, text=text)


def run(command, output="", failed=False):
    return Event(kinds.TOOL, action=kinds.RUN, text=command, output=output, failed=failed)


def edit(path, text="-a\n+b"):
    return Event(kinds.TOOL, action=kinds.EDIT, paths=[path], text=text)


def read(path):
    return Event(kinds.TOOL, action=kinds.READ, paths=[path])


def observe(*events):
    return rules.observe(Batch(list(events), 0), Account())


@pytest.mark.parametrize(
    "events",
    [
        [prompt("Look around"), *map(read, ["a.py", "b.py", "c.py", "d.py"]), answer("Done.")],
        [prompt("Fix the typo"), edit("README.md"), answer("Done.")],
        [prompt("Run it"), run("pytest", "Error: timed out", True), run("pytest", "ok"), answer("All tests pass now.")],
        [prompt("Why is it slow?"), read("a.py"), answer("It is probably the cache, because it might be cold.")],
        [prompt("Find it"), run("grep x a.py", "", True), edit("a.py"), run("grep x a.py", "x"), answer("OK.")],
        [prompt("Never mind, carry on with the rest of it"), answer("OK.")],
        [prompt("Why does it fail?"), answer("API Error: 529 overloaded, so the request was dropped.")],
    ],
    ids=["reading", "typo", "flaky", "guess", "grep", "never mind", "error text"],
)
def test_work_that_taught_nothing_yields_no_observation(events):
    assert observe(*events).drafts == []


def test_a_command_that_fixed_the_set_up_is_kept():
    error = "Traceback (most recent call last):\n  File \"x.py\", line 1\nModuleNotFoundError: No module named 'yaml'"
    [draft] = observe(run("python -m pytest -x", error, True), run("pip install pyyaml"), run("pytest | tail")).drafts
    assert draft.facts == [
        "`python -m pytest -x` failed: `ModuleNotFoundError: No module named 'yaml'`",
        "It passed after running `pip install pyyaml`",
    ]


def test_a_flag_that_fixed_a_command_is_kept():
    [draft] = observe(
        run("npm install", "npm error ERESOLVE could not resolve", True), run("npm install --legacy-peer-deps")
    ).drafts
    assert draft.title == "`npm install` works as `npm install --legacy-peer-deps`"


def test_one_test_passing_does_not_vouch_for_the_suite():
    result = observe(
        prompt("Fix the suite"),
        run("pytest", "FAILED t.py::a - boom", True),
        edit("a.py"),
        run("pytest t.py::b"),
        answer("OK."),
    )
    assert result.drafts == []
    assert result.account.next_steps == ("`pytest` failed: `FAILED t.py::a - boom`",)


def test_each_commit_is_an_observation_with_its_reasons():
    body = "feat(orders): add refunds\n\nSupport asked for partial refunds.\n\nCo-Authored-By: X"
    message = f"git commit -m \"$(cat <<'EOF'\n{body}\nEOF\n)\""
    drafts = observe(
        prompt("Do both"),
        edit("shop/orders.py"),
        run(message, "[main abc1234] feat(orders): add refunds"),
        edit("shop/cart.py"),
        run("git commit -am 'Rename sum_up to total'", "[main def5678] Rename sum_up to total"),
    ).drafts
    assert [(draft.type, draft.title, draft.files, draft.commit) for draft in drafts] == [
        ("feature", "feat(orders): add refunds", ["shop/orders.py"], "abc1234"),
        ("refactor", "Rename sum_up to total", ["shop/cart.py"], "def5678"),
    ]
    assert drafts[0].narrative == "Support asked for partial refunds."


def test_guesses_and_plans_stay_out_of_the_facts():
    text = (
        "Perfect! The pool leaked because `close()` was skipped on errors. It might also affect Redis.\n\n"
        "Next steps:\n- Add a test"
    )
    result = observe(prompt("Fix the leak"), edit("db.py"), answer(text))
    assert result.drafts[0].title == "The pool leaked because `close()` was skipped on errors"
    assert "Redis" not in result.drafts[0].body and "Add a test" not in result.drafts[0].body
    assert result.account.next_steps == ("Add a test",)


def test_a_rule_that_the_user_states_is_a_decision():
    [draft] = observe(prompt("Always use pnpm here, never npm."), answer("Understood.")).drafts
    assert (draft.type, draft.title) == ("decision", "Always use pnpm here, never npm")


def test_notes_are_in_the_users_words_and_language():
    [draft] = observe(
        prompt("修复折扣的计算"), edit("shop/cart.py"), answer("折扣被当作金额减去了。现在按百分比计算总价。")
    ).drafts
    assert (draft.title, draft.narrative) == ("折扣被当作金额减去了", "现在按百分比计算总价。")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Close pool connections in a finally block", "close the pool connection in finally blocks", True),
        ("Use Redis instead of Postgres", "Use Postgres instead of Redis", False),
        ("The request timeout for uploads is 30 seconds", "The request timeout for uploads is 60 seconds", False),
        ("Do not run migrations before the nightly tests", "Do run migrations before the nightly tests", False),
        (
            "Run the database migrations before the nightly tests",
            "Run the database migrations after the nightly tests",
            False,
        ),
        ("The orders endpoint needs a session token", "The refunds endpoint needs a session token", False),
    ],
)
def test_what_counts_as_the_same_claim(one, other, same):
    assert same_claim(one, other) is same
