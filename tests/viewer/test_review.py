"""Everyday jobs in a real Chromium: reviewing, undoing, and finding one's way back."""

import re

import pytest
from playwright.sync_api import expect

from dotmem import folders, paths
from dotmem.notes import dates
from support.viewer import ago, listed, told
from support.world import Shop

pytestmark = pytest.mark.browser

WEEK = [
    {"id": "fix1", "type": "bugfix", "title": "Tax was rounded twice", "created": ago(1), "files": ["shop/cart.py"]},
    {"id": "fix2", "type": "change", "title": "Moved a button", "created": ago(2)},
    {"id": "todo1", "type": "todo", "title": "Document refunds", "created": ago(3)},
    {
        "id": "lesson1",
        "type": "lesson",
        "title": "Start the database first",
        "created": ago(4),
        "files": ["shop/cart.py"],
    },
    {"id": "rule1", "type": "rule", "title": "Never force-push", "created": ago(40)},
    {"id": "old1", "type": "change", "title": "Older than a week", "created": ago(20)},
]
MANY = [
    {"id": f"n{at}", "title": f"Payment note {at}", "created": ago(at / 30 + 0.01), "concepts": ["pay"]}
    for at in range(36)
]


def focused(page):
    return page.evaluate("document.activeElement.closest('[data-id]')?.dataset.id")


def test_a_week_is_reviewed_by_keyboard(shop, page, go):
    shop.add(*WEEK)
    go("/review")
    assert listed(page) == ["rule1", "lesson1", "todo1", "fix1", "fix2"]
    page.keyboard.type("jamce")  # Each key waits for the one before it.
    expect(page.get_by_label("Title")).to_have_value("Tax was rounded twice")
    page.get_by_label("Title").fill("Tax was rounded for each line")
    page.keyboard.press("Control+Enter")
    told(page, "Saved and committed")
    assert (listed(page), focused(page)) == (["fix2"], "fix2")
    page.keyboard.press("f")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()

    notes = {note["id"]: note for note in shop.notes()}
    assert notes.keys() == {"rule1", "todo1", "fix1", "old1"} and shop.json("todo") == []
    assert (notes["fix1"]["title"], notes["fix1"]["files"]) == ("Tax was rounded for each line", ["shop/cart.py"])
    assert [hit["origin"] for hit in shop.json("search", "Start the database first")] == ["personal"]
    shop.add({"id": "synced", "title": "Arrived late", "created": ago(25)})
    expect(page.locator(".row")).to_have_count(1)


@pytest.mark.parametrize(
    ("keys", "said"), [("jja", "Kept"), ("jjp", "Pinned"), ("jjjc", "Closed"), ("jjf", "Forgot"), ("*f", "5 notes")]
)
def test_each_action_is_undone(shop, page, go, keys, said):
    shop.add(*WEEK)
    go("/review")
    rows, notes = listed(page), shop.notes()
    page.keyboard.type(keys)
    told(page, said)
    assert len(listed(page)) < len(rows)
    page.keyboard.press("u")
    told(page, "Undone.")
    assert (listed(page), shop.notes()) == (rows, notes)
    assert focused(page) == rows[max(keys.count("j") - 1, 0)]


def test_making_a_note_personal_is_undone_with_all_its_fields(shop, page, go):
    shop.add(*WEEK)
    go("/review")
    page.keyboard.type("jjm")
    told(page, "personal")
    page.get_by_role("link", name="Personal", exact=True).click()
    expect(page.locator(".row")).to_have_text([re.compile("Start the database first")])
    go("/review")
    page.keyboard.type("jjjmu")
    told(page, "back in the project")
    [fix] = shop.notes("bugfix")
    assert (fix["files"], fix["created"]) == (["shop/cart.py"], WEEK[0]["created"])
    assert [hit.get("origin") for hit in shop.json("search", "rounded twice")] == [None]
    go("")
    page.locator(".row", has_text="Start the database").hover()
    page.locator(".row", has_text="Start the database").get_by_role("button", name="Forget").click()
    told(page, "Forgot")
    go("/forgotten")
    expect(page.locator(".row")).to_have_text([re.compile("Start the database first.*personal", re.DOTALL)])
    page.keyboard.type("jr")
    told(page, "Restored")


