"""The handbook in the viewer."""

import pytest
from playwright.sync_api import expect

from dotmem.notes import dates
from support.handbook import add_line, lines_in, retype

NOTE = "m7k2qx9fa"


@pytest.fixture
def line(shop):
    shop.add({"id": NOTE, "type": "change", "title": "The limiter trips at an eighth try", "created": "2020-01-01"})
    old = add_line(shop, "Five attempts.", NOTE, date=dates.iso())
    return add_line(shop, "Seven attempts, and no <script>alert(1)</script>.", NOTE, replaces=[old], date=dates.iso())


def test_review_shows_a_line_with_what_it_replaced_and_again_once_it_is_reworded(shop, line, viewer):
    waiting = viewer.get("review")
    assert waiting.ids == [line]
    assert "<del>Five attempts.</del>" in waiting.main and "<script>" not in waiting.main

    viewer.post("act", {"do": f"keep:{line}"})
    assert viewer.get("review").ids == []
    retype(shop, "Seven", "Nine")
    assert viewer.get("review").ids == [line]


def test_a_forgotten_line_is_in_no_history_and_can_be_restored(shop, line, viewer):
    other = add_line(shop, "No narwhal jitter.")
    viewer.post("act", {"do": f"forget:{other}"})

    history = viewer.get("notes/payment-retries.md/history").main
    assert "Five" in history and "narwhal" not in history
    assert viewer.get("forgotten").ids == [other]
    viewer.post("act", {"do": f"restore:{other}"})
    assert "No narwhal jitter." in lines_in(shop)["payment-retries.md"]


@pytest.mark.browser
def test_the_contents_lead_to_a_line_its_source_and_its_history(shop, line, page):
    page.get_by_role("link", name="Handbook").click()
    page.get_by_role("link", name="Payment retries").click()
    row = page.locator(f'[data-id="{line}"]')
    expect(row).to_contain_text("no <script>alert(1)</script>.")
    expect(row.locator(".source")).to_have_text("The limiter trips at an eighth try")

    row.locator("[data-item]").click()
    expect(page.locator("#line .revision")).to_have_count(2)
    expect(page.locator("#line del")).to_have_text("Five attempts.")
    page.get_by_role("link", name="The limiter trips").click()
    expect(page.locator("#note section", has_text="In the handbook")).to_contain_text("Seven attempts")
