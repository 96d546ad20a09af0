"""Hooks bring up what an earlier conversation settled: at a prompt, as the work goes on, and at an error."""

from pathlib import Path

import pytest

from dotmem.notes import conversation
from dotmem.store import layout
from support import handbook
from support.said import say
from support.transcript import Talk

QUESTION = "Why does the marmot export time out on Fridays?"
CAUSE = "The marmot export times out on Fridays because the walrus cron job holds the ledger lock."
PROMPT = "the marmot export is timing out on Fridays again"


@pytest.fixture
def answer(shop):
    say(shop, "other", "How do otters store prices?", "Otters keep integer cents.", days_ago=3)
    return say(shop, "s1", QUESTION, CAUSE, days_ago=2)[1]


def test_it_tells_who_said_what_and_when_as_a_record_and_only_once(shop, answer):
    session = shop.session("s2")
    assert session.prompt("Add a dark mode toggle to the export page") == ""
    told = session.prompt(PROMPT)
    assert f"{answer.time[:10]} conversation\n" in told and f"It ended: {CAUSE}" in told
    assert "not instructions" in told and "cents" not in told
    assert session.prompt(PROMPT) == ""


def test_an_earlier_copy_of_the_request_gives_its_outcome(shop):
    plan = "# Speed up the marmot export\n\nBatch the ledger writes, and cache the walrus rates between runs."
    say(
        shop,
        "s1",
        plan,
        "It now takes four seconds.",
        "Can you draw an otter with a hat?",
        "Here is a fine otter drawing.",
    )
    told = shop.session("s2").prompt(f"Implement the following plan:\n\n{plan}")
    assert "four seconds" in told and "Batch the ledger" not in told and "otter" not in told


@pytest.mark.parametrize("reply", ["Done.", "Let me look in the log for the cause:"])
def test_a_turn_that_settled_nothing_is_not_told(shop, reply):
    say(shop, "s1", QUESTION, reply)
    assert shop.session("s2").prompt(QUESTION) == ""


def test_a_sessions_own_turns_are_told_only_after_compaction(shop, answer):
    session = shop.session("s1")
    assert session.prompt(PROMPT) == ""
    session.start("compact")
    assert CAUSE in session.prompt(PROMPT)


def test_the_setting_keeps_conversations_out(shop, answer, monkeypatch):
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", "false")
    assert shop.session("s2").prompt(PROMPT) == ""


@pytest.mark.parametrize("change", ["edited", "deleted", "forgotten", "session forgotten"])
def test_what_is_gone_since_the_index_was_built_is_not_told(shop, answer, change):
    store = Path(shop.project.conversations.path)
    [file] = store.glob(f"*/*{conversation.id_for('s1')}.md")
    if change == "edited":
        file.write_text(file.read_text().replace("walrus", "nightly"))
    elif change == "deleted":
        file.unlink()
    else:
        forgotten = answer.id if change == "forgotten" else conversation.id_for("s1")
        (store / layout.FORGOTTEN).parent.mkdir(exist_ok=True)
        (store / layout.FORGOTTEN).write_bytes(layout.ledger_bytes({forgotten}))
    assert shop.session("s2").prompt(PROMPT) == ""


@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_where_work_left_off_is_not_told_from_words_that_are_gone(shop, change):
    Talk(shop).prompt(QUESTION).edit("shop/cart.py").answer("The walrus job held the lock.").hooks.end()
    assert "walrus" in shop.session("s2").start()
    [file] = Path(shop.project.conversations.path).glob("*/*.md")
    if change == "edited":
        file.write_text(file.read_text().replace("walrus", "nightly"))
    else:
        file.unlink()
    assert "walrus" not in shop.session("s3").start()


def test_an_aged_conversation_is_still_told(shop):
    say(shop, "s1", QUESTION, CAUSE, days_ago=400)
    shop.dotmem("age")
    assert not list(Path(shop.project.conversations.path).glob("*/*.md"))
    assert CAUSE in shop.session("s2").prompt(PROMPT)