def test_keep_all_leaves_a_note_that_the_page_has_not_shown(shop, viewer, page, go):
    shop.add(*WEEK)
    assert viewer.post("act", {"do": "keep-all", "waiting": "rule1 lesson1"}).status == 303
    go("/review")
    page.get_by_role("button", name="Keep all 3").click()
    told(page, "Kept 3 notes")
    rule = next(shop.store.rglob("*rule1.md"))
    rule.write_text(rule.read_text().replace("Never", "Always"))
    go("/review")
    assert listed(page) == ["rule1"]


def test_forgotten_notes_are_listed_and_restored(shop, page, go):
    shop.add(*WEEK)
    for name in ("fix1", "old1"):
        shop.dotmem("forget", name)
    shop.dotmem("forget", "fix2", "--purge", "--yes")
    go("/forgotten")
    assert listed(page) == ["old1", "fix1"]
    page.keyboard.type("jjr")
    told(page, "Restored “Tax was rounded twice”")
    assert listed(page) == ["old1"] and shop.json("show", "fix1")


def test_back_and_forgetting_both_return_to_the_same_place(shop, page, go):
    shop.add(*MANY)
    go("")
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Concept").fill("pay")
    expect(page.locator(".applied")).to_contain_text("36 notes")
    page.keyboard.press("Escape")
    page.keyboard.type("j" * 20 + "x")
    row = page.locator("[data-id=n19]")
    address, box = page.url, row.bounding_box()

    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Payment note 19")
    page.go_back()
    expect(row.get_by_role("checkbox")).to_be_checked()
    assert (row.bounding_box(), focused(page)) == (box, "n19")

    row.get_by_role("link", name="Payment note").click()
    page.locator("#note").get_by_role("button", name="Forget").click()
    told(page, "Forgot")
    assert (page.url, focused(page), page.locator("[data-id=n20]").bounding_box()) == (address, "n20", box)


def test_typing_is_neither_taken_for_shortcuts_nor_lost(shop, page, go):
    shop.add(
        *MANY[:2],
        {"id": "hook1", "type": "lesson", "title": "Webhooks are retried", "files": ["shop/cart.py"]},
        WEEK[0],
    )
    go("/notes/n1")
    commits = shop.commits()
    page.keyboard.press("Alt+p")
    page.keyboard.type("/payment")
    expect(page.locator("#q")).to_have_value("payment")
    expect(page.locator(".row")).to_have_count(2)
    assert shop.commits() == commits
    page.fill("#q", "webho")
    expect(page.locator(".row mark")).to_have_text(["Webhooks"])
    page.fill("#q", "")
    expect(page.locator(".row")).to_have_count(4)
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("File or folder").fill("cart")
    page.get_by_role("link", name="bugfix", exact=True).click()
    expect(page.locator(".applied a")).to_have_text(["type bugfix ×", "file cart ×"])
    assert listed(page) == ["fix1"]


def test_a_file_is_found_by_its_new_name_or_its_full_path(shop, page, go):
    shop.add(*WEEK)
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    shop.commit("Rename")
    for file in ("shop/basket.py", shop.root / "shop/basket.py"):
        go(f"?file={file}")
        assert listed(page) == ["fix1", "lesson1"]
        expect(page.locator(".applied")).to_contain_text("2 notes")


def test_a_resumed_session_is_under_its_last_day_and_shows_its_conversation_beside_its_notes(shop, page, go):
    old = {"type": "session", "title": "Resumed work", "session": "s0", "created": ago(9), "updated": ago(1)}
    shop.add(old, {"type": "session", "title": "Finished work", "session": "s2", "created": ago(5)})
    shop.session().fix_the_discount()
    go("/sessions")
    expect(page.locator("#sessions .day").nth(1)).to_have_text("Yesterday")
    expect(page.locator(".session").nth(1)).to_contain_text("Resumed work")
    page.get_by_role("link", name="1 note").click()
    expect(page.locator("#session .said").first).to_contain_text("The discount test is failing")
    assert listed(page) == [shop.notes("bugfix")[0]["id"]]
    page.locator(".row .title").click()
    page.locator("a.said").last.click()
    expect(page.locator(".said[aria-current]")).to_contain_text("subtracted the discount as cents")


