"""The observer's model keeps the handbook, one checked line at a time."""

import json

import pytest

from dotmem.writing import handbook
from support.transcript import Talk

ACCOUNT = {"request": ["Tune retries"], "investigated": [], "learned": [], "completed": ["Done"], "next_steps": []}
TITLE = "Payment retries"
PATH = "handbook/payment-retries.md"
SEVEN = "A payment gets seven attempts, since an eighth trips the rate limiter of the gateway."
NINE = "A payment gets nine attempts, since the new contract with the gateway has a higher quota."


def answer(title, *lines, **more):
    lines = [{"chapter": TITLE, "section": "decisions", **line} for line in lines]
    decision = {"type": "decision", "title": title, "facts": [], "narrative": "", "concepts": [], "files": []}
    return {"observations": [decision | {"lines": lines}], "session": ACCOUNT, **more}


def observe(shop, model, name, reply):
    """Return what the model was shown of a session, to which it gave a reply."""
    model.answer("", reply)
    session = shop.session(name)
    session.prompt("How many attempts should a payment get before the gateway's rate limiter trips? Please change it.")
    session.edit("shop/cart.py", "a", "b")
    session.stop("A payment now gets as many attempts as the gateway allows.")
    session.end()
    content = model.questions[-1]["body"]["messages"][0]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])


def lines(shop):
    return {chapter.title: chapter.lines for chapter in handbook.read(shop.project.store)}


@pytest.fixture
def first(shop, api):
    chapters = [{"title": TITLE, "read_when": "before changing retries"}]
    observe(shop, api, "s1", answer("Seven attempts", {"text": SEVEN}, chapters=chapters))
    return lines(shop)[TITLE][0]


def test_a_line_cites_its_note_and_is_committed_with_it(shop, first):
    [note] = shop.notes("decision")
    assert (first.text, first.cites) == (SEVEN, (note["id"],))
    assert note["id"] in shop.store_git("log", "-1", "--format=%B", "--", PATH)


def test_the_model_sees_the_chapter_and_replaces_one_line(shop, api, first):
    shown = observe(shop, api, "s2", answer("Nine attempts", {"text": NINE, "replaces": [first.id]}))
    assert shown["contents"] == {TITLE: "before changing retries"}
    assert shown["handbook"] == {TITLE: {"Decisions": [f"[{first.id}] {SEVEN}"]}}
    assert [line.text for line in lines(shop)[TITLE]] == [NINE]
    assert shop.store_git("log", "-1", "--format=", "--numstat", "--", PATH).split()[:2] == ["1", "1"]


def test_a_persons_line_is_neither_replaced_retired_nor_moved(shop, api, first):
    file = shop.store / PATH
    file.write_text(file.read_text().replace("seven", "exactly seven"))
    split = [{"title": "Gateway", "read_when": "always", "takes": [first.id]}]
    reply = answer("Nine attempts", {"text": NINE, "replaces": [first.id]}, retired=[first.id], chapters=split)
    observe(shop, api, "s2", reply)
    assert list(lines(shop)) == [TITLE]
    assert [line.text for line in lines(shop)[TITLE]] == [SEVEN.replace("seven", "exactly seven"), NINE]


def test_a_chapter_is_merged_into_another_and_a_line_retired(shop, api, first):
    merged = [{"title": "Payments", "read_when": "before changing payments", "takes": [first.id]}]
    observe(shop, api, "s2", {"observations": [], "session": ACCOUNT, "chapters": merged})
    assert {title: [line.id for line in held] for title, held in lines(shop).items()} == {"Payments": [first.id]}
    observe(shop, api, "s3", {"observations": [], "session": ACCOUNT, "retired": [first.id]})
    assert lines(shop) == {}


def test_an_invented_path_a_secret_and_a_private_note_stay_out(shop, api):
    private = "I am away for a knee operation in Lisbon for the whole of March"
    shop.dotmem("remember", "--private", private)
    token = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"
    texts = ["The limit is set in `shop/limits.py`.", f"{private}.", f"Replay a payment with the token {token}."]
    observe(shop, api, "s1", answer("Seven attempts", *({"text": text} for text in texts)))
    assert [line.text for line in lines(shop)[TITLE]] == ["Replay a payment with the token [redacted]."]


def test_an_import_with_a_model_writes_the_handbook(shop, api):
    api.answer("", answer("Seven attempts", {"text": SEVEN}))
    talk = Talk(shop, "s1", live=False).prompt("How many attempts should a payment get at the gateway?")
    talk.says("Seven, since an eighth trips the rate limiter of the gateway.")
    shop.dotmem("import", talk.hooks.fields["transcript_path"], "--model", "--yes")
    assert [line.cites for line in lines(shop)[TITLE]] == [(shop.notes("decision")[0]["id"],)]


def test_a_line_on_the_matter_is_shown_from_a_chapter_on_another(shop, api, first):
    others = [f"Release step {word} needs a signed tag, a changelog entry and a green build." for word in "abcdefgh"]
    stray = "A smoke test makes one payment, and its attempts count toward the rate limiter."
    shop.write(".memory/handbook/releases.md", "".join(f"- {text}\n" for text in (*others, stray)))
    shown = observe(shop, api, "s2", answer("Nine attempts"))
    assert shown["handbook"]["releases"] == {"": [f"[by a person] {stray}"]}


def test_a_line_that_was_gathered_from_a_persons_note_is_theirs_too(shop, api):
    shop.dotmem("remember", f"DECISION: {SEVEN}", "--concept", "payment retries")
    [[line]] = lines(shop).values()
    observe(shop, api, "s1", answer("Nine attempts", {"text": NINE, "replaces": [line.id]}, retired=[line.id]))
    assert [each.text for held in lines(shop).values() for each in held] == [line.text, NINE]
