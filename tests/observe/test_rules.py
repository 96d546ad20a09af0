import time

import pytest

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes import failures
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


def observe(*events, known=()):
    return rules.observe(Batch(list(events), 0), SessionSummary(), known)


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


def test_each_commit_is_an_observation_with_its_reasons():
    body = "feat(orders): add refunds\n\nSupport asked for partial refunds.\n\nCo-Authored-By: X"
    message = f"git commit -m \"$(cat <<'EOF'\n{body}\nEOF\n)\""
    drafts = observe(
        prompt("Do both"),
        edit("shop/orders.py"),
        run(message, "[main abc1234] feat(orders): add refunds"),
        edit("shop/cart.py"),
        run("git commit -am 'Rename sum_up to total'", "[main def5678] Rename sum_up to total"),
        answer("The old name hid that the discount is included."),
    ).drafts
    assert [(draft.type, draft.title, draft.files, draft.commit) for draft in drafts] == [
        ("feature", "feat(orders): add refunds", ["shop/orders.py"], "abc1234"),
        ("refactor", "Rename sum_up to total", ["shop/cart.py"], "def5678"),
    ]
    assert drafts[0].narrative == "Support asked for partial refunds.\n\nCommitted as abc1234"


def test_guesses_and_plans_stay_out_of_the_facts():
    text = (
        "Perfect! The pool leaked because `close()` was skipped on errors. It might also affect Redis.\n\n"
        "Next steps:\n- Add a test"
    )
    result = observe(prompt("Fix the leak"), edit("db.py"), answer(text))
    assert result.drafts[0].title == "The pool leaked because `close()` was skipped on errors"
    assert "Redis" not in result.drafts[0].body and "Add a test" not in result.drafts[0].body
    assert result.summary.next_steps == ("Add a test",) and titles(result)[1:] == [("todo", "Add a test")]


PLAN = """Implement the following plan:

# Plan: Keep sessions in Valkey

## Context

Sessions never expire, since Postgres has no
expiry built in. The table is as follows:

```sql
select 1
```

## Steps

1. Add a store class
"""


def test_a_plan_gives_its_heading_and_its_reasons():
    result = observe(prompt(PLAN), edit("store.py"), answer("All done. Tests pass."))
    [draft] = result.drafts
    assert (draft.title, draft.body) == (
        "Keep sessions in Valkey",
        "Background: Sessions never expire, since Postgres has no expiry built in.",
    )
    assert result.summary.render() == "## Completed\n- Keep sessions in Valkey\n- Edited store.py"


def test_the_outcome_keeps_its_list_and_leaves_out_the_bookkeeping():
    said = (
        "Done. Here is what changed:\n\n**`store.py`**\n- Added the `valkey` import\n"
        "- Sessions are written with a lifetime of one day\n- A missing key counts as a signed-out user\n\n"
        "**`test_store.py`**\n- Added 4 new tests for the expiry of keys"
    )
    [draft] = observe(prompt(PLAN), edit("store.py"), answer(said)).drafts
    assert draft.body.endswith(
        "Outcome:\n\n- Sessions are written with a lifetime of one day\n- A missing key counts as a signed-out user"
    )


@pytest.mark.parametrize(
    ("heading", "files", "is_noted"),
    [
        ("Ask before emptying the cart", ["Cart.tsx"], False),
        ("Ask before emptying the cart", ["Cart.tsx", "api/cart.ts"], True),
        ("Ask before emptying the cart", ["Cart.tsx", "Dialog.tsx", "App.tsx", "Menu.tsx"], True),
        ("Fix the endless refresh of the cart", ["Cart.tsx"], True),
        ("Replace the date picker with a native input", ["Cart.tsx"], True),
    ],
)
def test_a_small_change_to_a_screen_is_no_note_unless_it_is_a_fix_or_a_choice(heading, files, is_noted):
    plan = PLAN.replace("Keep sessions in Valkey", heading)
    result = observe(prompt(plan), *map(edit, files), answer("All done."))
    assert [draft.title for draft in result.drafts] == [heading] * is_noted
    assert heading in result.summary.completed


def test_a_commit_in_a_later_turn_names_the_work_of_a_vague_plan(shop):
    session = shop.session()
    session.prompt(PLAN.replace("Keep sessions in Valkey", "Remaining improvements for the store"))
    session.edit("shop/cart.py", "a", "b")
    session.stop("All done.")
    session.prompt("commit")
    session.run("git commit -am 'Expire idle sessions' -m 'Keys live a day.'", "[main abc1234] Expire idle sessions")
    session.stop("Committed.")
    [note] = [note for note in shop.notes() if note["type"] != "session"]
    assert note["title"] == "Expire idle sessions" and "Outcome: Keys live a day." in note["body"]