def test_every_count_matches_the_list_that_it_links_to(shop, page, go):
    old = [
        {"title": f"Queue choice {at}", "type": "decision", "created": ago(60 + at), "concepts": ["pay"]}
        for at in range(6)
    ]
    shop.add(*old, *MANY[:3], {"type": "session", "title": "Resumed", "created": ago(62), "updated": ago(1)})
    shop.dotmem("age")
    shop.dotmem("remember", "--personal", "RULE: use conventional commits")
    go("/activity")
    bars = page.locator(".wide a.bar").evaluate_all("bars => bars.map(bar => [bar.href.baseVal, bar.textContent])")
    assert len(bars) > 1
    for address, tooltip in bars:
        go("?" + address.partition("?")[2])
        assert len(listed(page)) == sum(map(int, re.findall(r"\d+", tooltip.partition(":")[2])))
    go("")
    total, tagged = (int(page.inner_text(each).split()[0]) for each in (".figure", ".tags small"))
    assert len(listed(page)) == total
    page.locator(".tags a").first.click()
    expect(page.locator(".row")).to_have_count(tagged)


def test_the_token_chart_draws_what_a_model_spent(shop, api, page, go):
    session = {name: [] for name in ("request", "investigated", "learned", "completed", "next_steps")}
    api.answer("", {"observations": [], "session": session})
    shop.session().fix_the_discount()
    shop.dotmem("flush")
    ledger = folders.read_state(paths.budget())
    ledger["days"][dates.day(ago(3))] = {"observe": 150_000, "upkeep": 50_000}
    folders.write_state(paths.budget(), ledger)
    go("/activity")
    chart = page.get_by_role("group", name="Model tokens a day")
    expect(chart.locator(".bar title")).to_have_text(
        [re.compile("upkeep 50,000, observe 150,000"), re.compile("observe 120$")]
    )
    full, limit = chart.locator(".hue-upkeep").bounding_box(), chart.locator("line.limit").bounding_box()
    assert abs(full["y"] - limit["y"]) < 2
    expect(page.get_by_text("120 of 200,000 today")).to_be_visible()


