"""A sync sends no secret, in any file or message of any commit, and each way out that it names works."""

import re

import pytest

from dotmem.operations.sync import sync
from support.sharing import converge, do, edit
from support.world import everything_under

pytestmark = pytest.mark.rewriting

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
PLACES = {
    "a note": ("lessons/deploy.md", f"# Deploying\nUse the CI bot.\ntoken {TOKEN}\n", "Notes"),
    "another file": ("config.yaml", f"token: {TOKEN}\n", "Notes"),
    "a UTF-16 file": ("lessons/deploy.txt", f"Use the CI bot with {TOKEN}\n".encode("utf-16"), "Notes"),
    "a page": ("MEMORY.md", f"# Project memory\n\nUse {TOKEN}\n", "Notes"),
    "a credential file": (".env", "DATABASE=Wombat77Fig\n", "Notes"),
    "a name": (f"{TOKEN}.md", "Use the CI bot.\n", "Notes"),
    "a message": ("lessons/deploy.md", "Use the CI bot.\n", f"Notes\n\nMade with {TOKEN}"),
}


def commit_by_hand(shop, path, content, message):
    shop.write(f".memory/{path}", content)
    shop.store_git("add", "-A")
    shop.store_git("commit", "-qm", message)
    return shop.store_git("rev-parse", "HEAD")


def way_out(refusal, word):
    return next(command for command in re.findall("`dotmem (.*?)`", refusal) if word in command).split()


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("since_removed", [False, True])
def test_a_secret_in_any_outgoing_commit_is_refused_and_can_be_redacted(pair, remote, place, since_removed):
    shop = pair[0]
    path, content, message = PLACES[place]
    commit = commit_by_hand(shop, path, content, message)
    if since_removed:
        (shop.store / path).unlink()
    shop.add({"id": "later", "title": "Written afterwards"})
    refusal = shop.dotmem("sync", code=2).stderr
    assert commit[:10] in refusal and TOKEN not in refusal and "afterwards" not in everything_under(remote)
    shop.dotmem(*way_out(refusal, "--redact"))
    sent = everything_under(remote).replace("\0", "")
    assert "afterwards" in sent and TOKEN not in sent and "Wombat77Fig" not in sent
    if not since_removed and place != "a page":
        assert (shop.store / path).read_bytes() == (content if isinstance(content, bytes) else content.encode())
    shop.dotmem("sync")


@pytest.mark.parametrize(
    ("place", "way"), [("a note", "--purge"), ("a message", "allow"), ("a credential file", "allow")]
)
def test_the_other_ways_out_work(pair, remote, place, way):
    shop = pair[0]
    commit_by_hand(shop, *PLACES[place])
    shop.dotmem(*way_out(shop.dotmem("sync", code=2).stderr, way), stdin="y\n")
    shop.dotmem("sync")
    sent = everything_under(remote)
    assert (TOKEN in sent or "Wombat77Fig" in sent) == (way == "allow")


def test_a_secret_that_a_merge_commit_brings_is_refused(pair):
    shop = pair[0]
    shop.store_git("checkout", "-qb", "side")
    commit_by_hand(shop, "lessons/side.md", "From the side\n", "Side")
    shop.store_git("checkout", "-q", "main")
    shop.store_git("merge", "--no-ff", "--no-commit", "side")
    merge = commit_by_hand(shop, *PLACES["another file"])
    assert merge[:10] in shop.dotmem("sync", code=2).stderr


def test_what_the_remote_already_has_stops_nobody(pair):
    one, other = pair
    edit(one, "Two", TOKEN)
    one.store_git("commit", "-qam", "Edit")
    one.store_git("push", "-q")
    sent = one.store_git("rev-parse", "HEAD")
    other.add({"title": "Reset the password, then rotate the token"})
    commit_by_hand(other, *PLACES["a message"])
    assert do(other, sync, redact=True).redacted == 1
    converge(one, other)
    assert sent in one.store_git("rev-list", "HEAD")