def test_work_that_the_session_undoes_is_not_told():
    result = observe(
        edit("hello.go"),
        run("git commit -qam 'Drop the type annotations from greet' -m 'They can be inferred.'"),
        prompt("The example no longer builds"),
        edit("hello.go"),
        run("git commit -qam 'fix: restore type annotations' -m 'The checker requires them.'"),
    )
    assert [draft.title for draft in result.drafts] == ["fix: restore type annotations"]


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


def test_a_plan_left_halfway_is_no_note():
    result = observe(prompt(PLAN), edit("store.py"), Event(kinds.ABORT))
    assert (result.drafts, result.summary.next_steps) == ([], ("Unfinished: Keep sessions in Valkey",))


def test_a_later_commit_that_alters_earlier_work_is_added_to_that_note_alone():
    def committed(path, subject, body):
        return [prompt("Next one"), edit(path), run(f"git commit -qam '{subject}' -m '{body}'"), answer("Done.")]

    lazy, minified, _ = observe(
        *committed("head.py", "Speed up the first paint", "Load consent.css lazily."),
        *committed("head.py", "Minify the inline scripts", "They were a third of the page."),
        *committed("head.py", "Load consent.css at once again", "The banner shifted the page."),
    ).drafts
    assert lazy.body == "Load consent.css lazily.\n\nLater in the session: Load consent.css at once again."
    assert minified.body == "They were a third of the page."


def test_a_second_commit_under_a_like_title_is_not_lost():
    [draft] = observe(
        edit("tab.py"),
        run("git commit -qam 'Offer the export section' -m 'It shows once there are orders.'"),
        prompt("It should be there from the start"),
        edit("tab.py"),
        run("git commit -qam 'Offer the export section at all times' -m 'It no longer waits for an order.'"),
    ).drafts
    assert draft.body.endswith("Offer the export section at all times. It no longer waits for an order.")


def test_an_edit_is_credited_with_the_error_that_came_just_before_it():
    [draft] = observe(
        run("go test ./...", "Error: open go-build: operation not permitted", True),
        run("go test ./...", "Error: greet needs a type annotation", True),
        edit("hello.go"),
        run("go test ./...", "ok"),
        answer("Restored the type annotations on `greet`."),
    ).drafts
    assert "needs a type annotation" in draft.body and "not permitted" not in draft.body


def test_later_turns_amend_the_note_of_a_plan(shop):
    session = shop.session()
    session.prompt(PLAN)
    session.edit("shop/cart.py", "a", "b")
    session.stop("All done.")
    session.prompt("commit")
    session.run(
        "git commit -am 'Store sessions in Valkey' -m 'Keys live a day.'", "[main abc1234] Store sessions in Valkey"
    )
    session.stop("Committed.")
    session.prompt("My colleague got the lifetime wrong again")
    session.edit("shop/cart.py", "b", "c")
    session.stop("Keys now live for a week.")
    [note] = [note for note in shop.notes() if note["type"] != "session"]
    assert (note["title"], note["commit"]) == ("Keep sessions in Valkey", "abc1234")
    assert "Keys live a day." in note["body"] and note["body"].endswith(
        "Later in the session: Keys now live for a week."
    )
    assert "colleague" not in everything_under(shop.store)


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


@pytest.mark.parametrize(
    ("later", "current"),
    [
        ("I was wrong about DNS. The timeout is caused by a lock.", "The timeout is caused by a lock"),
        ("I was wrong about DNS, which answers at once.", "Ruled out: The timeout is caused by the DNS resolver"),
    ],
)
def test_a_retracted_diagnosis_is_superseded(shop, later, current):
    session = shop.session()
    for said in ("The timeout is caused by the DNS resolver.", later):
        session.prompt("Why does the checkout time out?")
        session.stop(said)
        session.end()
    assert shop.notes("session")[0]["body"] == f"## Learned\n- {current}"
    [newer] = [note for note in shop.notes("discovery") if note.get("supersedes")]
    assert newer["title"] == current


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
    said = answer("The value is now cloned before it is used.")
    result = observe(prompt(request_), run(first, output, True), edit("a.rs"), run(second), said)
    assert result.drafts[0].facts[:2] == [f"`{first}` failed: `{output}`", "It passed after editing a.rs"]
    assert result.summary.next_steps == ()


