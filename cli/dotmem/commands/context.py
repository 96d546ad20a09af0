import click

from dotmem.commands.common import json_option, memory_here
from dotmem.commands.output import say, say_json
from dotmem.text import tokens


@click.command("context")
@json_option
def command(as_json: bool) -> None:
    """Print what an agent would be told at its start.

    \b
    Example:
      dotmem context
    """
    with memory_here() as memory:
        text = memory.context()
    if as_json:
        say_json({"context": text, "tokens": tokens(text)})
    elif text:
        say(text)
        say((f"About {tokens(text):,} tokens.", "dim"), err=True)
    else:
        say("Memory has nothing to tell yet. If it has notes, check `context_tokens` and `context_types`.", err=True)
