"""Reads and edits an agent's settings file, in JSON or TOML. An edit changes only the text that it is about."""

from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from dotmem.agents import jsonc, toml_tables
from dotmem.agents.jsonc import Keys
from dotmem.errors import EncodingError, InputError
from dotmem.text import decode


def read(file: Path) -> str | None:
    try:
        return decode(file.read_bytes(), "strict") if file.exists() else None
    except EncodingError as error:
        raise InputError(f"{file}, {error}. Nothing was changed.") from None


class SettingsFile:
    def __init__(self, file: Path, blank: str = "{}") -> None:
        self.file = file
        self.is_toml = file.suffix == ".toml"
        self._editor = toml_tables if self.is_toml else jsonc
        text = read(file) or ""
        is_blank = not text.strip() or (text.strip() == "{}" and blank != "{}")
        self._load(f"{blank}\n" if is_blank and not self.is_toml else text)
        self.original = self.text
        self.expect((), dict)

    def _load(self, text: str) -> None:
        try:
            self.data = tomlkit.parse(text).unwrap() if self.is_toml else jsonc.loads(text)
        except (ValueError, TOMLKitError) as error:
            raise self._refusal(f"it cannot be parsed: {error}") from None
        self.text = text

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.file}: {cause}. Correct it and try again; nothing was changed.")

    def get(self, keys: Keys) -> Any:
        """Return the value at `keys`, or None if there is none."""
        value: Any = self.data
        for key in keys:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def expect(self, keys: Keys, kind: type) -> None:
        """Raise InputError unless the value at `keys` is a `kind`."""
        if not isinstance(self.get(keys), kind):
            place = f"`{'.'.join(map(str, keys))}`" if keys else "the top level"
            raise self._refusal(f"{place} should be {'a list' if kind is list else 'a table of settings'}")

    def put(self, keys: Keys, value: object) -> None:
        """Set the value at `keys`, whose table or list must exist. A list's length is the key that appends to it."""
        self._load(self._editor.put(self.text, keys, value))

    def delete(self, keys: Keys) -> None:
        self._load(self._editor.delete(self.text, keys))
