"""Three clones at random work always end on one tree, with no note lost and none resurrected."""

import os
import random
import time

import pytest

from dotmem.notes import dates
from dotmem.operations import purge
from dotmem.operations.age import age
from dotmem.operations.forget import forget
from dotmem.operations.restore import restore
from dotmem.operations.save import Request, save
from dotmem.operations.sync import sync
from support.world import Shop, run

SEEDS = range(40 if os.environ.get("DOTMEM_TEST_LONG") else 3)


class Story:
    """Keeps what must hold at the end. Every text has a word of its own, so that it can be traced."""

    def __init__(self, rng):
        self.rng = rng
        self.words = {}  # by note
        self.restored = set()
        self.forgotten, self.deleted, self.edited, self.purged = set(), set(), set(), set()

    def word(self):
        return f"w{self.rng.getrandbits(64):016x}x"

    def pick(self, workspace, where="1"):
        entries = workspace.refresh().select(f"n.type != 'summary' AND {where}")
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
        if entry := self.pick(workspace, "NOT n.aged"):
            self.words[entry.id].append(word := self.word())
            self.edited.add(entry.id)
            with (clone.store / entry.path).open("a") as file:
                file.write(f"Also {word}\n")

    def delete(self, clone, workspace):
        if (entry := self.pick(workspace, "NOT n.aged")) and entry.id not in self.edited:
            self.deleted.add(entry.id)
            (clone.store / entry.path).unlink()

    def forget(self, clone, workspace):
        if entry := self.pick(workspace):
            self.forgotten.add(forget(workspace, entry.id).entry.id)

    def purge(self, clone, workspace):
        if entry := self.pick(workspace):
            purge.purge(workspace, entry.id)
            self.purged.add(entry.id)

    def restore(self, clone, workspace):
        if entry := self.pick(workspace, "n.aged"):
            self.restored.add(restore(workspace, entry.id).id)

    def age(self, clone, workspace):
        age(workspace)

    def sync(self, clone, workspace):
        sync(workspace, confirm=lambda: True)


@pytest.mark.parametrize("seed", SEEDS)
def test_three_clones_converge(tmp_path, seed):
    story, remote = Story(rng := random.Random(seed)), tmp_path / "remote.git"
    run("git", "init", "-q", "--bare", remote)
    clones = [Shop(tmp_path / name).init(remote) for name in "abc"]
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
    plan = [(step, rng.choice(clones)) for step in rng.choices(list(steps), list(steps.values()), k=40)]
    for step, clone in [*plan, *((story.sync, clone) for clone in clones * 2)]:
        with clone.workspace() as workspace:
            step(clone, workspace)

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
