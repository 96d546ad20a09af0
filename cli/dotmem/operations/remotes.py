"""Choosing a store's remote: which ones it may not have, and when it goes onto a branch of the code's own."""

import os
from collections.abc import Callable

from dotmem.errors import InputError
from dotmem.notes.note import slug
from dotmem.project import identity, pointer
from dotmem.project import registry as projects
from dotmem.project.pointer import Pointer
from dotmem.project.registry import Project
from dotmem.store.git import Git
from dotmem.store.remote import SHARED_BRANCH, address, checked_url, is_shared_branch
from dotmem.store.store import CONVERSATIONS, PERSONAL, PROJECT, Store

_REFUSALS = {
    PROJECT: "That remote is for your private conversations or personal memory. Give the notes one of their own.",
    CONVERSATIONS: "That remote has notes or code. Conversations are private, so use an empty one of your own.",
    PERSONAL: "That remote belongs to a project. Personal memory is private, so use an empty one of your own.",
}


def resolve(project: Project, given: str) -> str:
    """Return the URL that the user means. They may name one of the code's remotes, such as `origin`."""
    return checked_url(project.checkout().remotes().get(given, given))


def shared_branch(project: Project, url: str) -> str:
    """Return the branch for this project's memory if the URL is that of its code, or else nothing."""
    checkout = project.checkout()
    if address(url) not in map(address, _urls(checkout.git)):
        return ""
    below = slug(os.path.relpath(project.here, checkout.top))
    return f"{SHARED_BRANCH}-{below}" if below else SHARED_BRANCH


def keep_apart(project: Project, store: Store, url: str) -> None:
    """Refuse to let what is private share a remote with what other people can read."""
    if store.kind == PERSONAL:
        taken = [url for each in projects.all_projects() for url in (*_shared(each), *_of(each.conversations))]
    elif store.kind == CONVERSATIONS:
        taken = [*_shared(project), *_of(project.personal)]
    else:
        taken = [*_of(project.conversations), *_of(project.personal)]
    if url and address(url) in map(address, taken):
        raise InputError(_REFUSALS[store.kind])


def other_owner(project: Project, url: str, *, conversations: bool = False) -> Project | None:
    """Return the project on this machine whose notes or conversations are at a URL, but for this one and its clones."""
    named = _teams_url(project)
    if named and address(named) == address(url):
        return None
    folder = identity.Folder(project.root)
    for other in projects.all_projects():
        store = other.conversations if conversations else other.store
        is_there = other.key != project.key and address(url) in map(address, _of(store))
        if is_there and not folder.shares_history(identity.read(other.state)):
            return other
    return None


def moved(project: Project, url: str) -> str:
    """Return a warning if the project's pointer names another remote than the one that its memory syncs with."""
    named = _teams_url(project)
    if not (url and named) or address(named) == address(url):
        return ""
    named = pointer.without_credentials(named)
    return f"{pointer.NAME} says that the team's memory is at {named}. `dotmem sync {named}` moves you there."


def _teams_url(project: Project) -> str:
    """Return the remote that the project's pointer names, or nothing if it has no sound one."""
    found = _pointer_if_sound(project)
    return url_of(project, found) if found else ""


def _shared(project: Project) -> list[str]:
    """Return the remotes of a project's code and notes, also one that the user has not joined."""
    urls = [*_urls(project.checkout().git), *_of(project.store)]
    found = _pointer_if_sound(project)
    return [*urls, found.url] if found and found.url else urls


def _of(store: Store) -> list[str]:
    return _urls(Git.of(store.path).ask) if store.exists() else []


def _urls(git: Callable[..., str]) -> list[str]:
    return [line.partition(" ")[2] for line in git("config", "--get-regexp", r"^remote\..*\.(push)?url$").splitlines()]


def _pointer_if_sound(project: Project) -> Pointer | None:
    try:
        return pointer.read(project.here)
    except InputError:
        return None


def url_of(project: Project, found: Pointer) -> str:
    return found.url or project.checkout().remotes().get("origin", "")


def point_to(project: Project, url: str, branch: str, previous_url: str) -> str:
    """Write the pointer to a new remote, and return its path if that changed it.

    One that names a third remote stays, since the user may only be keeping a copy of their own.
    """
    found, branch = _pointer_if_sound(project), branch if is_shared_branch(branch) else ""
    if found:
        named = address(url_of(project, found))
        if (named, found.branch) == (address(url), branch) or not previous_url or named != address(previous_url):
            return ""
    elif os.path.lexists(os.path.join(project.here, pointer.NAME)):
        return ""
    is_origin = address(url) == address(project.checkout().remotes().get("origin", ""))
    return pointer.write(project.here, Pointer("" if branch and is_origin else url, branch))
