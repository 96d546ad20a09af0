"""What an import leaves out because it is not this project's to share: notes on the user, and other projects'.

That is told from where a file lies and how its own tool has labelled it, and never from its words.
"""

from collections.abc import Iterable
from pathlib import Path

from dotmem import folders
from dotmem.agents.claude_code import auto_memory
from dotmem.importers import files
from dotmem.importers.source import Job
from dotmem.notes.note import Note
from dotmem.project import registry as projects
from dotmem.store import layout

ABOUT_THE_USER = "about you, and not the project (--sensitive imports them as private notes)"
# Those of Mem0's and OpenMemory's own categories that describe a person.
_OF_A_PERSON = frozenset(
    """personal personal_details professional_details family relationships health finance hobbies
    food travel sports music fashion entertainment milestones""".split()  # noqa: SIM905
)


def is_codex_memory(folder: Path) -> bool:
    if folder.resolve() == Path(folders.agent_home("codex"), "memories").resolve():
        return True
    index = folder / layout.INDEX_PAGE
    return index.is_file() and "# Task Group:" in files.opening(index)


def is_profile(note: Note) -> bool:
    """Return True for a file in which Claude Code describes the user."""
    return auto_memory.category(note) == "user"


def describes_person(categories: Iterable[object]) -> bool:
    """A preference is taken to be about the work only if Mem0 has filed it under technology too."""
    names = {str(name).lower().replace(" ", "_") for name in categories}
    is_taste = not names.isdisjoint(("user_preferences", "preferences")) and "technology" not in names
    return is_taste or not names.isdisjoint(_OF_A_PERSON)


def obstacle(folder: Path, job: Job) -> str:
    """Return why the files in a folder are not this project's, or nothing if they may be."""
    folder = folder.resolve()
    for each in (folder, *folder.parents):
        if (each / layout.PERSONAL_FORMAT_FILE).exists():
            return "personal memory (`dotmem move ID --project` shares a note)"
        if is_codex_memory(each):
            return f"Codex's memories of all projects (`dotmem import {each}` takes this one's)"
        if each.name == "memory" and each.parent.parent.name == "projects" and "-" in each.parent.name:
            return _unless_ours(each.parent.name, job)
        if each.parts[-2:] == (".serena", "memories") or each.name == "memory-bank":
            owner = projects.find(str(each))
            if owner and owner.key != job.project.key and owner.name not in job.names:
                return f"another project's (--project {owner.name} imports them)"
    return ""


def _unless_ours(slug: str, job: Job) -> str:
    """Claude Code names a folder after the project's path, which is another on another machine."""
    others = {auto_memory.slug(each.root) for each in projects.all_projects() if each.key != job.project.key}
    names = job.names or (() if slug in others else (job.project.name,))
    if any(slug.endswith(f"-{auto_memory.slug(name)}") for name in names):
        return ""
    return "another project's (--project NAME imports them)"
