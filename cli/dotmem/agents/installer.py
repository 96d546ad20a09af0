"""Adding registrations to the user's files and taking them back. A receipt records what was added, and only that."""

import json
import os
import stat
from collections.abc import MutableMapping, MutableSequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from dotmem import folders
from dotmem.agents.registration import OwnFile, Registration, Setting, is_our_hook
from dotmem.errors import InputError
from dotmem.text import decode


def _receipt_path(agent: str) -> Path:
    return Path(folders.data_dir(), "agents", f"{agent}.json")


def is_registered(agent: str) -> bool:
    return _receipt_path(agent).exists()


def _read(file: Path) -> str | None:
    return decode(file.read_bytes()) if file.exists() else None


class Document:
    """A settings file, parsed."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.text = _read(file)
        self.data = self._parse()

    def _parse(self) -> Any:
        try:
            data = (
                tomlkit.parse(self.text or "")
                if self.file.suffix == ".toml"
                else json.loads((self.text or "").strip() or "{}")
            )
        except ValueError as error:
            raise InputError(
                f"{self.file} cannot be parsed: {error}. Correct it and try again; nothing was changed."
            ) from None
        return self._expect(data, MutableMapping, "the top level")

    def _expect(self, value: Any, kind: type, place: str) -> Any:
        if not isinstance(value, kind):
            wanted = "a list" if kind is MutableSequence else "a table of settings"
            raise InputError(f"{self.file}: {place} should be {wanted}. Correct it and try again; nothing was changed.")
        return value

    def add(self, setting: Setting) -> dict[str, Any] | None:
        """Returns the receipt's entry, or None if the user has this already."""
        holder, made = self.data, 0
        for depth, key in enumerate(setting.keys if setting.listed else setting.keys[:-1], 1):
            is_list = setting.listed and depth == len(setting.keys)
            if key not in holder:
                holder[key], made = [] if is_list else {}, made + 1
            holder = self._expect(holder[key], MutableSequence if is_list else MutableMapping, f"`{key}`")
        if setting.listed:
            if is_our_hook(setting.value):
                holder[:] = [item for item in holder if not is_our_hook(item)]
            if setting.value in holder:
                return None
            holder.append(setting.value)
        elif setting.keys[-1] in holder and "-m dotmem mcp" not in " ".join(_words(holder[setting.keys[-1]])):
            return None
        else:
            holder[setting.keys[-1]] = setting.value
        return {"keys": setting.keys, "value": setting.value, "listed": setting.listed, "made": made}

    def remove(self, entry: dict[str, Any]) -> None:
        chain, keys = [self.data], entry["keys"]
        for key in keys:
            if not isinstance(chain[-1], MutableMapping) or key not in chain[-1]:
                return
            chain.append(chain[-1][key])
        if not entry["listed"]:
            del chain[-2][keys[-1]]
            chain.pop()
        elif isinstance(chain[-1], MutableSequence):
            _remove_item(chain[-1], entry["value"])
        for depth in range(len(chain) - 1, len(chain) - 1 - entry["made"], -1):
            if not chain[depth]:
                del chain[depth - 1][keys[depth - 1]]

    def render(self) -> str | None:
        """The file as it should be now: byte for byte the same if it says the same."""
        if self.data == self._parse():
            return self.text
        if self.file.suffix == ".toml":
            return tomlkit.dumps(self.data)
        second = [*(self.text or "").splitlines(), "", ""][1]
        indent = second[: len(second) - len(second.lstrip())] or "  "
        return (json.dumps(self.data, indent=indent, ensure_ascii=False) + "\n").replace(
            "\n", "\r\n" if "\r\n" in (self.text or "") else "\n"
        )


def _words(value: Any) -> list[str]:
    if isinstance(value, MutableMapping | MutableSequence):
        return [
            word for item in (value.values() if isinstance(value, MutableMapping) else value) for word in _words(item)
        ]
    return [str(value)]


