"""Curating notes and changing settings, and the history that follows."""

import html
import re

import pytest

from dotmem import settings

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
OLD = {"created": "2020-03-04T10:00:00Z", "type": "decision"}


@pytest.fixture
def file(shop):
    shop.add({"id": "pool1", "title": "Pool connections leak", "body": "Close them by hand."})
    return next(shop.store.rglob("*pool1.md"))


def form_in(reply):
    text = html.unescape(re.search(r"(?s)<textarea[^>]*>\n(.*)</textarea>", reply.main)[1])
    fields = dict(re.findall(r'name="(version|title|personal)" value="([^"]*)"', reply.main))
    return {"text": text, "type": "".join(re.findall(r'<option value="(\w+)" selected', reply.main)), **fields}


def edited(form, old, new):
    return form | {"text": form["text"].replace(old, new)}


def test_an_edit_is_one_commit_and_shows_as_a_diff(shop, viewer, file):
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    shop.dotmem("flush")
    before, form = shop.commits(), form_in(viewer.get("notes/pool1/edit"))
    assert viewer.post("notes/pool1/edit", form).status == 303
    assert shop.commits() == before
    assert viewer.post("notes/pool1/edit", edited(form, "by hand", "in <finally> & 早く")).status == 303
    assert shop.commits() == ["Edit: Pool connections leak", *before]
    assert file.read_bytes().endswith("Close them in <finally> & 早く.\r\n".encode())
    history = viewer.get("notes/pool1/history").main
    assert '<del class="removed">Close them <mark>by hand</mark>.</del>' in history
    assert '<ins class="added">Close them <mark>in &lt;finally&gt; &amp; 早く</mark>.</ins>' in history


def test_an_edit_made_meanwhile_is_not_overwritten_and_neither_text_is_lost(shop, viewer, file):
    mine = edited(form_in(viewer.get("notes/pool1/edit")), "by hand", "from the browser")
    file.write_text(file.read_text() + "Typed in an editor.\n")
    reply = viewer.post("notes/pool1/edit", mine)
    assert reply.status == 409 and "Typed in an editor." in file.read_text()
    assert form_in(reply)["text"] == mine["text"] and '"removed">Typed in an editor.' in reply.main
    assert viewer.post("notes/pool1/edit", form_in(reply)).status == 303
    assert file.read_text().endswith(f"---\n{mine['text']}\n")
    assert '"added">Typed in an editor.' in viewer.get("notes/pool1/history").main


def test_a_refused_edit_comes_back_with_its_text(viewer, file):
    form, before = form_in(viewer.get("notes/pool1/edit")), file.read_text()
    for cause, change in {
        "like a secret": {"text": SECRET},
        "a title": {"title": " "},
        "cannot become": {"type": "summary"},
    }.items():
        reply = viewer.post("notes/pool1/edit", form | {"text": "Changed."} | change)
        assert (reply.status, cause in reply.main, form_in(reply)["text"]) == (
            400,
            True,
            change.get("text", "Changed."),
        )
    assert file.read_text() == before
    file.unlink()
    assert form_in(viewer.post("notes/pool1/edit", form)) == form


@pytest.mark.parametrize(
    "typed",
    [
        "# Use pnpm\n\nIt is faster.\n",
        "Use pnpm\r\nIt is faster.\r\n",
        "---\ntags: [js]\n---\n# Use pnpm\nIt is faster.\n",
    ],
)
def test_a_note_that_was_typed_by_hand_keeps_its_identity_when_all_its_text_is_replaced(shop, viewer, typed):
    shop.write(".memory/lessons/pnpm.md", typed)
    [before] = shop.json("search", "pnpm")
    path = f"notes/{before['id']}/edit"
    assert viewer.post(path, form_in(viewer.get(path)) | {"text": "---\nid: other\n---\nAll new."}).status == 303
    [after] = shop.json("show", before["id"])
    assert [after[name] for name in ("title", "type", "concepts")] == ["Use pnpm", "lesson", before["concepts"]]
    assert after["body"] == "---\nid: other\n---\nAll new."


def test_a_personal_note_that_is_gone_is_saved_again_as_a_personal_one(shop, viewer):
    note = shop.json("remember", "--personal", "LESSON: the client is called Zebulon")
    form = form_in(viewer.get(f"notes/{note['id']}/edit"))
    shop.dotmem("forget", note["id"])
    assert viewer.post(f"notes/{note['id']}/edit", form | {"as_new": "1"}).status == 303
    assert [hit["origin"] for hit in shop.json("search", "Zebulon")] == ["personal"]


