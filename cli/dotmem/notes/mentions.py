"""The notes, paths and identifiers that a text names."""

import re

from dotmem.notes.note import ID

_PATH = re.compile(
    r"(?<![\w./:@-])(?:\./)?((?:[\w.@-]{1,80}/){0,12}[\w@-][\w.@-]{0,80}\.[A-Za-z][A-Za-z0-9]{0,5})(?![\w/(-]|\.\w)"
)
_EXTENSIONS = frozenset(
    """c cc cfg conf cpp cs css dart ex exs go gradle h hpp html ini java js json jsx kt lock lua md mjs php proto py
    rb rs scala scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml zig""".split()  # noqa: SIM905
)
_QUOTED = re.compile(r"`([A-Za-z_][\w.]{2,80})(?:\([^`\n]{0,80}\))?`")
_CODE_LIKE = re.compile(
    r"\b(?:[A-Za-z_]\w{2,80}(?=\(\))|_?[A-Za-z][A-Za-z0-9]{0,40}_\w{1,80}|[A-Za-z][a-z0-9]{1,40}[A-Z][a-z]\w{0,80})\b"
)


def cited(text: str) -> set[str]:
    """Return the ids that a text cites.

    Pages, summaries and commit messages end each line about a note with its `[id]`, so the line can be found.
    """
    return set(re.findall(rf"(?<!\S)\\?\[({ID})\\?\](?!\S)", text))


def without_citations(text: str) -> str:
    """Drop ids and the links to notes' files, which look like generated secrets."""
    return re.sub(rf"(?<!\S)\[{ID}\](?!\S)|(?<=\])\(\S+\.md\)", "", text)


def paths(text: str) -> list[str]:
    dotted = " ".join(word for word in text.split() if "." in word)  # The pattern is slow to pass over the others.
    found = (path for path in _PATH.findall(dotted) if "/" in path or path.rpartition(".")[2] in _EXTENSIONS)
    return list(dict.fromkeys(found))


def identifiers(text: str) -> list[str]:
    """Words in backticks, and words that only code spells so: `total()`, snake_case and camelCase."""
    for path in paths(text)[:200]:
        text = text.replace(path, " ")
    quoted = [part for name in _QUOTED.findall(text) for part in name.split(".") if len(part) > 2]
    return list(dict.fromkeys([*quoted, *_CODE_LIKE.findall(text)]))
