"""Taking back what `init` registered with the agents, and turning a project's memory off."""

from collections.abc import Sequence
from pathlib import Path

from dotmem import folders
from dotmem.agents import git_hook, registry
from dotmem.agents.installer import Plan, is_registered
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.store import locks


def unregister(names: Sequence[str]) -> list[str]:
    plans = [Plan(name, []) for name in names or registry.AGENTS if is_registered(name)]
    lines = [line for plan in plans for line in plan.carry_out()]
    for project in () if names else projects.all_projects():
        lines += git_hook.uninstall(project.checkout())
    return lines


def turn_off(project: Project) -> list[str]:
    projects.disown(project)
    return [
        *git_hook.uninstall(project.checkout()),
        f"Memory is off for {project.root}. Its notes stay in {project.store.path}",
    ]


def delete_conversations(project: Project) -> list[str]:
    """Delete the store of conversations, and the cache, whose search index has their words."""
    with locks.acquire(project.state.data, "worker", 300):
        for folder in (project.conversations.path, project.conversations.state.data, project.state.cache):
            folders.remove_tree(folder)
    return [f"Deleted {project.conversations.path}"]


def delete_private_data(project: Project) -> list[str]:
    """Delete the waiting events, the mirror, the log and the cache, but not the conversations."""
    state = project.state
    with locks.acquire(state.data, "worker", 300):
        folders.remove_tree(state.cache)
    if not project.conversations.exists():
        folders.remove_tree(state.data)
        return [f"Deleted {state.data} and {state.cache}"]
    for path in Path(state.data).iterdir():
        if path.is_file():
            folders.remove(path)
        elif str(path) not in (project.conversations.path, project.conversations.state.data):
            folders.remove_tree(path)
    return [f"Deleted {state.cache}, and all in {state.data} but the conversations"]
