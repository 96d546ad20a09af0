import click

from dotmem.commands.common import memory_here
from dotmem.commands.output import say
from dotmem.text import count


@click.command("allow")
@click.argument("name", metavar="ID|PATH|COMMIT")
def command(name: str) -> None:
    """Say that what looks like a secret in a note or a commit is none.

    Only those values are allowed, only in this project and on this machine.
    A note that was held back is then committed.

    \b
    Example:
      dotmem allow lessons/test-accounts.md
    """
    from dotmem.workflows.curate import allow

    with memory_here() as memory:
        say(f"Allowed {count(allow(memory, name), 'value')}.")
