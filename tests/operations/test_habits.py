"""What a person keeps asking for is suggested, told as a record, and made a rule only by them."""

import json
import time

import pytest

from dotmem.notes import actions, dates
from dotmem.notes.note import derived_id
from dotmem.notes.turn import ACTIONS, AGENT, OTHER, PERSON, Part
from dotmem.recall import habits
from dotmem.writing import conversations
from support import embedding, labelled
from support.world import everything_under

ASKED = ["Do we need tests for this?", "Does this need a test?", "Any tests needed here?", "Do we need more tests?"]


def session(name, said, *, day, first="Go", answer="Done.", file="", then=None, speaker=PERSON):
    """Return a session in which the agent changes a file, and is then told something."""
    steps = [
        (PERSON, first, ""),
        (AGENT, actions.render([actions.Edit((file or f"{name}.py",))]), ACTIONS),
        (AGENT, answer, ""),
        (speaker, said, ""),
        (AGENT, actions.render([then or actions.Edit((f"more/{name}.py",))]), ACTIONS),
        (AGENT, "Done.", ""),
    ]
    began = time.time() - (25 - day) * 86400
    parts = [
        Part(derived_id(name, str(at)), who, dates.iso(began + at), text, role)
        for at, (who, text, role) in enumerate(steps)
    ]
    return conversations.Said(name, "claude-code", parts)


def keep(shop, *sessions):
    with shop.workspace() as workspace:
        conversations.append(workspace, list(sessions))


def ask(shop, sentences=ASKED, name="s", start=5):
    keep(shop, *(session(f"{name}{at}", said, day=at) for at, said in enumerate(sentences, start)))


def work(shop, name, said):
    live = shop.session(name)
    live.prompt("Go")
    live.edit(f"{name}.py", "a", "b")
    live.stop("Done.")
    live.prompt(said)
    live.edit(f"tests/{name}.py", "a", "b")
    live.stop("Added.")
    live.end()


def test_the_labelled_habits_are_found_by_their_terms(shop):
    cases = labelled.load("habits")
    texts = [*cases["others"], *(said for case in cases["cases"] for said in case["said"])]
    texts.sort(key=derived_id)
    keep(shop, *(session(f"s{at}", said, day=at / 6) for at, said in enumerate(texts)))
    found = [each["quotes"] for each in shop.json("suggestions")]

    def is_found(said):
        return any(set(quotes) <= set(said) for quotes in found)

    labelled.check("habits", is_found)


def test_only_the_latest_messages_are_read(shop, monkeypatch):
    ask(shop)
    monkeypatch.setattr(habits, "MAX_PASSAGES", 6)
    assert [each["sessions"] for each in shop.json("suggestions")] == [3]


def test_a_model_groups_other_words_for_the_same_thing(shop, tmp_path, monkeypatch):
    ask(shop, ["Delete the pictures.", "Remove the images.", "Erase the photos."])
    assert shop.json("suggestions") == []
    monkeypatch.setenv("DOTMEM_EMBEDDING_MODEL", str(embedding.build_model(tmp_path / "model")))
    assert [each["sessions"] for each in shop.json("suggestions")] == [3]


def test_steering_and_one_tasks_repeats_come_after_a_habit(shop):
    ask(shop)
    commit = actions.Run("git commit -am Tidy", commit=actions.Commit("1a2b3c4", "Tidy"))
    for at in range(5):
        keep(
            shop,
            session(f"a{at}", "Yes, go ahead.", day=at, answer="Shall I go on?"),
            session(f"b{at}", "Commit the changes.", day=at, then=commit),
            session(f"c{at}", "The export still hangs.", day=3, file="export.py"),
            session(f"d{at}", "Deploy the staging branch.", day=at, speaker=OTHER),
        )
    habit, *rest = shop.json("suggestions")
    assert (habit["sessions"], sorted(habit["quotes"])) == (4, sorted(ASKED))
    assert "Deploy" not in json.dumps(rest)


