"""Adds registrations to the user's files and takes them back. A receipt records what was added, and only that."""

import codecs
import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from dotmem import folders, paths
from dotmem.agents import entries
from dotmem.agents.document import SettingsFile, read
from dotmem.agents.registration import OwnFile, Registration, Setting


def _receipt_path(agent: str) -> Path:
    return Path(paths.installed_agent(agent))


def is_registered(agent: str) -> bool:
    return _receipt_path(agent).exists()


def _digest(text: str | None) -> str:
    return hashlib.sha256((text or "").encode()).hexdigest()


class Plan:
    """The changes that give an agent the wanted registrations, or that uninstall dotmem if none are wanted.

    Everything is read and checked before anything is written.
    """

    def __init__(self, agent: str, wanted: list[Registration]) -> None:
        self.agent = agent
        self.wanted = wanted
        self._work_out()

    def _work_out(self) -> None:
        self.texts: dict[Path, str | None] = {}  # The new text of each file that changes. None deletes it.
        self.kept: list[Registration] = []  # Those not added, as the user has their own by that name.
        # Files that are not wanted now stay in it: they belong to another of the user's CODEX_HOMEs, or the like.
        self.receipt: dict[str, Any] = {"added": {}, "made": {}, "digests": {}, "created": [], "blanks": {}}
        self.receipt |= folders.read_state(_receipt_path(self.agent))
        settings = [item for item in self.wanted if isinstance(item, Setting)]
        if self.wanted:
            files = list(dict.fromkeys(item.file for item in settings))
        else:
            files = [Path(name) for name in self.receipt["added"]]
        for file in files:
            self._plan_settings(file, [item for item in settings if item.file == file])
        for item in self.wanted:
            if isinstance(item, OwnFile):
                self._plan_file(item)
        if not self.wanted:
            self.texts |= {file: None for file in map(Path, self.receipt["digests"]) if self._is_as_written(file)}

    def _plan_settings(self, file: Path, settings: list[Setting]) -> None:
        blank = self.receipt["blanks"].setdefault(str(file), settings[0].blank if settings else "{}")
        document = SettingsFile(file, blank)
        made = self.receipt["made"].setdefault(str(file), [])
        before = self.receipt["added"].get(str(file), [])
        for entry in before:
            if entry not in map(entries.entry, settings):
                entries.remove(document, entry)
        added = self.receipt["added"][str(file)] = []
        for setting in settings:
            if entries.add(document, setting, made) or entries.entry(setting) in before:
                added.append(entries.entry(setting))
            elif not setting.listed:
                self.kept.append(setting)
        for keys in sorted(made, key=len, reverse=True):
            if document.get(keys) in ([], {}):
                document.delete(keys)
        if document.text != document.original:
            empty = document.text.strip() in ("", blank) and str(file) in self.receipt["created"]
            self.texts[file] = None if empty and not file.is_symlink() else document.text

    def _is_as_written(self, file: Path) -> bool:
        return _digest(read(file)) in self.receipt["digests"].get(str(file), ())

    def _plan_file(self, item: OwnFile) -> None:
        present = read(item.file)
        if present not in (None, item.text) and not self._is_as_written(item.file):
            self.kept.append(item)
            return
        # The old text's digest is kept too, because the receipt is written first.
        self.receipt["digests"][str(item.file)] = [_digest(item.text), _digest(present or item.text)]
        if present != item.text:
            self.texts[item.file] = item.text

    def carry_out(self) -> list[str]:
        """Write the changes, and return a line for the user on each file that changed."""
        self._work_out()  # Once more, since a running agent writes to these files too
        new = (path for file in self.texts for path in (file, *file.parents) if not os.path.lexists(path))
        self.receipt["created"] = sorted({*self.receipt["created"], *map(str, new)})
        if self.wanted:
            folders.write_state(_receipt_path(self.agent), self.receipt)
        lines = []
        for file, text in self.texts.items():
            _write(file, text)
            added = (item.what for item in self.wanted if item.file == file and item not in self.kept)
            what = " and ".join(dict.fromkeys(added))
            if what:
                lines.append(f"Added {what}: {file}")
            elif text is None:
                lines.append(f"Removed {file}")
            else:
                lines.append(f"Removed dotmem from {file}")
        if not self.wanted:
            for folder in reversed(self.receipt["created"]):
                with suppress(OSError):
                    os.rmdir(folder)
            folders.remove(_receipt_path(self.agent))
        return lines + [f"Kept your own in place of {item.what}: {item.file}" for item in self.kept]


def _write(file: Path, text: str | None) -> None:
    if text is None:
        folders.remove(file)
        return
    target = file.resolve()  # people keep these files as links into a dotfiles repository
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
    has_bom = target.exists() and target.read_bytes().startswith(codecs.BOM_UTF8)
    folders.write_atomic(target, text.encode("utf-8-sig" if has_bom else "utf-8"), mode)
