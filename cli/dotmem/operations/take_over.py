"""Taking over the conversations of the project that this one was copied from, once that one has been deleted.

Until then a copy has none of them, since it may be a backup or a trial. They are merged in as from a remote, and the
original's stay where they are, in case it was only renamed or is on a disk that is not attached.
"""

from dotmem import folders
from dotmem.operations import receive
from dotmem.project import registry as projects
from dotmem.recall.workspace import Workspace
from dotmem.store.git import Git
from dotmem.writing.conversations import writing_conversations

_REF = "refs/dotmem/original"


def conversations(workspace: Workspace) -> str:
    """Merge in whatever is new, and return where the original was if there was anything."""
    project = workspace.project
    original = projects.deleted_original(project)
    if not (original and original.conversations.exists()) or workspace.settings.read_only:
        return ""
    source = Git.of(original.conversations.path)
    head = source.head()
    if not head or head == folders.read_line(project.state.taken_over):
        return ""
    with writing_conversations(workspace) as writer:
        writer.git.run("fetch", "--quiet", "--no-tags", "--", source.git_dir, f"+{head}:{_REF}")
        receive.receive(writer, _REF, receive.Received())
        writer.git.run("update-ref", "-d", _REF)
        if not writer.git.remote_names():
            writer.git.copy_settings(original.conversations.file(".git/config"))
    folders.write_atomic(project.state.taken_over, head)
    return original.root