def test_a_habit_keeps_its_id_as_it_grows_and_is_dismissed_for_good(shop):
    ask(shop, ASKED[:2])
    assert shop.json("suggestions") == []
    ask(shop, ASKED[2:3], start=7)
    [first] = shop.json("suggestions")
    ask(shop, ASKED[3:], start=8)
    assert [(each["id"], each["sessions"]) for each in shop.json("suggestions")] == [(first["id"], 4)]
    shop.dotmem("forget", first["id"])
    ask(shop, ["We need tests."], start=1)  # as an import of older sessions would
    shop.dotmem("forget", "--session", "s5", "--yes")
    shop.dotmem("reindex")
    assert shop.json("suggestions") == []


@pytest.mark.parametrize(("words", "rule"), [((), "before I have to ask: “"), (("Test every fix",), "Test every fix")])
def test_an_accepted_habit_is_a_private_rule(shop, words, rule):
    ask(shop)
    shop.dotmem("flush")
    [habit] = shop.json("suggestions")
    assert shop.json("accept", habit["id"], *words)["private"]
    later = shop.session("later")
    assert rule in later.start() and "sessions you" not in later.notice + later.edit("a.py", "a", "b")
    assert shop.json("suggestions") == [] and rule not in everything_under(shop.store)


def test_the_agent_is_told_once_a_session_at_its_moment_and_the_user_once(shop, monkeypatch):
    monkeypatch.setenv("DOTMEM_NOTICES", "true")
    ask(shop)
    shop.dotmem("flush")
    one, two = shop.session("one"), shop.session("two")
    assert "sessions you were asked" not in one.start()
    assert "In 4 sessions you asked" in one.notice and "dotmem accept" in one.notice
    assert "sessions you were asked" not in one.read("shop/cart.py")
    assert "In 4 sessions you were asked" in one.edit("a.py", "a", "b")
    assert "sessions you were asked" not in one.edit("b.py", "a", "b")
    one.stop("Done.")
    two.start()
    assert "dotmem accept" not in two.notice and "sessions you were asked" in two.edit("a.py", "a", "b")


def test_forgetting_a_conversation_takes_its_quote(shop, home):
    ask(shop, [*ASKED, "Zorblax needs tests."])
    shop.dotmem("flush")
    shop.dotmem("forget", "--session", "s9", "--purge", "--yes")
    assert [each["sessions"] for each in shop.json("suggestions")] == [4]
    assert "zorblax" not in (shop.session("later").edit("a.py", "a", "b") + everything_under(home)).lower()


@pytest.mark.parametrize(("kind", "saved_as"), [("rule", "rule"), ("how-to", "lesson")])
def test_a_model_words_a_new_habit_once(shop, api, kind, saved_as):
    verdict = {"group": 0, "kind": kind, "title": "Say whether a change needs tests", "steps": "Look in tests/ first."}
    api.answer('"followed"', {"verdicts": [verdict]})
    api.answer("Added.", {})
    ask(shop, ["Imported words need tests."])  # Nothing says which account that session used.
    for at, said in enumerate(ASKED):
        work(shop, f"w{at}", said)
    [question] = [text for text in map(json.dumps, api.questions) if "followed" in text and "verdicts" in text]
    assert ASKED[0] in question and "Imported" not in question
    [habit] = shop.json("suggestions")
    assert habit["title"] == verdict["title"] and shop.rules() == []
    assert shop.json("accept", habit["id"])["type"] == saved_as
    assert verdict["title"] in shop.session("later").start()


def test_a_models_words_go_with_a_quote_that_it_saw(shop, api):
    api.answer('"followed"', {"verdicts": [{"group": 0, "kind": "rule", "title": "Test it all"}]})
    api.answer("Added.", {})
    for at, said in enumerate(ASKED):
        work(shop, f"w{at}", said)
    assert shop.json("suggestions")[0]["title"] == "Test it all"
    shop.dotmem("forget", "--session", "w1", "--yes")
    assert shop.json("suggestions")[0]["title"] in ASKED
