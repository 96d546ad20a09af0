"""The viewer in a real Chromium."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from dotmem.viewer import templating
from support.world import Shop

pytestmark = pytest.mark.browser
NOTES = [
    {"id": "pool1", "title": "Pool connections leak", "body": "Close them.", "created": "2026-01-02T10:00:00Z"},
    {"id": "tax1", "title": "Round tax once", "body": "Per invoice.", "created": "2026-01-01T10:00:00Z"},
]
PAGES = (
    "",
    "/handbook",
    "/review",
    "/todo",
    "/recap",
    "/forgotten",
    "/personal",
    "/sessions",
    "/context",
    "/activity",
    "/settings",
    "/notes/odd/timeline",
    "/notes/odd/edit",
    "/notes/odd",
)


def test_a_citation_opens_once_the_browser_is_let_in(shop, viewer, browser, tmp_path):
    shop.add(*NOTES)
    context, citation = browser.new_context(), f"{viewer.origin}{viewer.base}/notes/pool1"
    cited, first = context.new_page(), context.new_page()
    cited.goto(citation)
    expect(cited.locator("h1")).to_contain_text("not been let in")
    (tmp_path / "launch.html").write_bytes(templating.render("launch", url=viewer.url))
    first.goto((tmp_path / "launch.html").as_uri(), wait_until="commit")
    expect(first).to_have_url(viewer.origin + viewer.base)
    expect(cited.locator("h1")).to_have_text("Pool connections leak")
    cited.goto(f"{citation}?token=of-an-earlier-run")
    expect(cited.locator("h1")).to_have_text("Pool connections leak")
    assert cited.url == citation


def test_another_local_server_gets_nothing_and_can_change_nothing(shop, viewer, page):
    shop.add(*NOTES)
    received = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(str(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            action = f"{viewer.origin}{viewer.base}/act"
            button = '<button name="do" value="forget:pool1">Go</button>'
            self.wfile.write(f'<form method="post" action="{action}">{button}</form>'.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}")
        assert page.evaluate("localStorage.length") == 0
        page.click("button")
        expect(page.locator("body")).to_contain_text("only its own pages")
        server.shutdown()
    assert received and not re.search(f"(?i)cookie|{viewer.token}", "".join(received))
    assert viewer.get("notes/pool1").status == 200


def test_notes_arrive_live_and_the_page_says_when_the_viewer_stops(shop, viewer, page):
    expect(page.get_by_text("Nothing remembered yet")).to_be_visible()
    shop.dotmem("remember", "Deploys need the VPN")
    expect(page.locator(".row.fresh")).to_contain_text("Deploys need the VPN")
    page.fill("#q", "vpn")
    expect(page.locator(".row mark")).to_have_count(1)
    shop.dotmem("remember", "The VPN drops at midnight")
    expect(page.locator(".row")).to_have_count(2)
    expect(page.locator("#q")).to_be_focused()
    viewer.stop()
    expect(page.get_by_text("Stopped", exact=True)).to_be_visible()


def test_finding_and_curating_by_keyboard(shop, viewer, page):
    shop.add(*NOTES)
    expect(page.locator(".row")).to_have_count(2)
    for key in "jjk":
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="Pool connections leak")).to_be_focused()
    page.keyboard.type("/invoices\n")
    expect(page.get_by_role("link", name="Round tax once")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".prose mark")).to_have_text("invoice")
    page.keyboard.press("p")
    expect(page.locator("#history")).to_contain_text("pinned: true")
    page.keyboard.press("e")
    expect(page.locator("textarea")).to_be_focused()
    page.keyboard.press("ControlOrMeta+End")
    page.keyboard.type("Never per line.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".prose")).to_contain_text("Never per line.")
    page.keyboard.press("f")
    expect(page.locator("#toast")).to_contain_text("Forgot “Round tax once”")
    assert shop.commits()[:3] == ["Forget tax1: Round tax once", "Edit: Round tax once", "Pin: Round tax once"]
    page.keyboard.type("gs")
    expect(page.locator("h1")).to_have_text("Sessions")
    page.go_back()
    expect(page.locator("#q")).to_have_value("invoices")


def test_typed_text_survives_a_stray_click_and_a_stopped_viewer(shop, viewer, page):
    shop.add(*NOTES)
    page.goto(f"{viewer.origin}{viewer.base}/notes/pool1/edit")
    page.fill("textarea", "Half a thought")
    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("link", name="Sessions").click()
    viewer.stop()
    page.get_by_role("button", name="Save and commit").click()
    expect(page.locator("#toast")).to_contain_text("The viewer has stopped")
    expect(page.locator("textarea")).to_have_value("Half a thought")


def test_replacing_an_edit_made_meanwhile_takes_a_deliberate_step(shop, viewer, page):
    shop.add(*NOTES)
    page.goto(f"{viewer.origin}{viewer.base}/notes/pool1/edit")
    page.fill("textarea", page.input_value("textarea") + "\nFrom the browser.")
    file = next(shop.store.rglob("*pool1.md"))
    file.write_text(file.read_text() + "From an editor.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".diff del")).to_have_text("From an editor.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("checkbox")).to_be_focused()
    assert file.read_text().endswith("From an editor.")
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Replace it").click()
    expect(page.locator(".prose")).to_contain_text("From the browser.")


def test_the_theme_projects_and_settings(shop, viewer, page, tmp_path):
    other = Shop(tmp_path / "billing").init()
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("background-color", "rgb(23, 22, 20)")
    page.get_by_label("Light or dark").click()
    page.reload()
    page.get_by_title("Switch project").click()
    expect(page.locator("html")).to_have_css("background-color", "rgb(252, 251, 249)")
    page.get_by_role("link", name="billing").click()
    expect(page).to_have_title("Notes · billing · dotmem")
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Age by itself").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("Settings saved.")
    assert other.json("config") == shop.json("config") | {"auto_age": False}


def test_markup_in_a_note_stays_text_and_every_page_fits_a_phone(shop, viewer, page):
    odd = '"></textarea></title><b id=leak>' + "W" * 150
    body = f"## Learned\n- {odd}<script>document.title = 1</script>\n\n![i]({viewer.origin}/image) [a](javascript:1)"
    fields = {
        "title": odd,
        "body": body,
        "concepts": [odd],
        "files": [odd],
        "branch": odd,
        "agent": odd,
        "session": odd,
    }
    shop.add({"id": "odd", "type": odd, **fields}, {"id": "sitting", "type": "session", **fields})
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": 340, "height": 700})
    for path in (f"?q={odd}&concept={odd}", f"/session?id={odd}", *PAGES):
        page.goto(viewer.origin + viewer.base + path)
        page.wait_for_selector("#main")
        if path == "/notes/odd":
            page.click(".revision summary")
            expect(page.locator(".diff")).to_contain_text(odd)
            expect(page.locator("h1")).to_have_text(odd)
        assert page.locator("#leak, body script, img, [href^=javascript]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path
    assert all(url.startswith(viewer.origin + viewer.base) for url in requested)


def test_why_is_reached_from_a_file_name_and_from_the_search_box(shop, viewer, page):
    shop.write("shop/cart.py", "def total(prices):\n    return sum(prices)  # <i>no discount</i>\n")
    shop.commit("Drop <b>discounts</b>\n\nThe till applies them.")
    shop.add({"id": "cents", "type": "decision", "title": "Prices are cents", "files": ["shop/cart.py"]})
    page.goto(f"{viewer.origin}{viewer.base}/notes/cents")
    page.get_by_label("Why shop/cart.py").click()
    expect(page.locator(".reason .title")).to_have_count(3)
    page.get_by_role("link", name="Prices are cents").click()
    expect(page.locator("h1")).to_have_text("Prices are cents")

    page.goto(viewer.origin + viewer.base)
    page.fill("#q", "shop/cart.py:2")
    page.get_by_role("link", name="Why is shop/cart.py:2 as it is?").click()
    latest = page.locator(".reason", has_text="Drop <b>discounts</b>")
    expect(latest.locator("blockquote")).to_have_text("The till applies them.")
    expect(latest.locator("ins")).to_contain_text("<i>no discount</i>")
    page.get_by_label("File, lines or symbol").fill("shop/cart.py:9")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("has 2 lines")
