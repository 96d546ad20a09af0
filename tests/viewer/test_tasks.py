"""Whole tasks in a real Chromium, on sessions that were captured live and notes that a scripted model wrote."""

import re

import pytest
from playwright.sync_api import expect

from support import in_process
from support.viewer import ago, listed, told
from support.world import Shop

pytestmark = pytest.mark.browser
FILLER = "".join(f"Step {at} of the plan is to look at one more part of the old system.\n\n" for at in range(40))
CODE = "".join(f"    total_{at} = price_{at} * quantity_{at}  # in cents. Never floats.\n" for at in range(40))
TABLE = "| Gateway | Attempts |\n|---|---|\n" + "".join(f"| gateway number {at} | {at} tries |\n" for at in range(60))
SEVEN = "A payment gets seven attempts"
ANSWER = f"{FILLER}```python\n{CODE}```\n\n{TABLE}\n{SEVEN}, since an eighth trips the limiter.\n\n{FILLER}".strip()


@pytest.fixture(autouse=True)
def _commands_in_process():
    with in_process.enabled():
        yield


@pytest.fixture
def observed(shop, api):
    """A session with one long answer, of which the model made a decision, a line, a discovery and open work."""
    empty = {"facts": [], "narrative": "", "concepts": [], "files": [], "parts": [1]}
    line = {"chapter": "Payments", "section": "decisions", "text": f"{SEVEN}, since an eighth trips the limiter."}
    notes = [
        empty | {"type": "decision", "title": SEVEN, "lines": [line], "parts": [3]},
        empty | {"type": "discovery", "title": "The marmot gateway drops idle sockets"},
        empty | {"type": "todo", "title": "Document the walrus refunds"},
    ]
    account = {"request": ["Tune retries"], "investigated": [], "completed": [SEVEN]}
    account |= {"learned": [notes[1]["title"]], "next_steps": [notes[2]["title"]]}
    chapters = [{"title": "Payments", "read_when": "before changing retries"}]
    api.answer("", {"observations": notes, "session": account, "chapters": chapters})
    session = shop.session()
    session.prompt("How often should we try a payment before giving up? Please change it.")
    session.edit("shop/cart.py", "a", "b")
    session.stop(ANSWER)
    session.end()


def press(page, words, label):
    row = page.locator(".row", has_text=words).first
    row.hover()
    row.get_by_title(label).click()


def test_what_a_model_wrote_is_corrected_closed_and_forgotten_everywhere(shop, observed, page, go):
    go("?type=decision")
    press(page, SEVEN, "Correct")
    page.get_by_label("Title").fill("A payment gets nine attempts")
    page.keyboard.press("Control+Enter")
    told(page, "Saved")
    go("/review")
    press(page, "walrus", "Close")
    told(page, "Closed")
    press(page, "marmot", "Forget")
    told(page, "Forgot")
    for path in ("/context", "/sessions", "?q=payment+attempts"):
        go(path)
        assert "nine attempts" in page.inner_text("main")
        assert not re.search("seven|walrus|marmot", page.inner_text("main"))
    assert not re.search("seven|walrus|marmot", (shop.store / "MEMORY.md").read_text())
    go("?q=marmot")
    assert listed(page) == []


def test_each_link_in_next_start_opens_what_it_names(shop, observed, page, go):
    shop.dotmem("remember", "--private", "RULE: Run the linter first")
    go("/context")
    headings = []
    for link in page.locator(".told a").all():
        link.click()
        expect(page.locator(".told")).to_have_count(0)
        headings.append(page.inner_text("h1"))
        go("/context")
    assert {"Run the linter first", "Document the walrus refunds", "Payments"} < set(headings)
    assert page.locator(".told a", has_text="Run").count() == 0


def test_a_citation_and_a_hit_lead_to_their_words_in_a_message_that_is_whole(shop, observed, page, go):
    def check(words):
        message = page.locator(".said[aria-current]")
        expect(message.locator(".passage mark", has_text=words).first).to_be_in_viewport()
        assert (message.locator("pre").all_text_contents(), message.locator("tr").count()) == ([CODE], 61)

    go("/review")
    page.locator(".row.hue-decision").get_by_role("link", name="What was said").click()
    check("seven")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('aside')")

    go("?q=quantity_31")
    page.get_by_role("link", name="conversation", exact=True).click()
    expect(page.locator(".chips [aria-current]")).to_have_text("conversation")
    expect(page.locator(".chips [aria-current]")).to_be_focused()
    page.locator(".row .title").first.click()
    check("31")
    page.get_by_role("link", name="Open the conversation").click()
    expect(page.locator("#session")).to_be_visible()
    check("31")


