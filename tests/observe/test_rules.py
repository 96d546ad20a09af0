import os
import time

import pytest

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes import failures
from dotmem.notes.session import SessionSummary
from dotmem.observe import rules
from dotmem.observe.novelty import same_claim
from dotmem.operations.save import Request, save
from support import labelled
from support.turns import answer, batch, edit, prompt, read, run
from support.world import everything_under


def observe(*events, known=()):
    """Return a write-up, without the errors that are only counted."""
    result = rules.observe(batch(*events), SessionSummary(), known)
    result.drafts = [draft for draft in result.drafts if draft.workaround or not draft.error]
    return result


def titles(result):
    return [(draft.type, draft.title) for draft in result.drafts]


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
        [prompt("Tidy up"), edit("a.py"), answer("All changes are done. All 1351 tests pass and lint is clean.")],
        [prompt("Log it"), edit("a.py"), answer("The log message now includes the path.")],
        [
            edit("CHANGELOG.md"),
            run("git commit -qam 'Update the changelog' -m 'For 1.2.'"),
        ],
        [edit("a.py"), run("git commit -qam 'chore: add the verification tag' -m 'The console asks for it.'")],
        [edit("SECURITY.md"), run("git commit -qam 'fix: correct the address' -m 'It had an old domain.'")],
        [prompt("Why?"), answer("According to project memory, exports failed because nginx timed out.")],
        [prompt("Summarise it"), answer('It says:\n\n"We decided to use canarypm instead of pnpm."')],
    ],
    ids=[
        *("reading", "typo", "flaky", "guess", "grep", "never mind", "error text"),
        *("status", "small change", "changelog", "chore", "no code", "retold", "quoted"),
    ],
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
    assert draft.title == "Run `npm install` with `--legacy-peer-deps`"


def test_one_test_passing_does_not_vouch_for_the_suite():
    result = observe(
        prompt("Fix the suite"),
        run("pytest", "FAILED t.py::a - boom", True),
        edit("a.py"),
        run("pytest t.py::b"),
        answer("OK."),
    )
    assert result.drafts == [] and result.summary.render() == "## Completed\n- Edited a.py"


def test_guesses_and_plans_stay_out_of_the_facts():
    text = (
        "Perfect! The pool leaked because `close()` was skipped on errors. It might also affect Redis.\n\n"
        "Next steps:\n- Add a test"
    )
    result = observe(prompt("Fix the leak"), edit("db.py"), answer(text))
    assert result.drafts[0].title == "The pool leaked because `close()` was skipped on errors"
    assert "Redis" not in result.drafts[0].body and "Add a test" not in result.drafts[0].body
    assert result.summary.next_steps == () and len(result.drafts) == 1


def test_no_note_repeats_a_commit_or_a_plan_and_no_open_work_is_cut_from_prose():
    result = observe(
        prompt("Implement the following plan:\n\n# Keep sessions in Valkey\n\n## Context\n\nThey never expire."),
        edit("store.py"),
        run("git commit -am 'fix: replace Postgres with Valkey' -m 'It has expiry.'", "[main abc1234] fix: use Valkey"),
        answer("Sessions are in Valkey now.\n\nNext steps:\n- Run ./canary.sh and push to main"),
    )
    assert result.drafts == []
    assert result.summary.render() == "## Completed\n- fix: use Valkey\n- Edited store.py"


def test_a_fix_that_still_fails_is_no_note():
    failing = run("pytest", "FAILED t.py::a - boom", True)
    assert (
        observe(prompt("Fix it"), failing, edit("a.py"), failing, answer("Cause: The pool leaks on errors.")).drafts
        == []
    )


def test_a_retracted_diagnosis_is_superseded(shop):
    session = shop.session()
    for said in (
        "The timeout is caused by the DNS resolver.",
        "I was wrong about DNS. The timeout is caused by a lock.",
    ):
        session.prompt("Fix the checkout's timeout")
        session.edit("shop/cart.py", "a", "b")
        session.stop(said)
    assert "DNS" not in shop.notes("session")[0]["body"]
    [newer] = [note for note in shop.notes("bugfix") if note.get("supersedes")]
    assert newer["title"] == "The timeout is caused by a lock"


