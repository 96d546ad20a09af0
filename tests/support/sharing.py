"""What tests of several clones share."""

import time

from dotmem.notes import dates
from dotmem.operations.sync import sync

OLD = dates.iso(time.time() - 50 * 86400)
NOTE = {
    "id": "pool",
    "type": "bugfix",
    "title": "Pool connections leak marmots",
    "body": "One\n\nTwo\n\nThe walrus holds the connection open",
    "created": OLD,
}


def do(shop, operation, *arguments, **options):
    with shop.workspace() as workspace:
        return operation(workspace, *arguments, **options)


def are_level(clones):
    return len({clone.store_git("rev-parse", "HEAD") for clone in clones}) == 1


def converge(*clones):
    for clone in (*clones, *clones[:-1]):
        do(clone, sync, confirm=lambda _: True)
    if not are_level(clones):
        do(clones[-1], sync, confirm=lambda _: True)
        assert are_level(clones)
    assert not any(clone.store_git("status", "--porcelain") for clone in clones)
    assert "<<<<<<<" not in clones[0].store_git("log", "-p")
    notes = clones[0].notes()
    for clone in clones[1:]:
        assert clone.notes() == notes, (clone.notes(), notes)
    return {note["id"]: note for note in notes}


def edit(shop, old, new):
    [path] = shop.store.glob("observations/*/*-pool.md")
    path.write_text(path.read_text().replace(old, new))
    return path
