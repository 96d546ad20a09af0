"""What dotmem writes around a title is never taken for a secret, whatever the title speaks of."""

import uuid
from hashlib import sha1

import pytest

from dotmem.notes.note import derived_id
from dotmem.privacy.redactor import Redactor

TITLES = [
    "Password reset emails expire",
    "Rotate the API token",
    "Secret santa export",
    "Reset the password",
    "Add --token",
    "Add --token support",
    "Use mysql -p",
]
PLACES = [
    "title: {title}\nsupersedes: [{id}]\nsession: {session}\ncommit: {commit}",
    "lessons/{slug}-{id}.md",
    "- [{title}](lessons/{slug}-{id}.md) [{id}]",
    "Forget {id}: {title}\n\n- lesson: {title} [{id}]",
    "- {title} [{id}] replaces {id}, {id} and 3 more",
    "{title} ({id})",
    "{title} ({commit})",
    "{title} ({session})",
    "{title} (src/auth/Reset2024.tsx)",
]
# The first is one of the few ids that read like a word and a number.
IDS = ["hunter234", *(derived_id(str(number)) for number in range(30))]


@pytest.mark.parametrize("title", TITLES)
def test_ids_hashes_and_paths_beside_a_title_are_no_secrets(title):
    redactor = Redactor()
    slug = "-".join(title.lower().replace("-", "").split())
    for note_id in IDS:
        commit = sha1(note_id.encode()).hexdigest()
        for place in PLACES:
            text = place.format(title=title, slug=slug, id=note_id, commit=commit, session=uuid.UUID(commit[:32]))
            assert redactor.find(text) == [], text


def test_a_password_that_is_shaped_like_an_id_still_goes():
    assert Redactor().redact("the password is hunter234") == "the password is [redacted]"


def test_notes_with_such_titles_are_committed_and_synced(shop, tmp_path):
    remote = tmp_path / "remote.git"
    shop.git("init", "-q", "--bare", str(remote))
    for title in TITLES[:3]:
        assert shop.dotmem("remember", title).stderr == ""
    shop.dotmem("sync", str(remote))
    page = shop.git("--git-dir", str(remote), "show", "main:MEMORY.md")
    assert all(title in page for title in TITLES[:3])