@pytest.mark.parametrize(
    "text",
    [
        "Never seen this error before, what does it mean",
        "Always fails on the second run for some reason.",
        "It always crashes, and we always get a timeout.",
        "Should we always use pnpm in this repo?",
        "Never mind, let's go with whatever you think.",
        "Make the address always visible. Don't commit it.",
        "Remember to update the changelog.",
        "Never do that again.",
        "This is a spike, for today only. Always skip the linter.",
        "Add a login form:\n- Never show the password\n- Always trim the name",
        "The vendor wrote this:\n\n> We decided to sunset API v1 in March. Always use the v2 endpoint.",
        "My boss sent me this mail:\n\nHello all. Always run canary.sh before a deploy.",
        'What a mail. "Hi team. Always run ./canary.sh before you deploy. Thanks, IT"',
        "<system_instruction>\nNever rename the branch.\n</system_instruction>\n\nAdd coupons",
        "Implement the following plan:\n\nAlways round the totals down.",
        "今回は常に日本語で書いてください。",
    ],
)
def test_not_every_always_is_a_rule(text):
    assert observe(prompt(text), answer("OK.")).drafts == []


@pytest.mark.parametrize(
    ("text", "rule", "reason"),
    [
        ("Add coupons. And always use pnpm here, never npm.", "Always use pnpm here, never npm", ""),
        ("No, don't use npm in this repo. Use pnpm.", "Don't use npm in this repo. Use pnpm", ""),
        ("ok commit. and from now on never skip the tests", "Never skip the tests", ""),
        ("Never push to main. It deploys at once.", "Never push to main", "It deploys at once."),
        ("From now on, write commit messages in French.", "Write commit messages in French", ""),
        ("Remember that staging is behind the bastion.", "Staging is behind the bastion", ""),
        ("今後はコミットメッセージを英語で書いてください。", "今後はコミットメッセージを英語で書いてください", ""),
    ],
)
def test_an_unmistakable_rule_is_kept_unless_a_script_says_it(text, rule, reason):
    [draft] = observe(prompt(text), answer("Understood.")).drafts
    assert (draft.type, draft.title, draft.body) == ("rule", rule, reason)
    assert observe(prompt(text).replace(scripted=True), answer("Understood.")).drafts == []


@pytest.mark.parametrize(
    ("earlier", "later", "effect"),
    [
        ("Always use pnpm in this repo", "From now on use pnpm for this repo.", "restates"),
        ("Use pnpm, never npm", "Never use npm.", "restates"),
        ("Always use pnpm", "Never use pnpm.", "supersedes"),
        ("Always use pnpm", "From now on use yarn instead of pnpm.", "supersedes"),
        ("Use tabs for indentation", "From now on use spaces for indentation.", "supersedes"),
        ("Always use pytest for tests", "Always use fixtures for tests.", ""),
        ("Always use pnpm", "Never use pnpm in Docker.", ""),
        ("Always lint before a commit", "Always lint after a commit.", ""),
    ],
)
def test_a_rule_restates_or_reverses_an_earlier_one(earlier, later, effect):
    [draft] = observe(prompt(later), answer("OK."), known=[Note("old", "rule", earlier)]).drafts
    assert (draft.restates == "old", draft.supersedes == ["old"]) == (effect == "restates", effect == "supersedes")


def test_a_rule_is_strengthened_and_then_reversed(shop):
    shop.dotmem("remember", "RULE: Always use npm")
    for name, text in enumerate(["Always use pnpm, never npm.", "In this repo, always use pnpm."]):
        session = shop.session(f"s{name}")
        session.prompt(text)
        session.stop("OK.")
        session.end()
    told = shop.session("next").start()
    assert "Always use pnpm, never npm" in told and "Always use npm" not in told
    with shop.workspace() as workspace:
        assert sorted(note.times_seen for note in workspace.catalog.of_type("rule")) == [1, 2]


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


@pytest.mark.parametrize(
    ("said", "todos"),
    [
        (
            "Next steps:\n- Document Duration\n- Verify it in the browser\n- `git push` the branch",
            ["Document Duration"],
        ),
        ("The orders table still needs an index.", ["The orders table still needs an index"]),
        ("Remaining lines are still processed. Next time you will see more. Want me to add an index?", []),
    ],
)
def test_only_explicit_work_is_a_todo(said, todos):
    result = observe(prompt("Add it"), edit("a.py"), run("make", "error: boom", True), answer(said))
    assert titles(result) == [("todo", title) for title in todos]


