import click

from dotmem.commands.common import workspace_here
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
    from dotmem.operations.curate import allow

    with workspace_here() as workspace:
        say(f"Allowed {count(allow(workspace, name), 'value')}.")