def _remove_item(items: Any, value: Any) -> None:
    """The user may have tuned our hook, or put one of their own in its group."""
    if not is_our_hook(value):
        items[:] = [item for item in items if item != value]
        return
    items[:] = [item for item in items if not is_our_hook(item)]
    for group in (item["hooks"] for item in items if isinstance(item, dict) and isinstance(item.get("hooks"), list)):
        group[:] = [hook for hook in group if not is_our_hook({"hooks": [hook]})]


class Plan:
    """Everything is read and checked before anything is written. With no registrations, it uninstalls."""

    def __init__(self, agent: str, wanted: list[Registration]) -> None:
        self.agent = agent
        self.wanted = wanted
        self.texts: dict[Path, str | None] = {}
        self.kept: list[Registration] = []  # the user's own, under a name that dotmem would have used
        old = folders.read_state(_receipt_path(agent))
        self.receipt: dict[str, Any] = {"settings": {}, "files": {}, "created": old.get("created", [])}
        self._plan_settings(old.get("settings", {}), [item for item in wanted if isinstance(item, Setting)])
        self._plan_files(old.get("files", {}), [item for item in wanted if isinstance(item, OwnFile)])

    def _plan_settings(self, added: dict[str, list[dict[str, Any]]], settings: list[Setting]) -> None:
        for file in dict.fromkeys([*map(Path, added), *(setting.file for setting in settings)]):
            document, before = Document(file), added.get(str(file), [])
            ours = [setting for setting in settings if setting.file == file]
            current = [
                entry
                for entry in before
                if any(_is_entry(entry, setting) for setting in ours) and _holds(document.data, entry)
            ]
            for entry in reversed(before):
                if entry not in current:
                    document.remove(entry)
            for setting in ours:
                if not any(_is_entry(entry, setting) for entry in current):
                    current += filter(None, [document.add(setting)])
            self.receipt["settings"][str(file)] = current
            self.texts[file] = None if not document.data and str(file) in self.receipt["created"] else document.render()

    def _plan_files(self, added: dict[str, str], files: list[OwnFile]) -> None:
        self.texts |= {Path(name): None for name, text in added.items() if _read(Path(name)) == text}
        for item in files:
            if item.file in self.texts or _read(item.file) in (None, item.text):
                self.texts[item.file] = self.receipt["files"][str(item.file)] = item.text
            else:
                self.kept.append(item)

    def carry_out(self) -> list[str]:
        """Returns a line for each file that changed."""
        changed = {file: text for file, text in self.texts.items() if text != _read(file)}
        new = (path for file in changed for path in (file, *file.parents) if not path.exists())
        self.receipt["created"] = sorted({*self.receipt["created"], *map(str, new)})
        if self.wanted:
            folders.write_state(_receipt_path(self.agent), self.receipt)
        lines = []
        for file, text in changed.items():
            _write(file, text)
            added = " and ".join(dict.fromkeys(item.what for item in self.wanted if item.file == file))
            lines.append(f"Added {added}: {file}" if added else f"Removed {'dotmem from ' * (text is not None)}{file}")
        if not self.wanted:
            for folder in sorted(self.receipt["created"], reverse=True):
                with suppress(OSError):
                    os.rmdir(folder)
            folders.remove(_receipt_path(self.agent))
        return lines + [f"Kept your own {item.file}, so {item.what} is not installed" for item in self.kept]


def _is_entry(entry: dict[str, Any], setting: Setting) -> bool:
    return (tuple(entry["keys"]), entry["value"]) == (setting.keys, setting.value)


def _holds(data: Any, entry: dict[str, Any]) -> bool:
    for key in entry["keys"]:
        if not isinstance(data, MutableMapping) or key not in data:
            return False
        data = data[key]
    return not entry["listed"] or (isinstance(data, MutableSequence) and entry["value"] in data)


def _write(file: Path, text: str | None) -> None:
    if text is None:
        file.unlink()
        return
    target = file.resolve()  # people keep these files as links into a dotfiles repository
    target.parent.mkdir(parents=True, exist_ok=True)
    folders.write_atomic(target, text, stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600)