def test_a_note_is_forgotten_and_restored_inside_a_summary(shop, page, go):
    queues = ("redis", "kafka", "sqs")
    shop.add(
        *(
            {"id": name, "title": f"Tried {name} for the queue", "type": "discovery", "created": "2020-03-04"}
            for name in queues
        )
    )
    shop.dotmem("age")
    [summary] = shop.notes("summary")
    go(f"/notes/{summary['id']}")
    expect(page.locator(".prose")).to_contain_text("Tried kafka")
    page.locator("[data-id=kafka] .title").click()
    expect(page.locator("h1")).to_have_text("Tried kafka for the queue")
    page.keyboard.press("f")
    told(page, "Forgot")
    assert "kafka" not in (shop.notes("summary")[0]["body"] + shop.dotmem("search", "kafka").stdout).lower()
    go("/forgotten")
    page.keyboard.type("jr")
    told(page, "Restored")
    assert {hit["id"] for hit in shop.json("search", "queue")} >= set(queues)

    go(f"/notes/{summary['id']}/edit")
    page.get_by_label("Text").fill("All new text.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".prose")).to_have_text("All new text.")
    assert page.url.endswith(summary["id"]) and {"redis", "sqs"} <= set(listed(page))
    page.locator("#main").focus()  # The place that is kept for this page is on one of its sources.
    page.keyboard.press("f")
    told(page, "other notes went with it")
    page.keyboard.press("u")
    told(page, "Undone")
    assert {hit["id"] for hit in shop.json("search", "queue")} >= set(queues)


def test_saving_says_what_happened_and_offers_a_way_on(shop, page, go):
    shop.add(*WEEK)

    def save(text):
        go("/notes/fix1/edit")
        page.get_by_label("Text").fill(text)
        page.keyboard.press("Control+Enter")

    save("")
    told(page, "Nothing was changed")
    text = "In shop/__init__.py, 2*3*4 rows go to postgres://shop:s3cr3tPw9x@localhost/test"
    save(text)
    page.get_by_label("It is no secret").check()
    page.get_by_role("button", name="Save and commit").click()
    expect(page.locator(".prose")).to_have_text(text)

    go("/notes/fix1/edit")
    page.get_by_label("Text").fill("Still worth keeping.")
    next(shop.store.rglob("*fix1.md")).unlink()
    page.keyboard.press("Control+Enter")
    page.get_by_role("button", name="Save as a new note").click()
    expect(page.locator(".prose")).to_have_text("Still worth keeping.")


def test_pinning_says_whether_sessions_will_be_told(shop, page, go):
    shop.add(*WEEK, {"id": "newer", "title": "Moved it back", "supersedes": ["fix2"]})
    shop.dotmem("config", "context_types", "lesson", "change")
    for name, message in {
        "lesson1": "Sessions are told",
        "fix2": "It is superseded",
        "fix1": "Sessions are not told",
    }.items():
        go(f"/notes/{name}")
        page.keyboard.press("p")
        told(page, message)


def test_settings_are_refused_at_their_field_and_keep_a_change_made_elsewhere(shop, page, go):
    go("/settings")
    shop.dotmem("config", "just_in_time", "false", "--project")
    wrong = {"Tokens at the start": "5,000", "Types at the start": "lessons", "Distill after (days)": "10"}
    for label, value in wrong.items():
        page.get_by_label(label).fill(value)
    page.get_by_role("button", name="Save").click()
    refusals = [
        "Tokens at the start can be 2,400",
        "choose from decision, bugfix",
        "cannot be less than Summarize after",
    ]
    expect(page.locator(".refusal")).to_contain_text(refusals)
    for name, value in {"context_tokens": "900", "context_types": "lesson", "distill_after_days": "180"}.items():
        page.fill(f"#{name}", value)
    page.get_by_role("button", name="Save").click()
    told(page, "Settings saved")
    assert [shop.json("config")[name] for name in ("context_tokens", "just_in_time")] == [900, False]
    assert "no type of note" in shop.dotmem("config", "context_types", "banana", code=2).stderr


def test_a_phone_reaches_every_page_and_reviews_by_touch(shop, page, go):
    shop.add(*WEEK)
    page.set_viewport_size({"width": 390, "height": 800})
    go(f"?file={'very/long/' * 12}path.py")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("button", name="More").click()
    for link in page.get_by_role("navigation", name="Pages").get_by_role("link").all():
        expect(link).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Review").click()
    for name in ("fix1", "fix2"):
        page.locator(f"#review [data-id={name}] input").check()
    page.get_by_role("toolbar").get_by_role("button", name="Keep").click()
    told(page, "Kept 2 notes")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".row")).to_have_count(5)


def test_open_work_and_the_recap(shop, page, go):
    shop.add(*WEEK)
    go("/todo")
    page.keyboard.type("jc")
    expect(page.get_by_text("Nothing is open")).to_be_visible()
    page.keyboard.type("gw")
    expect(page.locator("#results .brief").first).to_contain_text("Document refunds")
    page.get_by_label("From").fill("30d")
    expect(page.locator("#results")).to_contain_text("Older than a week")


def test_a_tab_carries_on_at_its_note_after_a_restart(shop, viewer, page, go, start):
    shop.add(*WEEK)
    go("/notes/fix1")
    address = page.url
    viewer.stop()
    again = start(shop.root, ("--no-browser", "--port", str(viewer.port)))
    expect(page.get_by_text("Restarted", exact=True)).to_be_visible()
    other = page.context.new_page()
    other.goto(again.url)  # as `dotmem view` does by itself
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    other.close()

    again.stop()
    third = start(shop.root, ("--no-browser", "--port", str(viewer.port)))
    page.goto(address)
    expect(page.locator("h1")).to_contain_text("not been let in")
    page.goto(third.url)
    expect(page.locator("h1")).to_have_text("Tax was rounded twice")