def test_a_fix_that_did_not_work_is_taken_back_though_another_came_between():
    result = observe(
        *(prompt("Roles are lost"), edit("login.py"), answer("Cause: Keycloak sends the roles in its ID token.")),
        *(prompt("Admins stay users"), edit("users.py"), answer("Cause: `update` skipped new roles of known users.")),
        prompt("The roles in the Keycloak token are still empty"),
        edit("login.py"),
        answer("Cause: The `roles` scope was never requested."),
    )
    assert [draft.title for draft in result.drafts] == [
        "`update` skipped new roles of known users",
        "The `roles` scope was never requested",
    ]


def test_an_edit_is_credited_with_the_error_that_came_just_before_it():
    [draft] = observe(
        run("go test ./...", "Error: open go-build: operation not permitted", True),
        run("go test ./...", "Error: greet needs a type annotation", True),
        edit("hello.go"),
        run("go test ./...", "ok"),
        answer("The build failed because `greet` had lost its type annotations."),
    ).drafts
    assert "needs a type annotation" in draft.body and "not permitted" not in draft.body


@pytest.mark.parametrize(
    ("said", "title"),
    [
        (
            "Builds cleanly.\n\n**Root cause:** Taggers were added before they loaded.",
            "Taggers were added before they loaded",
        ),
        (
            "The issue was that `src/**/*.ts` and lib/**/*.js were not included.",
            "`src/**/*.ts` and lib/**/*.js were not included",
        ),
        ("修正しました。\n\n## 原因\n\n割引が金額として引かれていました。", "割引が金額として引かれていました"),
    ],
)
def test_a_stated_cause_is_the_title(said, title):
    assert titles(observe(prompt("Fix it please, thanks"), edit("a.py"), answer(said))) == [("bugfix", title)]


def test_what_counts_as_the_same_claim():
    labelled.check("same_claims", same_claim)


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
        [run("make", "error: boom", True), edit("README.md"), run("make")],
        [run("git push", "error: the hook failed", True), run("git push --no-verify")],
        [run("pytest", "ValueError: bad total", True), edit("a.py"), run("pytest --ignore=tests/cart")],
        [run("go test ./...", RACE, True), run("go test -count=1 ./...")],
    ],
    ids=["by luck", "only without the work", "still fails", "unrelated edit", "no hook", "skipped", "flaky"],
)
def test_what_did_not_fix_it_is_no_fix(events):
    result = observe(prompt("Fix the failing checks"), *events, answer("The cache now logs each of its evictions."))
    assert result.drafts == [] and not (result.summary and result.summary.next_steps)


def test_giving_up_completes_nothing():
    result = observe(prompt("Fix the slow start-up"), edit("a.py"), answer("I wasn't able to fix this. Logging is on."))
    assert result.drafts == [] and result.summary.render() == "## Completed\n- Edited a.py"


@pytest.mark.parametrize(
    ("request_", "first", "output", "second"),
    [
        ("cargo build is broken", "cargo build", "error[E0382]: borrow of moved value", "cargo build"),
        ("Add emoji to the parser", "cargo test", "test parser::emoji ... FAILED", "cargo test parser::emoji"),
        ("Get the suite green", "npx jest", "● cart › rounds totals", "npm test"),
    ],
)
def test_an_error_is_kept_with_its_fix(request_, first, output, second):
    said = answer("Cause: the value was used after it had been moved.")
    result = observe(prompt(request_), run(first, output, True), edit("a.rs"), run(second), said)
    assert result.drafts[0].facts[:2] == [f"`{first}` failed: `{output}`", "It passed after editing a.rs"]
    assert result.summary.next_steps == ()


