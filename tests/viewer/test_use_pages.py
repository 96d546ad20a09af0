"""The record of use in the viewer."""

import pytest
from playwright.sync_api import expect

LESSON = {"id": "kq7m2x4ab", "type": "lesson", "title": "Mind the <b>cart</b>", "files": ["shop/cart.py"]}


@pytest.mark.browser
def test_a_reminder_is_explained_marked_as_noise_and_unmarked(shop, viewer, page):
    shop.add(LESSON)
    session = shop.session()
    session.start()
    session.prompt("Look at the cart")
    session.read("shop/cart.py")
    session.stop("I did as kq7m2x4ab says.")
    base = viewer.origin + viewer.base

    page.goto(f"{base}/session?id=s1")
    reminder = page.locator("#told li").first
    expect(reminder).to_contain_text("Mind the <b>cart</b>")
    expect(reminder).to_contain_text("One of its files was touched")
    expect(reminder).to_contain_text("cited")
    reminder.get_by_role("button", name="Mark as noise").click()
    expect(reminder.get_by_role("button", name="Not noise")).to_be_visible()
    assert not shop.session("s2").read("shop/cart.py")
    page.get_by_role("button", name="Undo").click()
    expect(reminder.get_by_role("button", name="Mark as noise")).to_be_visible()
    assert "Mind the" in shop.session("s3").read("shop/cart.py")

    page.goto(f"{base}/activity")
    expect(page.locator("#use")).to_contain_text("2 sessions since")
    page.locator("#most_used a").click()
    expect(page.locator("#note #use")).to_contain_text("Told in 2 sessions, used in 1")
