"""What a copy of a project takes over from the original, when it gets a key and a data folder of its own."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import tomlkit

from dotmem import folders, settings
from dotmem.errors import InputError
from dotmem.paths import ProjectState


def inherit_settings(sources: Iterable[str], key: str, name: str) -> None:
    """Give `key` the per-project settings of the first of `sources` that has any."""
    path = Path(settings.config_path())
    if not path.exists():
        return
    try:
        document = tomlkit.parse(settings.read_config_text())
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
    sections = document.get("projects")
    if not isinstance(sections, dict) or key in sections:
        return
    for source in sources:
        if isinstance(sections.get(source), dict):
            sections[key] = sections[source].unwrap()
            sections[key].comment(ascii(name))
            folders.write_atomic(path.resolve(), tomlkit.dumps(document))
            return


def inherit_data(original: ProjectState, copy: ProjectState) -> None:
    """Take over the false matches that the user allowed, or the notes that hold them would be held back."""
    if os.path.exists(original.allowed):
        folders.private_dir(copy.data)
        shutil.copy(original.allowed, copy.allowed)
