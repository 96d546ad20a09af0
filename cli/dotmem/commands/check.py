import click

from dotmem.commands.common import json_option, memory_here
from dotmem.commands.output import say, say_entry, say_json


@click.command("check")
@json_option
def command(as_json: bool) -> None:
    """List notes that are stale or disputed.

    A note is stale when its file or identifier is gone, its commit was reverted, or its branch is not in this checkout.

    \b
    Example:
      dotmem check
    """
    from dotmem.recall.present import as_json as described
    from dotmem.workflows.reading import doubtful

    with memory_here() as memory:
        entries = doubtful(memory)
    if as_json:
        say_json([described(entry) for entry in entries])
        return
    for entry in entries:
        say_entry(entry)
    if not entries:
        say("The code bears out every note.")
