import json
import os

import pytest

from dotmem.capture.redaction import redact_events
from dotmem.events.event import READ, TOOL, Event
from dotmem.privacy.env_files import EnvValues
from dotmem.privacy.redactor import Redactor
from dotmem.privacy.seen_secrets import SeenSecrets
from support.agents import write
from support.world import everything_under


def gate_with(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return Redactor(env=EnvValues(lambda: [str(folder)]))


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        (".env", "HOOK=Heron2211-Oak", "Heron2211-Oak"),
        (".env.local", "export DB_PASSWORD='swordfish' # mine", "swordfish"),
        ("apps/web/.env.production", 'RELAY="plum orchard gate"', "plum orchard gate"),
        ("deploy/prod.env", "URL=postgres://app:otter%40slide@db/shop", "otter@slide"),
        (".env", "# OLD_HOOK=lantern-moss", "lantern-moss"),
        (".env", 'BROKEN="lantern-moss', "lantern-moss"),
        (".env", "HOOK=lantern moss&co", "lantern%20moss%26co"),
        (".env", "HOOK=Heron2211-Oak-and-ash-42", "Heron2211-O...-ash-42"),
    ],
)
def test_a_value_goes_wherever_it_turns_up(tmp_path, name, content, shown):
    assert gate_with(tmp_path, {name: content}).redact(f"We got '{shown}' back") == "We got '[redacted]' back"


def test_settings_and_placeholders_stay(tmp_path):
    settings = "A=true\nB=3000\nC=development\nD=localhost\nE=http://localhost:3000/api\nF=us-east-1\nAPP_NAME=my-shop"
    stand_ins = "DB_PASSWORD=postgres\nSESSION_SECRET=session\nAPI_KEY=fill-me-in\nDB_USER=shopper\nDB_PASS=shopper"
    redactor = gate_with(
        tmp_path, {".env": f"{settings}\n{stand_ins}", ".env.example": "API_KEY=fill-me-in\nB=only-here"}
    )
    text = " ".join(line.partition("=")[2] for line in f"{settings}\n{stand_ins}\nB=only-here".splitlines())
    assert redactor.redact(text) == text


def test_only_a_sure_secret_holds_an_existing_note_back(tmp_path):
    redactor = gate_with(tmp_path, {".env": "BUCKET=shop-uploads\nHOOK=Heron2211-Oak"})
    assert [finding.value for finding in redactor.find("shop-uploads has Heron2211-Oak")] == ["Heron2211-Oak"]


def test_no_digest_of_a_value_is_kept(tmp_path):
    content = "DB_PASSWORD=Heron2211-Oak"
    redactor = gate_with(tmp_path, {".env": content})
    seen = SeenSecrets(redactor)
    redact_events([Event(TOOL, action=READ, paths=[".env"], output=content)], redactor, seen)
    assert seen.take_learned() == []


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / ".env")
    assert gate_with(tmp_path, {".env.local": "HOOK=lantern-moss"}).redact("lantern-moss") == "[redacted]"


def test_values_of_every_worktree_reach_neither_model_nor_disk(shop, home, api, tmp_path):
    shop.git("worktree", "add", "-q", str(tmp_path / "feature"))
    write(tmp_path / "feature/api/.env", "RELAY=lantern-moss\n")
    session = shop.session()
    session.prompt("Why is lantern-moss refused?")
    session.fail("pytest -q", "FAILED tests/test_hook.py::test_relay - assert '' == 'lantern-moss'")
    session.edit("shop/cart.py", "a", "b")
    session.run("git commit -am 'Send lantern-moss'", "[main 422c0e6] Send lantern-moss")
    session.stop("It was refused because lantern-moss was never sent.")
    session.end()
    shop.dotmem("remember", "The relay is lantern-moss")
    kept = everything_under(shop.store, shop.project.state.data, shop.project.state.cache) + json.dumps(api.requests)
    assert "test_relay" in kept and "The relay is [redacted]" in kept
    assert "lantern-moss" not in kept


def test_reflection_sends_only_changed_lines_and_no_value(shop, api):
    shop.write("client.py", "def connect():\n    marmot = 1\n    retries = 1\n")
    shop.commit("Add the client")
    shop.write("client.py", "def connect():\n    marmot = 1\n    retry('lantern-moss', 'Heron2211-Oak')\n")
    shop.commit("Retry with lantern-moss")
    shop.write(".env", "RELAY=lantern-moss\n")
    api.answer("", {"lessons": []})
    shop.dotmem("reflect", "HEAD")
    sent = json.dumps(api.requests)
    assert "retry('[redacted]', '[redacted]')" in sent
    assert not any(text in sent for text in ("lantern-moss", "marmot", "def connect"))
