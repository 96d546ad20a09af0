"""Editing the user's settings file in a way that keeps its comments and layout."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from dotmem import folders, settings
from dotmem.errors import InputError


@contextmanager
def editing() -> Iterator[tomlkit.TOMLDocument]:
    """Yield the settings, and write them back if the block has changed them."""
    path = Path(settings.config_path())
    before = settings.read_config_text() if path.exists() else ""
    try:
        document = tomlkit.parse(before)
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
    yield document
    if (after := tomlkit.dumps(document)) != before:
        folders.private_dir(path.parent)
        folders.write_atomic(path.resolve(), after)


def inherit(sources: Iterable[str], key: str, name: str) -> None:
    """Give the project `key` the settings of the first of `sources` that has any, as a copy takes its original's."""
    with editing() as document:
        sections = document.get("projects")
        if not isinstance(sections, dict) or key in sections:
            return
        for source in sources:
            if isinstance(sections.get(source), dict):
                sections[key] = sections[source].unwrap()
                sections[key].comment(ascii(name))
                return