def test_a_teammates_rule_is_reviewed_whole_corrected_and_copied_once(pair, page, go):
    shop, theirs = pair
    reasons = "".join(f"- Reason {at} is that the release train leaves early.\n" for at in range(12))
    theirs.add({"id": "train", "type": "rule", "title": "Never deploy on Friday", "body": reasons, "author": "Ana"})
    file = next(theirs.store.rglob("*train.md"))

    def sync():
        theirs.dotmem("sync")
        return shop.dotmem("sync")

    sync()
    go("/review")
    text = page.locator(".row .whole")
    assert "Reason 11" in text.inner_text() and text.evaluate("text => text.scrollHeight <= text.clientHeight")
    page.keyboard.type("ja")
    told(page, "Kept")
    file.write_text(file.read_text().replace("Reason 11", "Cause 11"))
    sync()
    expect(text).to_contain_text("Cause 11")

    press(page, "Friday", "Correct")
    page.get_by_label("Title").fill("Never deploy on Friday afternoon")
    page.keyboard.press("Control+Enter")
    told(page, "Saved")
    done = sync()
    assert "Friday" not in done.stdout + done.stderr
    session = shop.session()
    assert "afternoon" in session.start() and "Friday" not in session.notice

    for said in ("teammate's own note stays", "there already"):
        go("/notes/train")
        page.keyboard.press("m")
        told(page, said)
    go("/review")
    assert listed(page) == [] and len([rule for rule in shop.rules() if rule.get("origin")]) == 1


def test_a_rule_stays_in_force_as_it_becomes_personal_and_is_reviewed_once(shop, viewer, page, go, tmp_path):
    old = {"id": "tabs", "type": "rule", "title": "Indent with tabs", "created": ago(3)}
    shop.add(old, {"id": "spaces", "type": "rule", "title": "Indent with spaces", "supersedes": ["tabs"]})
    go("/notes/spaces")
    page.keyboard.press("m")
    told(page, "personal")
    assert [rule["title"] for rule in shop.rules()] == ["Indent with spaces"]

    Shop(tmp_path / "billing").init().add({"id": "vat", "title": "Round tax once"})
    go("/review")
    page.get_by_title("Switch project").click()
    billing = viewer.origin + page.get_by_role("link", name="billing").get_attribute("href")
    page.goto(f"{billing}/review")
    expect(page.locator(".row .title")).to_have_text(["Round tax once"])
    go("")
    page.locator(".row .title", has_text="spaces").click()
    expect(page.locator("#history")).to_contain_text("Indent with spaces")
    page.goto(f"{billing}/notes/vat")
    page.get_by_role("button", name="Forget").click()
    expect(page).to_have_url(re.compile(f"^{billing}(/review)?$"))

    go("")
    press(page, "spaces", "Forget")
    told(page, "“Indent with tabs”, which it replaced, holds again")


def test_a_double_click_acts_on_one_note(shop, page, go):
    shop.add(*({"id": f"n{at}", "title": f"Note {at}", "created": ago(at + 1)} for at in range(3)))
    go("/review")
    for label, said in (("Keep", "Kept"), ("Forget", "Forgot")):
        page.locator(".row").get_by_role("button", name=label).first.click()
        told(page, said)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    assert listed(page) == ["n2"]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".row")).to_have_count(2)


def test_the_past_is_found_by_a_total_or_a_day(shop, page, go):
    old = [{"id": f"q{at}", "title": f"Queue choice {at}", "created": ago(60 + at)} for at in range(6)]
    sessions = [{"type": "session", "title": f"Work {at}", "created": ago(at)} for at in range(15)]
    shop.add(*old, *sessions, {"type": "idea", "title": "Sell vouchers"})
    shop.dotmem("age")
    go("/activity")
    totals = page.locator(".legend [href]").evaluate_all("links => links.map(link => [link.search, link.text])")
    assert {"other 1", "session 15", "detailed 16"} < {text for _, text in totals}
    for query, text in totals:
        go(query)
        assert len(listed(page)) == int(text.split()[1])
    go("/notes/q0")
    page.get_by_role("button", name="Restore").click()
    told(page, "no longer ages")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)

    for path in ("/recap", "/sessions"):
        go(path)
        page.get_by_label("Until").fill(ago(13)[:10])
        page.get_by_label("From").fill("yesterday")
        expect(page.get_by_role("alert")).to_contain_text("is after the end")
    page.get_by_label("From").fill(ago(13)[:10])
    expect(page.locator(".session h3")).to_have_text(["Work 13"])
    go("/settings")
    page.get_by_label("Summarize after").fill("0")
    page.get_by_role("button", name="Save").click()
    told(page, "even today's notes")
