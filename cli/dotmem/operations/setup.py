"""Turning memory on: for a project, and for the user's agents."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from dotmem import settings
from dotmem.agents import registry
from dotmem.agents.installer import Plan
from dotmem.errors import InputError
from dotmem.operations import configure, remotes, take_over
from dotmem.operations.receive import learn_own_names
from dotmem.operations.sync import sync
from dotmem.project import identity, ignore, pointer, settings_file
from dotmem.project import registry as projects
from dotmem.project.checkout import git_dirs
from dotmem.project.registry import STORE, Project
from dotmem.recall.workspace import open_workspace
from dotmem.store import create, layout, locks
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.store.mirror import Mirror
from dotmem.store.remote import checked_url
from dotmem.writing.transaction import Writer, writing


def choose_root(cwd: str, *, here: bool = False) -> str:
    """Return the folder with the nearest store or pointer to one, or else the top of the main checkout."""
    if not here and (lost := projects.lost(cwd)):
        return lost.root
    chain = projects.candidates(cwd)
    nearest = None if here else projects.nearest_store(cwd)
    below_store = takewhile(lambda each: not nearest or each[0] != nearest[0], chain)
    pointed = [root for root, twin in below_store if os.path.lexists(os.path.join(twin, pointer.NAME))]
    if nearest and not pointed:
        return nearest[0]
    home = os.path.realpath(Path.home())
    top = chain[-1][0]
    if not here and git_dirs(top) and top != home:
        root = pointed[0] if pointed else top
    else:  # this folder, as the main checkout has it
        root = next(root for root, twin in reversed(chain) if twin == chain[0][1])
    if root in (home, os.path.dirname(root)):
        raise InputError(f"{root} is not a project: its memory would take in every folder below it. Run this in one.")
    return root


class Invitation(NamedTuple):
    """The team's memory, as a project's pointer names it."""

    url: str
    branch: str


def invitation(root: str, cwd: str) -> Invitation | None:
    """Return the team's memory, unless the store has a remote already."""
    known = projects.find(root) or projects.former(root)
    if known and known.root == root and Mirror(known.state.mirror).remote_urls():
        return None
    here = dict(projects.candidates(cwd)).get(root, root)  # the same folder in the current worktree
    found = pointer.read(here)
    if not found:
        return None
    url = remotes.url_of(Project(root, "", here), found)
    if not url:
        raise InputError(f"{pointer.NAME} names a branch of the code's `origin`, and this checkout has no such remote.")
    return Invitation(url, found.branch)


def set_up_project(root: str, url: str = "", branch: str = "", *, read_only: bool = False) -> tuple[Project, list[str]]:
    """Create, clone, restore or adopt the store. Returns a line for each thing that changed.

    `branch` is that of an invitation which the user has accepted.
    """
    store = os.path.join(root, STORE)
    if os.path.islink(store) or os.path.isfile(store):
        raise InputError(f"{store} is a symlink or a file. Move it away, or replace it with a real folder.")
    create.check_git(root)
    layout.check_format(store)
    is_accepted = bool(branch)
    if url:
        url = remotes.resolve(Project(root, ""), url)
        branch = branch or remotes.shared_branch(Project(root, ""), url)
    has_repository = os.path.lexists(os.path.join(store, ".git"))
    former = None if has_repository else _to_restore(root, url)
    cloning = not has_repository and not former
    project = projects.find(root) if has_repository else None
    lines: list[str] = []
    if not project or project.root != root:
        project = _adopt(root, lines) if has_repository else _create(root, url, branch, former, lines)
    create.configure(Git.of(store))
    lines += ignore.add(root)
    if read_only and not settings.load(project.key).read_only:
        configure.set_value("read_only", True, project)
        lines.append("Set `read_only` for this project")
    with open_workspace(project) as workspace:
        if not locks.under_way(os.path.join(store, ".git")):
            with writing(workspace, index=False, hand_edits_first=False) as writer:
                _add_skeleton(writer)
                writer.commit_hand_edits()
                learn_own_names(writer)
        if original := take_over.conversations(workspace):
            lines.append(f"Took over the conversations of {original}")
        if url and not cloning:
            outcome = sync(workspace, url, may_use_codes_remote=is_accepted)
            lines.append(f"Synced with {outcome.url}")
            lines += [f"Sent {note.id}: {note.title}" for note in outcome.sent]
    return project, lines


def _to_restore(root: str, url: str) -> Project | None:
    """Return the deleted store that belongs in `root`. It goes to a new remote only if there is no doubt."""
    former = projects.former(root)
    if not former or former.root != root:
        return None
    if not url or checked_url(url) in Mirror(former.state.mirror).remote_urls():
        return former
    return former if identity.Folder(root).is_beyond_doubt(identity.read(former.state)) else None


def _add_skeleton(writer: Writer) -> None:
    store = Path(writer.store.path)
    absent = {path: data for path, data in create.skeleton().items() if not os.path.lexists(store / path)}
    if not writer.git.head() or writer.git.blob(f"HEAD:{layout.FORMAT_FILE}") is None:
        writer.commit(Change("init", "Start this project's memory", files=dict(absent)))
    elif ".npmignore" in absent:
        writer.commit(Change("init", "Keep memory out of npm packages", files={".npmignore": absent[".npmignore"]}))


def _adopt(root: str, lines: list[str]) -> Project:
    """Turn on a store that is already there. Of its git settings, only those that the user had before are trusted."""
    store, key = os.path.join(root, STORE), projects.known_key(root)
    known_settings = Mirror(Project(root, key).state.mirror).store_config if key else ""
    if removed := create.disarm(store, known_settings):
        lines.append(f"Moved {', '.join(removed)} from {store}/.git/config to config.before-dotmem")
    lines.append(f"Adopted {store}")
    if key:
        return projects.adopt(root)
    git = Git.of(store)
    for orphan in projects.orphans():
        mirror = Mirror(orphan.state.mirror)
        if orphan.root == root and mirror.shares_history(git):  # the same memory, cloned again
            create.leave_mirror(git, mirror)
            return projects.adopt(root, orphan.key)
    former = projects.former(root)
    project = projects.adopt(root)
    if former:  # another memory for the same project
        settings_file.inherit([former.key], project.key, project.name)
    return project


def _create(root: str, url: str, branch: str, former: Project | None, lines: list[str]) -> Project:
    store = os.path.join(root, STORE)
    if former:  # also with a URL: notes that were never synced are only in the mirror
        create.create(store, mirror=former.state.mirror)
        lines.append(f"Restored {store} from the local mirror")
        projects.restore_keys(former)
        return projects.adopt(root, former.key)
    create.create(store, url, branch=branch)
    lines.append(f"{'Cloned' if url else 'Created'} {store}")
    for orphan in projects.orphans():
        if orphan.root == root:
            lines.append(f"Left alone the memory of an earlier project at this path, in {orphan.state.mirror}")
    return projects.adopt(root)


def plan_agents(names: Sequence[str]) -> list[Plan]:
    """Return a plan for each of the agents named, or else those installed.

    Raises if a settings file cannot be parsed.
    """
    return [
        Plan(name, registry.setup_of(name).registrations())
        for name in names or registry.installed() or [registry.DEFAULT]
    ]