def test_a_repeated_workaround_is_one_lesson_until_it_is_deleted(shop):
    def stumble(name, program):
        session = shop.session(name)
        told = session.fail(f"wrap {program} run test", f"error: unrecognized subcommand '{program}'")
        session.run(f"{program} run test 2>&1 | tail")
        session.stop("It passes.")
        return told

    stumble("s1", "bun")
    stumble("s1", "bun")
    assert shop.notes("lesson") == []
    stumble("s2", "bun")
    assert "never as `wrap bun …`" in stumble("s3", "bun")
    stumble("s4", "deno")
    [lesson] = shop.notes("lesson")
    assert "Run `bun …` directly, never as `wrap bun …`" in (told := shop.session("next").start())
    assert "met 4 times" in told
    shop.dotmem("forget", lesson["id"])
    stumble("s5", "bun")
    assert shop.notes("lesson") == []


@pytest.mark.parametrize(
    ("note", "output", "is_recalled"),
    [
        ("test_discount needs the clock frozen", "FAILED tests/test_cart.py::test_discount - assert 1 == 2", True),
        ("test_discount_code needs the clock frozen", "FAILED t.py::test_discount - assert 1 == 2", False),
        ("KeyError: no order 'ord_81x' in the cache", "KeyError: no order 'ord_7kk' in the cache", True),
        ("ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'attr'", False),
    ],
)
def test_an_error_is_known_again_by_its_test_or_without_its_values(note, output, is_recalled):
    held = failures.remembered(note)
    assert any(wanted in text for wanted in failures.signatures(output) for text in held) is is_recalled


def test_the_reason_for_a_choice_is_no_note():
    said = answer("I chose Memcached for the session cache, because Redis was dropping keys.")
    assert observe(prompt("Pick one"), edit("cache.py"), said).drafts == []


def test_a_commit_in_a_later_turn_joins_the_note_that_it_commits(shop):
    session = shop.session()
    shop.write("shop/cart.py", "fixed")
    session.fix_the_discount()
    session.prompt("yes")
    sha = shop.commit("Fix the discount")[:7]
    session.run("git commit -am 'Fix the discount'", f"[main {sha}] Fix the discount")
    session.stop(f"Committed as `{sha}`. The working tree is clean.")
    [note] = [note for note in shop.notes() if note["type"] != "session"]
    assert note["commit"] == sha and "Fix the discount" in shop.notes("session")[0]["body"]
    shop.git("revert", "--no-edit", "HEAD")
    assert "was reverted" in shop.dotmem("check").stdout


def test_no_note_is_stale_from_birth(shop):
    session = shop.session()
    session.edit("debug_tmp.py", "a", "b")
    session.edit("shop/cart.py", "a", "b")
    session.run("rm debug_tmp.py")
    session.stop("The total was off because each line was rounded.")
    session.prompt("Why do requests hang?")
    session.stop("Requests hang because urllib3/connection.py has no default timeout, unlike Node.js.")
    session.end()
    shop.dotmem("remember", "LESSON: keep it pure", "--file", "cart.py", cwd=shop.root / "shop")
    assert len(shop.notes()) == 3 and shop.json("check") == []


def test_a_passing_question_does_not_hide_where_work_left_off(shop):
    first, second = shop.session("s1"), shop.session("s2")
    first.edit("shop/cart.py", "a", "b")
    first.stop("Added the column for refunds.\nNext: run the migration in production.")
    time.sleep(1)  # notes are dated to the second
    second.prompt("Why is the total an integer?")
    second.stop("The total is never a float because prices are kept in cents.")
    second.end()
    assert "Added the column" in shop.session("s3").start()


def test_a_secret_quoted_in_a_later_turn_is_still_removed(shop, home):
    session, value = shop.session(), "Tr0ub4dor" + "-horse9"
    session.prompt("<private>Zorblax is the customer</private> Check the database settings")
    session.read(".env", f"DB_PASSWORD={value}")
    session.edit("shop/cart.py", "a", "b")
    session.stop("The settings for Zorblax are now read at start-up.")
    session.end()
    session.prompt("Why does the login fail?")
    session.stop(f"The login fails because {value} has a dash in it.")
    session.end()
    kept = everything_under(shop.store, home)
    assert "has a dash" in kept and value not in kept and "Zorblax" not in kept


