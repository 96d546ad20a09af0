"""A project's privacy gate, with the false matches that its user has allowed."""

import os

from dotmem import folders
from dotmem.settings import Settings
from dotmem.store.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dotmem.privacy.gate import Gate


def _path(project: Project) -> str:
    return os.path.join(project.data, "allowed")


def allowed(project: Project) -> list[str]:
    return folders.read_line(_path(project)).split()


def allow(project: Project, fingerprints: list[str]) -> None:
    folders.write_atomic(_path(project), " ".join(sorted({*allowed(project), *fingerprints})))


def gate_for(project: Project, settings: Settings) -> "Gate":
    from dotmem.privacy.gate import Gate

    return Gate(settings.secret_patterns, settings.secret_files, allowed(project))
