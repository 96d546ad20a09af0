import click

from dotmem.commands.common import workspace_holding
from dotmem.commands.output import say, say_note


@click.command("edit")
@click.argument("name", metavar="ID")
def command(name: str) -> None:
    """Open a note or a chapter in your editor, and commit the result.

    \b
    Example:
      EDITOR="code --wait" dotmem edit m7k2
    """
    from dotmem.notes.note import CHAPTER
    from dotmem.notes.passage import Passage
    from dotmem.operations import curate
    from dotmem.writing.hand_edits import problems
    from dotmem.writing.transaction import writing

    with workspace_holding(name) as workspace:
        note = workspace.resolve(name)
        if not (isinstance(note, Passage) and note.type == CHAPTER):
            note, _, _ = curate.source(workspace, name)
        click.edit(filename=workspace.store.file(note.path))
        with writing(workspace) as writer:
            if edited := writer.catalog.at_path(note.path):
                say_note(edited)
            if problem := problems(writer.catalog).get(note.path):
                say((f"{note.path}: {problem}", "red"), err=True)
