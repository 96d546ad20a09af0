import os

import click

from dotmem.commands.common import memory_here
from dotmem.commands.output import say, say_entry


@click.command("edit")
@click.argument("name", metavar="ID")
def command(name: str) -> None:
    """Open a note in your editor, and commit the result.

    \b
    Example:
      EDITOR="code --wait" dotmem edit m7k2
    """
    from dotmem.workflows import curate
    from dotmem.workflows.status import problems
    from dotmem.workflows.writer import writing

    with memory_here() as memory:
        entry, _, _ = curate.source(memory, name)
        click.edit(filename=os.path.join(memory.project.store, entry.path))
        with writing(memory) as writer:
            for edited in writer.catalog.select("n.path = ? AND NOT n.aged", entry.path):
                say_entry(edited)
            if problem := problems(writer.catalog).get(entry.path):
                say((f"{entry.path}: {problem}", "red"), err=True)