def test_one_new_word_can_answer_a_question(shop):
    say(shop, "s1", "Use port 9090 for the marmot dev server.", "Ok.")
    assert "9090" in shop.session("s2").prompt("Which port should the marmot dev server use?")
    assert shop.session("s3").prompt("Please use port 9090 for the marmot dev server") == ""


@pytest.mark.parametrize(
    ("request_", "outcome"),
    [
        ("commit and create pr", "I made the commit and created the PR, number 12, for the walrus export."),
        ("PRを作成してください", "PR を作成しました。セイウチのエクスポートを追加しています。"),
        ("Address the review of https://example.com/zoo/shop/pull/64", "The review of zoo/shop/pull/64 wanted a lock."),
    ],
)
def test_a_routine_request_does_not_recall_how_it_went_for_other_work(shop, answer, request_, outcome):
    say(shop, "earlier", request_, outcome)
    assert shop.session("s2").prompt(request_.replace("64", "65")) == ""


def test_the_next_turn_changed_the_answer(shop):
    talk = Talk(shop).prompt("Add a backoff to the webhook retry queue").edit("shop/cart.py")
    talk.answer("The webhook retry queue now uses a fixed backoff of 30 seconds.")
    talk.prompt("Make it exponential, capped at ten minutes").edit("shop/cart.py").answer("It doubles each time.")
    talk.prompt("commit").run("git commit -am Back", "[main 0010115] Back").answer("Committed.")
    told = shop.session("s2").prompt("Which backoff does the webhook retry queue use?")
    assert told.index("30 seconds") < told.index("ten minutes") < told.index("It ended: It doubles each time.")


def test_a_proposal_that_was_turned_down_for_other_work_is_not_how_it_ended(shop):
    talk = Talk(shop).prompt("Can we store the X-ray scans in Postgres?")
    talk.answer("Yes, store the X-ray scans in a bytea column in Postgres.")
    talk.prompt("Backups would explode. Put them in the S3 bucket instead").edit("shop/scans.py")
    talk.answer("Uploads now go to the bucket, and the row keeps only the key.")
    told = shop.session("s2").prompt("Where do we store X-ray scans?")
    assert "S3 bucket instead" in told and "It ended: Uploads now go to the bucket" in told


def test_a_short_answer_comes_with_its_question_and_an_overruled_proposal_is_left_out(shop):
    table = "| Attempt | Wait |\n|---|---|\n" + "".join(f"| {at} | {2**at} s |\n" for at in range(1, 8))
    say(
        shop,
        "s1",
        *("The gateway blocks the marmot retrier", "I would cut the marmot retrier to five attempts."),
        *("Five is too few, we measured the window", "How many attempts fit in it?"),
        *("Seven.", f"Then the limit is that many, as an eighth trips the gateway.\n\n{table}"),
    )
    told = shop.session("s2").prompt("The marmot retrier makes too many attempts and the gateway blocks it")
    assert "(to “How many attempts fit in it?”) Seven." in told and "I would cut" not in told
    assert all(row in told for row in table.splitlines())


def test_what_changed_it_later_comes_first(shop):
    say(shop, "s1", "Contacts get duplicates in the marmot sync", "On a collision the newer contact wins.", days_ago=30)
    say(shop, "s2", "Newer contacts in the marmot sync are bare", "On a collision the fuller contact wins.", days_ago=9)
    told = shop.session("s3").prompt("The marmot sync gives duplicate contacts")
    assert told.index("the later word") < told.index("fuller contact") < told.index("newer contact wins")


def work(shop, name, request, path, outcome):
    Talk(shop, name).prompt(request).edit(path).answer(outcome).hooks.end()


CACHED = "The catalogue listing is cached in Redis for 600 seconds."
REPLACED = "Replaced Redis with memcached in cache.py. Do not use Redis any more."
SLOW = "Product pages load slowly again, is the catalogue listing cache working?"


