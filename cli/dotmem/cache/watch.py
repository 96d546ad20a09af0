"""Lets a long-lived reader skip the look at every file, where the kernel can vouch that nothing changed.

inotify queues an event before the write that caused it returns, so an empty queue is proof. Elsewhere, and on file
systems that another machine can write to, every read checks the files.
"""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

_LOCAL = ("ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay")


def _is_local(store: str) -> bool:
    assert sys.platform == "linux"
    device = os.stat(store).st_dev
    lines = [line.split() for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()]
    same = [words for words in lines if words[2] == f"{os.major(device)}:{os.minor(device)}"]
    above = sorted((words for words in lines if Path(store).is_relative_to(words[4])), key=lambda words: len(words[4]))
    return any(words[words.index("-") + 1] in _LOCAL for words in same or above[-1:])


class Watch:
    def __init__(self, store: str) -> None:
        self.store = store
        self.inotify = None
        self.watched: set[int] = set()
        self.inode = 0
        self.trusted = False
        if sys.platform == "linux":
            from inotify_simple import INotify

            try:
                self.inotify = INotify(nonblocking=True) if _is_local(store) else None
            except OSError:
                self.inotify = None

    def is_quiet(self) -> bool:
        """Whether nothing changed since `cover` was last called. Once false, it stays so until then."""
        self.trusted = bool(self.inotify and not self.inotify.read(0) and self.trusted)
        return self.trusted and os.path.isdir(self.store) and os.stat(self.store).st_ino == self.inode

    def cover(self, folders: Iterable[str]) -> None:
        """Call after checking the files. A folder that was not yet watched during that check needs one more."""
        if not self.inotify:
            return
        from inotify_simple import flags

        changes = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        try:
            paths = (os.path.join(self.store, folder) for folder in (*folders, ".dotmem"))
            watched = {self.inotify.add_watch(path, changes) for path in paths}
            self.inode = os.stat(self.store).st_ino
        except OSError:  # out of watches, or a folder has just gone
            return
        self.trusted, self.watched = watched <= self.watched, watched

    def close(self) -> None:
        if self.inotify:
            self.inotify.close()