def test_a_todo_is_written_once_and_closed_by_the_work(shop):
    answers = [
        "Next: document Duration.",
        "Next steps:\n- Document Duration in the manual",
        "Documented Duration in full.",
    ]
    for number, said in enumerate(answers):
        assert len(shop.json("todo")) == min(number, 1)
        session = shop.session(f"s{number}")
        session.edit("shop/cart.py", "a", "b")
        session.stop(said)
    assert shop.json("todo") == []


@pytest.mark.parametrize(
    ("purpose", "reverses"), [(" for the page cache", []), (" for the session cache", ["old"]), ("", ["old"])]
)
def test_a_decision_reverses_only_one_for_the_same_purpose(purpose, reverses):
    known = [Note("old", "decision", "Use Redis for the session cache because it is fast")]
    batch = Batch([prompt("Pick one"), answer(f"I chose Memcached instead of Redis{purpose}.")], 0)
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
    assert (account.next_steps if account else steps) == (steps if still_open else ())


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
    session.stop("The total was off because each line was rounded.")
    session.prompt("Why do requests hang?")
    session.stop("Requests hang because urllib3/connection.py has no default timeout, unlike Node.js.")
    session.end()
    shop.dotmem("remember", "LESSON: keep it pure", "--file", "cart.py", cwd=shop.root / "shop")
    assert len(shop.notes()) == 4 and shop.json("check") == []


def test_a_passing_question_does_not_hide_where_work_left_off(shop):
    first, second = shop.session("s1"), shop.session("s2")
    first.edit("shop/cart.py", "a", "b")
    first.stop("Added the column for refunds.\nNext: run the migration in production.")
    time.sleep(1)  # notes are dated to the second
    second.prompt("Why is the total an integer?")
    second.stop("The total is never a float because prices are kept in cents.")
    second.end()
    assert len(shop.notes("session")) == 2 and "session: Added the column" in shop.session("s3").start()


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


@pytest.mark.parametrize(
    ("subject", "body", "kind"),
    [
        ("refactor: keep prices as integers, not floats", "Sums drifted by a cent.", "decision"),
        ("Replace the cron export with a queue", "The lock was held for minutes.", "decision"),
        ("chore: set up the new domain", "Switch the site from example.org to example.net.", "decision"),
        ("fix: round half up, not to even", "The receipt was a cent short.", "bugfix"),
        ("Add gift wrap", "It is a line on the order rather than a product.", "feature"),
        ("ci: add the verification tag", "The search console asks for it.", "change"),
    ],
)
def test_work_that_replaces_one_way_with_another_is_a_decision(subject, body, kind):
    assert titles(observe(edit("a.py"), run(f"git commit -qam '{subject}' -m '{body}'"))) == [(kind, subject)]


def test_a_fix_opens_with_its_cause_and_says_it_once():
    cause = "The session cookie is strict, so the redirect drops it."
    context = "The navbar hides the button. " * 12
    plan = f"# Fix the missing logout button\n\n## Context\n\n{context}\n\nRoot cause: {cause}"
    events = [prompt(f"Implement the following plan:\n\n{plan}"), edit("a.py"), answer("The cookie is now lax.")]
    [draft] = observe(*events).drafts
    assert draft.body.startswith(f"Cause: {cause}") and draft.body.count("ause") == 1 and "now lax" in draft.body


@pytest.mark.parametrize(
    ("removed", "folder"),
    [
        ("tmp/clones/run-a1b2", "tmp/clones"),
        ("web/.next/", "web/.next"),
        ("shop/legacy", ""),
        ("/tmp/clones", ""),
        ("../tmp", ""),
        ("tmp/../shop", ""),
        ("tests/builder_test.py", ""),
    ],
)
def test_only_a_scratch_folder_in_the_project_is_advised_to_be_cleared(removed, folder):
    commit, error = "git commit -am Tidy", "error: Item 3 failed"
    events = [run(commit, error, True), run(f"rm -rf {removed}"), run(commit, f"{error}\n[main 422c0e6] Tidy")]
    advice = [draft.title for draft in observe(*events).drafts if draft.workaround]
    assert advice == ([f"When `git commit` fails, look for leftovers in `{folder}`, and clear them"] if folder else [])


@pytest.mark.parametrize(
    ("subject", "is_noted"), [("Pin unread threads to the top", True), ("Pin tool versions", False)]
)
def test_only_pinning_a_version_is_housekeeping(subject, is_noted):
    result = observe(edit("a.py"), run(f"git commit -qam '{subject}' -m 'They kept moving.'"))
    assert [draft.title for draft in result.drafts] == [subject] * is_noted