def test_two_projects_of_one_name_have_different_headers(shop, page, go, tmp_path):
    Shop(tmp_path / "archive/shop").init()
    go("")
    expect(page.get_by_title("Switch project")).to_have_text(f"{tmp_path.name}/shop")


def worked(shop):
    session = shop.session()
    session.prompt("Why is the total off? Please mend it")
    session.edit("shop/cart.py", "a", "b")
    session.stop("The total was wrong because each line was rounded.")
    session.end()
    return shop.notes("session")


def test_undoing_personal_gives_the_sessions_note_its_line_back(shop, page, go):
    before = worked(shop)
    go("/review")
    page.keyboard.type("jm")
    told(page, "personal")
    assert shop.notes("session")[0]["title"] == "Session"
    page.keyboard.press("u")
    told(page, "back in the project")
    assert shop.notes("session") == before


def test_a_session_that_only_talked_is_listed_and_its_passage_can_be_restored(shop, page, go):
    session = shop.session()
    session.prompt("Should we sell vouchers to marmots?")
    session.stop("Probably.")
    assert shop.notes() == []
    go("/sessions")
    expect(page.locator(".session h3")).to_have_text(["Should we sell vouchers to marmots?"])
    [passage] = [hit for hit in shop.json("search", "marmots") if "marmots" in hit["text"]]
    shop.dotmem("forget", passage["id"])
    go("/forgotten")
    assert listed(page) == [passage["id"]]
    page.keyboard.type("jr")
    told(page, "Restored")
    assert passage["id"] in [hit["id"] for hit in shop.json("search", "marmots")]


def test_a_key_on_a_source_leaves_its_summary_alone_and_no_page_counts_as_forgotten(shop, page, go):
    shop.add(*(note | {"created": ago(45)} for note in MANY[:8]))
    shop.dotmem("age")
    [summary] = shop.notes("summary")
    go(f"/notes/{summary['id']}")
    page.locator(".row .title").first.focus()
    page.keyboard.type("ft")  # The second key still works, and shows that the first is over.
    expect(page).to_have_url(re.compile("timeline"))
    assert shop.notes("summary") == [summary]
    shop.dotmem("forget", summary["id"])
    go("/forgotten")
    assert listed(page) == [summary["id"]]


def test_pinning_several_counts_those_that_sessions_are_not_told_of(shop, page, go):
    shop.add(*WEEK[:2], {"id": "fix3", "title": "The button is back", "supersedes": ["fix2"]})
    go("")
    page.keyboard.type("*p")
    told(page, "Pinned 3 notes. Sessions are not told of 1 of them.")


def test_an_open_review_shows_a_new_personal_rule(shop, page, go):
    shop.dotmem("remember", "--personal", "Sign the commits")
    go("/review")
    shop.dotmem("remember", "--personal", "Answer in German")
    expect(page.locator(".row")).to_have_count(2)


def test_a_suggestion_is_accepted_shared_or_dismissed(shop, page, go):
    shop.add({"id": "old", "type": "rule", "title": "Always good", "session": "old", "agent": "codex"})
    for name, text in enumerate(["Always squash before <b>merging</b>.", "Always null for guest users."]):
        session = shop.session(f"s{name}")
        session.prompt(text)
        session.stop("OK.")
    go("/review")
    expect(page.locator("h2").first).to_contain_text("guessed")

    def press(words, label):
        row = page.locator(".row", has_text=words)
        row.hover()
        row.get_by_role("button", name=label).click()

    press("guest users", "Dismiss")
    told(page, "Dismissed")
    page.keyboard.press("u")
    told(page, "Undone")
    press("<b>merging</b>", "Accept")
    told(page, "a private rule")
    page.keyboard.press("u")
    told(page, "Undone")
    assert len(shop.json("suggestions")) == 2 and len(shop.rules()) == 1
    press("<b>merging</b>", "Accept")
    told(page, "a private rule")
    go("/")
    press("<b>merging</b>", "Share")
    told(page, "with the team")
    assert len(shop.notes("rule")) == 2
    page.keyboard.press("u")
    told(page, "Undone")
    assert len(shop.notes("rule")) == 1 and len(shop.rules()) == 2