def test_secrets_and_private_spans_reach_no_page(shop, viewer, file):
    form, head = form_in(viewer.get("notes/pool1/edit")), file.read_text()
    for middle in ("hush-one", "hush-two"):  # far enough from the tags that a diff's context would miss them
        file.write_text(f"{head}{SECRET}\n<private>\na\nb\nc\nd\n{middle}\ne\nf\ng\nh\n</private>\n")
        shop.store_git("commit", "-qam", f"Add {SECRET}")
    replies = [viewer.get(f"notes/pool1{page}") for page in ("", "/history", "/edit", "/timeline")]
    replies += [viewer.get(page) for page in ("", "?q=pool", "context", "settings")]
    replies.append(viewer.post("notes/pool1/edit", form))
    assert not [reply for reply in replies if SECRET in reply.text or "hush-" in reply.text]
    assert "[redacted]" in replies[1].main and "dotmem edit pool1" in replies[2].main
    assert "hush-two" in file.read_text()


def test_history_follows_a_moved_file(shop, viewer, file):
    file.rename(shop.store / "moved.md")
    assert "not committed yet" in viewer.get("notes/pool1/history").main
    shop.dotmem("flush")
    history = viewer.get("notes/pool1/history").main
    assert history.count("<details") == 2 and history.count("Close them by hand.") == 1


def test_history_leaves_out_another_note_that_had_the_path(shop, viewer, file):
    file.unlink()
    shop.dotmem("flush")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("---\nid: later\n---\nSomething else.\n")
    shop.dotmem("flush")
    history = viewer.get("notes/later/history").main
    assert "Something else." in history and "Close them" not in history


def test_pin_restore_and_forget_are_commits(shop, viewer):
    shop.add(*({"id": name, "title": f"Chose {name} for the queue", **OLD} for name in ("redis", "kafka", "sqs")))
    shop.dotmem("age")
    [summary] = viewer.get("?type=summary").ids
    assert {"kafka", "redis", "sqs"} <= set(viewer.get(f"notes/{summary}").ids)
    assert f'/notes/{summary}"' in viewer.get("notes/redis").main.partition("<b>Aged</b>")[2]
    for action in ("restore", "pin", "unpin"):
        assert viewer.post("act", {"do": f"{action}:redis"}).status == 303
        assert shop.commits()[0] == f"{action.title()}: Chose redis for the queue"
    assert viewer.get("act?do=forget:kafka").status == 404
    assert viewer.post("act", {"do": "forget:kafka"}).status == 303
    assert shop.commits()[0].startswith("Forget kafka: ") and viewer.get("notes/kafka").status == 404
    history = viewer.get(f"notes/{summary}/history").main
    assert "since been forgotten" in history and "Chose kafka" not in history


def test_only_harmless_settings_can_be_changed(shop, viewer):
    harmless = {"context_tokens": "1,500", "context_types": "lesson, decision", "just_in_time": "false"}
    harmless |= {"auto_age": "false", "summarize_after_days": "45", "distill_after_days": "180"}
    before = shop.json("config")
    for name in settings.HELP.keys() - harmless.keys():
        for spelling in (name, name.upper().replace("_", "-")):
            assert viewer.post("settings", harmless | {spelling: "1"}).status == 403
    refused = viewer.post("settings", harmless | {"distill_after_days": "soon"})
    assert refused.status == 400 and 'value="soon"' in refused.main
    assert shop.json("config") == before
    assert viewer.post("settings", harmless).status == 303
    changed = {"context_tokens": 1500, "context_types": ["lesson", "decision"], "summarize_after_days": 45}
    assert shop.json("config") == before | changed | {"just_in_time": False, "auto_age": False}
    assert 'value="1500"' in viewer.get("settings").main
    assert settings.load().context_tokens == 2000  # other projects are as they were


def test_settings_that_hold_secrets_are_not_shown(shop, viewer):
    shop.dotmem("config", "base_url", "https://dev:hunter2@example.com")
    shop.dotmem("config", "secret_patterns", "code(name|word)-owl")
    page = viewer.get("settings").main
    assert "https://example.com" in page and "hunter2" not in page and "-owl" not in page
