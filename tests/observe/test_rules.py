import time

import pytest

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes.note import Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import rules
from dotmem.observe.batch import Batch
from dotmem.observe.novelty import same_claim
from dotmem.operations.save import Request, save
from support.world import everything_under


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
    return rules.observe(Batch(list(events), 0), SessionSummary())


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
    assert result.summary.next_steps == ("`pytest` failed: `FAILED t.py::a - boom`",)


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
    assert result.summary.next_steps == ("Add a test",)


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
        ("Use pnpm, never npm", "Never use npm, use pnpm", True),
        ("Use pnpm, never npm", "Never use pnpm, use npm", False),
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


RACE = "--- FAIL: TestCache (0.01s)"


@pytest.mark.parametrize(
    "events",
    [
        [
            run("go test ./...", RACE, True),
            edit("c.go"),
            run("go test ./..."),
            run("go test -count=9 ./...", RACE, True),
        ],
        [run("npm run lint", "error: no-undef", True), run("git stash"), run("npm run lint"), run("git stash pop")],
        [run("make", "error: boom", True), edit("a.c"), run("make", "error: boom", True)],
    ],
    ids=["passed by luck", "passed only without the work", "still fails"],
)
def test_what_did_not_fix_it_is_no_fix(events):
    result = observe(prompt("Fix the failing checks"), *events, answer("The cache now logs each of its evictions."))
    assert result.drafts == [] and "` failed: " in result.summary.next_steps[0]


def test_giving_up_leaves_the_request_open():
    result = observe(prompt("Fix the slow start-up"), edit("a.py"), answer("I wasn't able to fix this. Logging is on."))
    assert (result.drafts, result.summary.next_steps) == ([], ("Unfinished: Fix the slow start-up",))


@pytest.mark.parametrize(
    ("request_", "first", "output", "second"),
    [
        ("cargo build is broken", "cargo build", "error[E0382]: borrow of moved value", "cargo build"),
        ("Add emoji to the parser", "cargo test", "test parser::emoji ... FAILED", "cargo test parser::emoji"),
        ("Get the suite green", "npx jest", "● cart › rounds totals", "npm test"),
    ],
)
def test_an_error_is_kept_with_its_fix(request_, first, output, second):
    said = answer("The value is now cloned before it is used.")
    result = observe(prompt(request_), run(first, output, True), edit("a.rs"), run(second), said)
    assert result.drafts[0].facts[:2] == [f"`{first}` failed: `{output}`", "It passed after editing a.rs"]
    assert result.summary.next_steps == ()


@pytest.mark.parametrize(
    "text",
    [
        "Never seen this error before, what does it mean",
        "Always fails on the second run for some reason.",
        "We haven't decided on GraphQL. If we went with GraphQL we would need a gateway.",
        "Let's go with option 2 from your list.",
        "Never mind, let's go with whatever you think.",
        "The vendor wrote this:\n\n> We decided to sunset API v1 in March. Always use the v2 endpoint.",
    ],
)
def test_not_every_always_is_a_decision(text):
    assert observe(prompt(text), answer("OK.")).drafts == []


def test_two_decisions_in_one_prompt_are_two_notes():
    text = "Let's use Postgres because writes overlap. And always use pnpm in this repo, never npm."
    assert [(draft.title, draft.narrative) for draft in observe(prompt(text), answer("OK.")).drafts] == [
        ("Use Postgres because writes overlap", ""),
        ("Always use pnpm in this repo, never npm", ""),
    ]


@pytest.mark.parametrize(
    ("purpose", "reverses"), [(" for the page cache", []), (" for the session cache", ["old"]), ("", ["old"])]
)
def test_a_decision_reverses_only_one_for_the_same_purpose(purpose, reverses):
    known = [Note("old", "decision", "Use Redis for the session cache because it is fast")]
    batch = Batch([prompt(f"Let's use Memcached instead of Redis{purpose}."), answer("OK.")], 0)
    assert rules.observe(batch, SessionSummary(), known).drafts[0].supersedes == reverses


@pytest.mark.parametrize(
    ("turn", "still_open"),
    [
        ([prompt("commit it"), run("git commit -am Add", "[main abc1234] Add")], True),
        ([prompt("Rename the cart module"), edit("cart.py")], True),
        ([prompt("Now run that migration in production"), run("alembic upgrade head")], False),
        ([prompt("yes, go ahead"), run("alembic upgrade head")], False),
    ],
)
def test_next_steps_stay_until_they_are_taken_up(turn, still_open):
    steps = ("Run the 0042 migration in production",)
    account = rules.observe(Batch([*turn, answer("Done.")], 0), SessionSummary(next_steps=steps)).summary
    assert account.next_steps == (steps if still_open else ())