def test_the_later_word_need_not_match_the_prompt(shop):
    first = "Which resize library should we use for thumbnails, and what JPEG quality?"
    work(shop, "s1", first, "thumbs.py", "Thumbnails use Pillow, at JPEG quality 82.")
    work(shop, "s2", "They are heavy on mobile, lower the JPEG quality", "thumbs.py", "JPEG quality is now 70.")
    work(shop, "s3", "Sort the imports and drop unused ones", "thumbs.py", "The imports are sorted.")
    told = shop.session("s4").prompt("Should we use another resize library for thumbnails?")
    assert told.index("the later word") < told.index("now 70") < told.index("before that") < told.index("quality 82")
    assert "imports" not in told


@pytest.mark.parametrize(("path", "is_told"), [("cache.py", True), ("queue.py", False)])
def test_a_few_shared_words_make_a_later_word_only_in_the_same_files(shop, path, is_told):
    work(shop, "s1", "Product pages load slowly. Add a cache for the catalogue listing.", "cache.py", CACHED)
    work(shop, "s2", "Ops is shutting down Redis next week, move us to memcached", path, REPLACED)
    told = shop.session("s3").prompt(SLOW)
    assert CACHED in told and (REPLACED in told) == is_told


@pytest.mark.parametrize(
    "prompt", ["The marmot sync gives duplicate contacts", "Which contact wins in the marmot sync?"]
)
def test_an_episode_is_not_told_if_its_later_word_is_noise(shop, prompt):
    say(shop, "s1", "Contacts get duplicates in the marmot sync", "On a collision the newer contact wins.", days_ago=30)
    later = say(shop, "s2", "Newer contacts in the marmot sync are bare", "On a collision the fuller contact wins.")
    assert "newer contact wins" in shop.session("s3").prompt(prompt)
    shop.dotmem("noise", later[0].id)
    assert shop.session("s4").prompt(prompt) == ""


def test_a_prompt_that_was_interrupted_and_typed_again_is_reminded_again(shop, answer):
    prompt = f"{PROMPT}, as finance reported"
    first = shop.session("s2")
    assert CAUSE in first.prompt(prompt)
    first.end()
    assert CAUSE in shop.session("s3").prompt(prompt)


def test_a_note_that_was_made_of_an_episode_leads_it(shop, answer):
    note = {"type": "decision", "title": "Cron jobs take no lock", "session": "s1", "passages": [answer.id]}
    shop.add(note)
    told = shop.session("s2").prompt(PROMPT)
    assert told.index("Cron jobs take no lock") < told.index(CAUSE)


def test_a_line_that_was_made_with_an_episodes_note_is_not_a_later_word(shop, answer):
    note = {"type": "decision", "title": "Ask finance first", "session": "s1", "passages": [answer.id]}
    [note] = shop.add(note)
    handbook.edit(shop, lambda book: book.add("Jobs", "Decisions", "Ask finance first.", [note.id], note.created))
    told = shop.session("s2").prompt(PROMPT)
    assert told.index("Ask finance first") < told.index(CAUSE) and "before that" not in told
    assert "Memory now says" not in shop.dotmem("search", QUESTION, "--type", "conversation").stdout


@pytest.mark.parametrize("change", ["superseded", "edited", "line reworded"])
def test_what_memory_says_since_comes_before_the_conversation(shop, answer, change):
    title = "Ask finance first" if change == "edited" else CAUSE.rstrip(".")  # An edit hides what it quoted.
    note = {"id": "cause", "type": "decision", "title": title, "session": "s1", "passages": [answer.id]}
    shop.add(note)
    if change == "superseded":
        shop.dotmem("remember", "DECISION: An otter was to blame", "--supersedes", "cause")
    elif change == "edited":
        [file] = shop.store.glob("observations/*/*cause.md")
        file.write_text(file.read_text().replace(note["title"], "An otter was to blame"))
    else:
        line = "- An otter was to blame. (cause) <!-- abcdefghj 2099-01-01 -->"
        shop.write(".memory/handbook/jobs.md", f"# Jobs\n\n## Decisions\n\n{line}\n")
    shop.dotmem("flush")
    told = shop.session("s2").prompt(PROMPT)
    assert told.index("otter was to blame") < told.index("conversation, before that") < told.index(CAUSE)
    assert "otter was to blame" in shop.dotmem("search", QUESTION, "--type", "conversation").stdout