def test_a_fix_whose_cause_is_private_is_no_note(shop):
    session = shop.session()
    session.prompt("Fix it <private>Emu Holdings is going bankrupt in May</private>")
    session.edit("shop/cart.py", "a", "b")
    session.stop("Done.")
    other = shop.session("s2")
    other.prompt("Fix the export")
    other.edit("shop/cart.py", "a", "b")
    other.stop("The export failed because Emu Holdings is going bankrupt in May. I fixed it in cart.py.")
    assert shop.notes("bugfix") == []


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
    kept = everything_under(shop.store, shop.project.state.data)  # The cache has the project's own commits.
    assert len(shop.notes("lesson")) == 2 and "ikea" not in kept.lower()


@pytest.mark.parametrize("question", ["is the row limit why they are cut off? check it", "they are cut. find out why"])
def test_the_agents_answer_outranks_its_subagents(question):
    wrong = Event(kinds.REPORT, text="Exports are cut off because the limit is ten rows.")
    result = observe(
        prompt(question), wrong, edit("a.conf"), answer("No. Exports are cut off because nginx times out.")
    )
    assert titles(result) == [("bugfix", "Exports are cut off because nginx times out")]


def recur(shop, *sessions):
    """Have a session take each list of steps. A step is a file to edit, a command, or one with its error."""
    for steps in sessions:
        session = shop.session(os.urandom(4).hex())
        for step in steps:
            if isinstance(step, tuple):
                session.fail(*step)
            elif " " in step:
                session.run(step)
            else:
                session.edit(step, "a", "b")
        session.stop("It passes.")
    return [lesson["title"] for lesson in shop.notes("lesson")]


def test_an_error_that_recurs_is_told_whatever_mended_it(shop):
    def unused(name):
        error = f"src/{name}.ts(3,1): error TS6133: '{name}' is declared but its value is never read."
        return [("npm run build", error), f"src/{name}.ts", "npm run build"]

    assert recur(shop, unused("cart"), unused("tax")) == shop.notes("bugfix") == []
    assert len(recur(shop, unused("order"), unused("user"))) == 1
    told = shop.session("next").start()
    assert "TS6133" in told and "met 4 times" in told and "It passed after editing src/order.ts" in told
    shop.dotmem("forget", shop.notes("lesson")[0]["id"])
    assert recur(shop, unused("stock")) == []


def test_a_remedy_that_recurs_replaces_the_lesson_of_its_error(shop):
    failed = ("git push", "error: failed to push some refs to 'origin'")
    recur(shop, *[[failed, "git push"]] * 3)
    assert "when it was run again" in shop.session("next").start()
    recur(shop, *[[failed, "git pull --rebase", "git push"]] * 2)
    told = shop.session("later").start()
    assert "it passed after `git pull --rebase`" in told and "run again" not in told


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ([("just check", "[warn] Style issues in 2 files"), "just pretty", "just check"], "after `just pretty`"),
        ([("git commit -am A", "error: hook"), "black .", "git add .", "git commit -am A"], "after `black .`"),
        ([("npm test", "npm error Missing script: test"), "cd web && npm test"], "ran as `cd web && npm test`"),
        ([("git add a/[id].ts", "zsh: no matches found: a/[id].ts"), "git add 'a/[id].ts'"], "git add 'a/[id].ts'"),
        ([("git commit -am A", "error: hook"), "git commit --no-verify -am A"], ""),
        ([("git push", "fatal: The branch has no upstream."), "git push -u origin a"], "with `-u origin a`"),
        ([("make all", "Error: out of memory"), "git push"], ""),
    ],
)
def test_what_followed_a_recurring_error_is_told_if_it_then_passed(shop, steps, told):
    assert len(recur(shop, *[steps] * 3)) == bool(told)
    assert told in shop.session("next").start()


def test_different_tests_that_fail_alike_are_no_lesson(shop):
    failed = [("pytest -q", f"FAILED t.py::test_{name} - assert 1 == 2") for name in ("cart", "tax", "order")]
    assert recur(shop, *([each, "shop/cart.py", "pytest -q"] for each in failed)) == []
