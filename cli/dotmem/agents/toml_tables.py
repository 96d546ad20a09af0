"""Adds a table or a top-level value to TOML text and removes it, line by line. tomlkit would drop comments nearby."""

import re
from typing import Any

import tomlkit

from dotmem.agents.jsonc import Keys

_HEADER = re.compile(r"""\s*\[\[?((?:[\w\s.-]|"[^"]*"|'[^']*')+)\]\]?\s*(#.*)?$""")


def put(text: str, keys: Keys, table: Any) -> str:
    """Return the text with `table` at its end, in place of any earlier table at `keys`. A plain value goes first."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not isinstance(table, dict):
        start = text.find("\n") + 1 if text.startswith("#:schema") else 0  # Editors look for that in the first line.
        return text[:start] + tomlkit.dumps({str(keys[0]): table}).replace("\n", newline) + text[start:]
    if _is_inline(text, keys):
        return _edit_inline(text, keys, table)
    for key in reversed(keys):
        table = {key: table}
    rest = delete(text, keys)
    added = ("\n" if rest else "") + tomlkit.dumps(table)
    return rest + added.replace("\n", newline)


def delete(text: str, keys: Keys) -> str:
    """Return the text without a table, its subtables, and the blank line that `put` left before each."""
    if not isinstance(tomlkit.parse(text).unwrap().get(str(keys[0]), {}), dict):
        return re.sub(rf"(?m)^[ \t]*{re.escape(str(keys[0]))}[ \t]*=.*\n?", "", text, count=1)
    if _is_inline(text, keys):
        return _edit_inline(text, keys, None)
    kept: list[str] = []
    inside = False
    for line in text.splitlines(keepends=True):
        if header := _HEADER.match(line.rstrip()):
            inside = [part.strip(" \"'") for part in header[1].split(".")][: len(keys)] == list(keys)
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or line.lstrip()[:1] in ("", "#"):
            kept.append(line)
    return "".join(kept)


def _is_inline(text: str, keys: Keys) -> bool:
    """Return True if the outermost table is written as in `mcp_servers = {…}`, which no later table may add to."""
    return isinstance(tomlkit.parse(text).get(keys[0]), tomlkit.items.InlineTable)


def _edit_inline(text: str, keys: Keys, table: Any) -> str:
    document = tomlkit.parse(text)
    holder: Any = document
    for key in keys[:-1]:
        holder = holder[key]
    if table is None:
        del holder[keys[-1]]
    else:
        holder[keys[-1]] = table
    return tomlkit.dumps(document)