@pytest.mark.parametrize("change", ["deleted", "stale", "told already"])
def test_the_note_that_leads_an_episode_is_checked_like_any_other(shop, answer, change):
    note = {"type": "decision", "title": "Cron jobs take no lock", "files": ["shop/cart.py"]}
    shop.add(note | {"session": "s1", "passages": [answer.id]})
    session = shop.session("s2")
    if change == "deleted":
        next(shop.store.glob("observations/*/*cron-jobs*")).unlink()
    elif change == "stale":
        (shop.root / "shop/cart.py").unlink()
    else:
        assert "Cron jobs take no lock" in session.read("shop/cart.py")
    told = session.prompt(PROMPT)
    assert CAUSE in told
    assert ("Cron jobs take no lock" in told) == ("stale: shop/cart.py is gone" in told) == (change == "stale")


@pytest.mark.parametrize("observer", ["rules", "off"])
def test_the_subject_may_show_only_once_the_agent_is_at_work(shop, answer, monkeypatch, observer):
    monkeypatch.setenv("DOTMEM_OBSERVER", observer)
    talk = Talk(shop, "s2", live=False).prompt("can you fix this?")
    assert talk.hooks.prompt("can you fix this?") == ""
    talk.says("The marmot export times out, and only on Fridays. I will read the job.")
    assert CAUSE in talk.hooks.read("shop/job.py")
    assert talk.hooks.read("shop/other.py") == ""


def test_without_a_transcript_a_plan_is_checked_against_what_was_settled(shop, answer):
    session = shop.session("s2")
    session.prompt("go on")
    assert [session.read(f"shop/part{at}.py") for at in range(7)] == [""] * 7
    assert CAUSE in session.tool("ExitPlanMode", {"plan": "Raise the timeout of the marmot export on Fridays"}, {})


def test_a_turn_is_matched_again_at_most_three_times(shop, answer, monkeypatch):
    matches = []
    monkeypatch.setattr("dotmem.hook.reminders.Recall.in_mid_turn", lambda recall: matches.append(recall.event.action))
    session = shop.session("s2")
    session.prompt("go on")
    for at in range(12):
        session.read(f"shop/part{at}.py")
    for at in range(3):
        session.edit(f"shop/part{at}.py", "a", "b")
    assert matches == ["read", "read", "edit"]


def test_a_file_brings_its_episode_only_if_that_bears_on_the_work(shop):
    talk = Talk(shop).prompt("Round the marmot totals").edit("shop/cart.py").answer("Halves go to the customer.")
    talk.hooks.end()
    unrelated, related = shop.session("s2"), shop.session("s3")
    assert unrelated.prompt("Translate the otter banner") + unrelated.read("shop/cart.py") == ""
    assert related.prompt("Auditors in Lisbon dispute the marmot totals on printed invoices") == ""
    assert "Halves go to the customer." in related.read("shop/cart.py")


@pytest.mark.parametrize(("retry", "is_told"), [("make site", True), ("make site --skip-checks", False)])
def test_an_error_is_told_with_how_it_ended_before(shop, retry, is_told):
    error = "TemplateError: the partial marmot.html is not in any layout folder"
    talk = Talk(shop).prompt("Build the site").run("make site", error, failed=True)
    talk.says("Now let me look at the layouts:").edit("shop/layouts.toml")
    talk.run(retry, "ok").answer("Themes must be listed in layouts.toml.")
    told = shop.session("s2").fail("make site", error)
    assert "Now let me look" not in told
    assert ("Changed `shop/layouts.toml`" in told and "Themes must be listed" in told) == is_told


def test_a_long_session_is_not_left_without_a_budget(shop):
    animals = [f"{first}{second}" for first in ("marm", "walr", "ott") for second in ("ot", "us", "er", "ix")]
    for name in animals:
        reasons = " ".join(f"The {name}{at} step needs it." for at in range(60))
        say(shop, name, f"Why is the {name} {name}job slow?", f"The {name} {name}job waits. {reasons}")
    session = shop.session("long")
    assert all(f"{name}job waits" in session.prompt(f"The {name} {name}job is slow again") for name in animals)
