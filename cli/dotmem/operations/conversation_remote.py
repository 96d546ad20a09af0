"""Keeping one project's conversations apart from another's, when both are given the same remote.

A store of conversations lists, in a ledger, digests of what its project's other checkouts have too.
"""

from collections.abc import Callable

from dotmem.errors import InputError
from dotmem.notes.note import derived_id
from dotmem.operations import remotes
from dotmem.project import identity, private
from dotmem.project.registry import Project
from dotmem.store import layout, rewrite
from dotmem.store.change import Change
from dotmem.store.git import Git
from dotmem.store.remote import Remote
from dotmem.writing.transaction import Writer

_ADVICE = "Each project needs an empty private repository of its own for them."


def _marks(project: Project) -> set[str]:
    first_commits = Git.of(project.store.path).text("rev-list", "--max-parents=0", "HEAD").split()
    return {*private.marks(project), *(derived_id("notes", commit) for commit in first_commits)}


def _commit_mark(folder: identity.Folder) -> str:
    """Return how a line starts that names a commit of the code. In a monorepo, several projects have that commit."""
    return f"{derived_id('below', folder.below)}:"


def mark(writer: Writer) -> None:
    """Add the project's marks to its conversations, unless they are all there."""
    project, listed = writer.project, writer.store.ledger(layout.PROJECT_MARKS)
    marks = _marks(project)
    if marks <= listed:
        return
    folder, record = identity.Folder(project.root), identity.read(project.state)
    commits = filter(None, [record.get("head"), *record.get("pushed", ())])
    marks.update(_commit_mark(folder) + commit for commit in commits)
    change = Change("mark", "Say which project has these conversations")
    change.edit_ledger(writer.store, layout.PROJECT_MARKS, add=marks)
    writer.commit(change)


def check_unused(project: Project, url: str) -> None:
    """Refuse a remote that has the conversations of another project on this machine."""
    other = remotes.other_owner(project, url, conversations=True)
    if other and _marks(project).isdisjoint(_marks(other)):
        raise InputError(f"That remote has the conversations of {other.root}. {_ADVICE}")


def check_is_ours(project: Project, remote: Remote, branch: str, confirm: Callable[[str], bool]) -> None:
    """Ask before taking a fetched branch's conversations, unless something shows that they are this project's."""
    git = remote.git
    theirs = git.resolve(remote.tracking_ref(branch))
    if git.blob(f"{theirs}:{layout.CONVERSATIONS_FORMAT_FILE}") is None or git.ask("merge-base", "HEAD", theirs):
        return
    listed = layout.ledger_ids(git.blob(f"{theirs}:{layout.PROJECT_MARKS}"))
    folder = identity.Folder(project.root)
    start = _commit_mark(folder)
    commits = [line.removeprefix(start) for line in listed if line.startswith(start)]
    if listed & _marks(project) or (folder.checkout.top and folder.has_any(commits)):
        return
    if not confirm(f"Nothing shows that the conversations on that remote are {project.name}'s. Are they?"):
        git.run("update-ref", "-d", remote.tracking_ref(branch))
        rewrite.drop_unreachable(git)
        raise InputError(f"Those may be another project's conversations. {_ADVICE} `--yes` says they are this one's.")