def test_a_commit_in_a_later_turn_joins_the_note_that_it_commits(shop):
    session = shop.session()
    shop.write("shop/cart.py", "fixed")
    session.fix_the_discount()
    session.prompt("yes")
    sha = shop.commit("Fix the discount")[:7]
    session.run("git commit -am 'Fix the discount'", f"[main {sha}] Fix the discount")
    session.stop(f"Committed as `{sha}`. The working tree is clean.")
    [note] = [note for note in shop.notes() if note["type"] != "session"]
    assert note["commit"] == sha and "Committed: Fix the discount" in shop.notes("session")[0]["body"]
    shop.git("revert", "--no-edit", "HEAD")
    assert "was reverted" in shop.dotmem("check").stdout


def test_no_note_is_stale_from_birth(shop):
    session = shop.session()
    session.edit("debug_tmp.py", "a", "b")
    session.edit("shop/cart.py", "a", "b")
    session.run("rm debug_tmp.py")
    session.stop("The cart now rounds once, at the end.")
    session.prompt("Why do requests hang?")
    session.stop("They hang because urllib3/connection.py has no default timeout, unlike Node.js.")
    session.end()
    shop.dotmem("remember", "LESSON: keep it pure", "--file", "cart.py", cwd=shop.root / "shop")
    assert len(shop.notes()) == 4 and shop.json("check") == []


def test_a_passing_question_does_not_hide_where_work_left_off(shop):
    first, second = shop.session("s1"), shop.session("s2")
    first.edit("shop/cart.py", "a", "b")
    first.stop("Added the column for refunds.\nNext: run the migration in production.")
    time.sleep(1)  # notes are dated to the second
    second.prompt("Why is the total an integer?")
    second.stop("It is an integer because prices are kept in cents.")
    second.end()
    assert len(shop.notes("session")) == 2 and "next: run the migration" in shop.session("s3").start()


def test_a_secret_quoted_in_a_later_turn_is_still_removed(shop, home):
    session, value = shop.session(), "Tr0ub4dor" + "-horse9"
    session.prompt("<private>Zorblax is the customer</private> Check the database settings")
    session.read(".env", f"DB_PASSWORD={value}")
    session.edit("shop/cart.py", "a", "b")
    session.stop("The settings for Zorblax are now read at start-up.")
    session.end()
    session.prompt("Why does the login fail?")
    session.stop(f"It fails because {value} has a dash in it.")
    session.end()
    kept = everything_under(shop.store, home)
    assert "has a dash" in kept and value not in kept and "Zorblax" not in kept


def test_reflection_and_the_agents_saves_repeat_nothing_private(shop, home):
    session = shop.session()
    session.prompt("Wire up the client <private>for IKEA</private>")
    shop.write("client.py", "pass")
    shop.commit("Add the IKEA client")
    shop.git("revert", "--no-edit", "HEAD")
    session.run("git revert HEAD", f"[main {shop.git('rev-parse', '--short', 'HEAD')}] Revert")
    session.stop("Done.")
    with shop.workspace() as workspace:
        save(workspace, Request("LESSON: IKEA needs its own timeout"))
    assert len(shop.notes("lesson")) == 2 and "ikea" not in everything_under(shop.store, home).lower()


def test_commits_in_a_later_turn_each_find_their_own_work():
    drafts = observe(
        prompt("Speed up the orders page"),
        edit("orders.py"),
        answer("The orders page now loads its items in one query."),
        prompt("Fix the tax rounding"),
        edit("tax.py"),
        answer("Tax was rounded down instead of half up."),
        prompt("commit these as two commits"),
        run("git commit -m 'perf: one query for orders' orders.py", "[main aaaaaaa] perf: one query for orders"),
        run("git commit -am 'fix: round tax half up'", "[main bbbbbbb] fix: round tax half up"),
        answer("Created two commits:\n1. `perf: one query for orders`\n2. `fix: round tax half up`"),
    ).drafts
    assert [(draft.files, draft.commit) for draft in drafts] == [(["orders.py"], "aaaaaaa"), (["tax.py"], "bbbbbbb")]


@pytest.mark.parametrize("question", ["is the row limit why they are cut off? check it", "they are cut. find out why"])
def test_the_agents_answer_outranks_its_subagents(question):
    wrong = Event(kinds.REPORT, text="Exports are cut off because the limit is ten rows.")
    result = observe(prompt(question), wrong, answer("No. Exports are cut off because nginx times out."))
    assert result.summary.learned == ("Exports are cut off because nginx times out",)


def test_an_edit_that_was_taken_back_is_not_completed_work():
    undo = [prompt("revert that"), run("git checkout mail.py"), answer("The mailer is as it was before the change.")]
    result = observe(prompt("Rework the mailer"), edit("mail.py"), *undo)
    assert result.drafts == [] and not (result.summary and result.summary.completed)
