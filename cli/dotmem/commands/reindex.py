import click

from dotmem.commands.common import memory_here
from dotmem.commands.output import say
from dotmem.text import count


@click.command("reindex")
def command() -> None:
    """Rebuild the cache from the files and their history.

    \b
    Example:
      dotmem reindex
    """
    with memory_here() as memory:
        memory.rebuild()
        say(f"Indexed {count(memory.catalog.column('SELECT count(*) FROM notes')[0], 'note')}.")
