"""Clones at random work always end on one tree, with no note lost and none resurrected.

There are three at the start. They are copied, restored from their mirrors, squashed and replaced by shallow clones.
"""

import copy
import os
import random
import shutil
import time

import pytest

from dotmem.errors import DotmemError
from dotmem.notes import dates
from dotmem.operations import purge
from dotmem.operations.age import age
from dotmem.operations.forget import forget
from dotmem.operations.recover import recover
from dotmem.operations.restore import restore
from dotmem.operations.save import Request, save
from dotmem.operations.sync import sync
from support.sharing import do
from support.world import Shop, run

pytestmark = pytest.mark.slow

SEEDS = range(40 if os.environ.get("DOTMEM_TEST_LONG") else 3)
MAX_CLONES = 4


class Story:
    """Keeps what must hold at the end. Every text has a word of its own, so that it can be traced."""

    def __init__(self, rng, folder, object_format):
        self.rng = rng
        self.folder = folder
        self.remote = folder / "remote.git"
        run("git", "init", "-q", "--bare", f"--object-format={object_format}", self.remote)
        self.clones = [Shop(folder / name).init(self.remote) for name in "abc"]
        self.words = {}  # by note
        self.restored = set()
        self.forgotten, self.deleted, self.edited, self.purged = set(), set(), set(), set()

    def word(self):
        return f"w{self.rng.getrandbits(64):016x}x"

    def pick(self, workspace, aged=None):
        notes = workspace.catalog.everything()
        entries = [note for note in notes if note.type != "summary" and aged in (None, note.aged)]
        entries.sort(key=lambda entry: self.words[entry.id][0])
        return self.rng.choice(entries) if entries else None

    def save(self, clone, workspace):
        word = self.word()
        self.words[save(workspace, Request(f"LESSON: mind {word}", by_person=self.rng.random() < 0.5))[0].id] = [word]

    def observe(self, clone, workspace):
        created = dates.iso(time.time() - self.rng.choice([1, 45, 46, 250]) * 86400)
        words = [self.word() for _ in range(self.rng.randint(1, 6))]
        notes = [
            {
                "id": word,
                "type": self.rng.choice(["decision", "bugfix"]),
                "title": f"About {word}",
                "concepts": ["db"],
                "created": created,
            }
            for word in words
        ]
        self.words |= {note.id: [note.id] for note in clone.add(*notes)}

    def edit(self, clone, workspace):
        if entry := self.pick(workspace, aged=False):
            self.words[entry.id].append(word := self.word())
            self.edited.add(entry.id)
            with (clone.store / entry.path).open("a") as file:
                file.write(f"Also {word}\n")

    def delete(self, clone, workspace):
        if (entry := self.pick(workspace, aged=False)) and entry.id not in self.edited:
            self.deleted.add(entry.id)
            (clone.store / entry.path).unlink()

    def forget(self, clone, workspace):
        if entry := self.pick(workspace):
            self.forgotten.add(forget(workspace, entry.id).note.id)

    def purge(self, clone, workspace):
        if entry := self.pick(workspace):
            try:
                purge.purge(workspace, entry.id)
            except DotmemError as error:  # a copy of the project has the text until it syncs
                places = [line for line in str(error).splitlines() if line.startswith("  ")]
                if not places or not all("copy of this project" in place for place in places):
                    raise
            self.purged.add(entry.id)

    def restore(self, clone, workspace):
        if entry := self.pick(workspace, aged=True):
            self.restored.add(restore(workspace, entry.id).id)

    def age(self, clone, workspace):
        age(workspace)

    def sync(self, clone, workspace):
        sync(workspace, confirm=lambda _: True)

    def copy_folder(self, clone, workspace):
        """The original goes on too, unless there are enough clones. Edits that are not yet committed are in both."""
        twin = copy.copy(clone)
        twin.root = shutil.copytree(clone.root, self.folder / self.word())
        twin.store = twin.root / ".memory"
        self.clones.append(twin.init())
        if len(self.clones) > MAX_CLONES:
            self.clones.remove(clone)

    def delete_store(self, clone, workspace):
        self.save(clone, workspace)  # this also commits any hand edits, which the mirror would lack
        shutil.rmtree(clone.store)
        clone.init()

    def squash(self, clone, workspace):
        self.observe(clone, workspace)
        age(workspace)  # the old ones of those notes are now in this history alone
        clone.store_git("checkout", "-q", "--orphan", "squashed")
        clone.store_git("commit", "-qam", "Squash")
        clone.store_git("branch", "-M", "main")
        recover(workspace)

    def clone_shallowly(self, clone, workspace):
        """The clone hands in its work, and a shallow one takes its place."""
        self.sync(clone, workspace)
        shallow = Shop(self.folder / self.word())
        shallow.git("clone", "-q", "--depth=1", self.remote.as_uri(), ".memory")
        self.clones[self.clones.index(clone)] = shallow.init()


@pytest.mark.parametrize("seed", SEEDS)
def test_three_clones_converge(tmp_path, seed):
    rng = random.Random(seed)
    story = Story(rng, tmp_path, "sha256" if seed % 3 == 2 else "sha1")
    clones, remote = story.clones, story.remote
    steps = {
        story.save: 2,
        story.observe: 4,
        story.edit: 4,
        story.delete: 1,
        story.forget: 2,
        story.purge: 0.5,
        story.age: 3,
        story.restore: 1.5,
        story.sync: 8,
    }
    upheavals = [story.copy_folder, story.delete_store, story.squash, story.clone_shallowly]
    steps |= dict.fromkeys(upheavals, 0.5)
    plan = rng.choices(list(steps), list(steps.values()), k=34)
    for step in upheavals:  # each at least once, when there is something to lose
        plan.insert(rng.randint(10, len(plan)), step)
    for step in plan:
        clone = rng.choice(clones)
        print(step.__name__, clone.root.name)  # pytest shows the story if it ends badly
        with clone.workspace() as workspace:
            step(clone, workspace)
    for clone in clones * 2:
        do(clone, sync, confirm=lambda _: True)

    assert len({clone.store_git("rev-parse", "HEAD^{tree}") for clone in clones}) == 1
    expected = story.words.keys() - story.forgotten - story.purged - (story.deleted - story.edited)
    either = story.deleted & story.restored - story.edited  # two people's wishes, in no order
    expected |= either.intersection(note["id"] for note in clones[0].notes()) - story.forgotten - story.purged
    for clone in [*clones, Shop(tmp_path / "fresh").init(remote)]:
        assert clone.store_git("status", "--porcelain") == ""
        notes = [note for note in clone.notes() if note["type"] != "summary"]
        assert sorted(note["id"] for note in notes) == sorted(expected)
        assert all(word in note["title"] + note["body"] for note in notes for word in story.words[note["id"]])
        sources = [source for note in clone.notes("summary") for source in note["sources"]]
        assert len(sources) == len(set(sources))
        visible, history = (
            clone.store_git("grep", "-h", "", "--", ":!.dotmem"),
            clone.store_git("log", "--all", "-p", "-m", "--", ":!.dotmem"),
        )
        assert not [name for name in story.words.keys() - expected if story.words[name][0] in visible]
        assert not [
            name
            for name in story.purged
            for word in story.words[name]
            if any(f"{lead} {word}" in history for lead in ("About", "Also", "mind"))
        ]
