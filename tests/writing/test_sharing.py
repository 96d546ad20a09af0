"""No note that dotmem writes for the team repeats a private span, a turn off the record or a personal note."""

import pytest

from dotmem.mcp.server import Session
from dotmem.privacy import word_runs
from support.transcript import Talk, bring
from support.world import everything_under

REPEAT = "The customer has diabetes and is being sued."
CAUSE = "The export failed because the postcode was empty."
ACCOUNT = {"request": ["Fix it"], "investigated": [], "learned": [REPEAT], "completed": ["Fixed it"], "next_steps": []}
PRIVATE = "a customer who has diabetes and is being sued"


@pytest.fixture(params=["span", "off the record", "personal"])
def talk(request, shop):
    """A session in which something private is known."""

    def start(**options):
        talk = Talk(shop, **options)
        if request.param == "span":
            return talk.prompt(f"The next fix is for <private>{PRIVATE}</private>").answer("I see.")
        if request.param == "personal":
            shop.dotmem("remember", "--personal", f"LESSON: Go gently\n\nI look after {PRIVATE}.")
            return talk
        return talk.prompt(f"dotmem:off This is for {PRIVATE}").answer("I see.").prompt("dotmem:on").answer("Yes.")

    return start


def note(title, narrative=""):
    fields = {"type": "bugfix", "facts": [], "concepts": ["diabetes", "export"], "files": []}
    return fields | {"title": title, "narrative": narrative}


@pytest.mark.parametrize("way", ["transcript", "hooks", "import"])
def test_by_rules(shop, talk, way):
    session = talk(live=way != "import", readable=way != "hooks").prompt("Go ahead").edit("shop/cart.py")
    session.answer(f"{CAUSE} {REPEAT} I fixed cart.py.").prompt("And the import").edit("shop/cart.py")
    bring(shop, session.answer("The upload crashed because the customer has diabetes and is being sued.").path)
    assert "postcode" in everything_under(shop.store) and "diabetes" not in everything_under(shop.store)


def test_by_a_model(shop, api, talk):
    notes = [note("Exports need a postcode", f"{REPEAT} It was empty."), note(REPEAT), note(REPEAT, "Retry on 503.")]
    api.answer("", {"observations": notes, "session": ACCOUNT})
    talk().prompt("Go ahead").edit("shop/cart.py").answer(CAUSE)
    shop.dotmem("flush")
    assert "diabetes" not in everything_under(shop.store)
    assert {each["title"]: each["body"] for each in shop.notes("bugfix")}.items() >= {
        ("Exports need a postcode", "It was empty.")
    }
    assert "Untitled" not in everything_under(shop.store) and "Learned" not in shop.notes("session")[0]["body"]


def test_by_the_agent_but_a_person_may(shop, talk):
    talk()
    server = Session(str(shop.root))
    answer, failed = server.call("save_observation", {"text": REPEAT})
    assert failed and "Nothing was saved" in answer
    assert not server.call("save_observation", {"text": f"{CAUSE} {REPEAT}"})[1]
    server.memories.close()
    assert "postcode" in everything_under(shop.store) and "diabetes" not in everything_under(shop.store)
    shop.dotmem("remember", REPEAT)
    assert "diabetes" in everything_under(shop.store)


def test_by_reflection(shop, api, talk):
    talk()
    shop.write("shop/cart.py", "a = 2\n")
    sha = shop.commit("Fix the export")
    lesson = {"title": "Check postcodes first", "advice": f"{CAUSE} {REPEAT}", "evidence": [sha[:7]]}
    api.answer("", {"lessons": [lesson | {"files": [], "concepts": [], "repeats": ""}]})
    shop.dotmem("reflect", sha)
    assert [each["body"] for each in shop.notes("lesson")] == [CAUSE]


def test_only_digests_are_kept_for_it(shop):
    Talk(shop).prompt(f"Fix it for <private>{PRIVATE}</private>").answer("I see.")
    assert "diabetes" not in everything_under(shop.project.state.data, shop.project.state.cache)


@pytest.mark.parametrize(
    ("private", "sentence", "repeats"),
    [
        (PRIVATE, "Our CUSTOMER has diabetes.", True),
        (PRIVATE, "The customer is being helped.", False),
        ("Invoice Service and March Payments", "The Invoice job in March", False),
        ("顧客は糖尿病で訴訟中です", "この顧客は糖尿病で訴訟中なので注意", True),
        ("顧客は糖尿病で訴訟中です", "顧客の住所が空です", False),
        ("Клиентка больна диабетом", "Наша клиентка больна диабетом, учтите", True),
        ("ग्राहक को मधुमेह की बीमारी है", "इस ग्राहक को मधुमेह की बीमारी है", True),
    ],
)
def test_what_counts_as_a_repeat(private, sentence, repeats):
    assert bool(word_runs.runs_of(private, word_runs.SPAN) & word_runs.runs_in(sentence)) == repeats
