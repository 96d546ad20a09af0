import os
import shutil
import textwrap

import click

from dotmem.commands.common import json_option, memory_here
from dotmem.commands.output import say, say_json
from dotmem.recall.why import story

_WIDTH = 100  # columns at most
# The styles of a row's lead and of its text, by its kind.
_STYLES = {
    "place": ("bold", ""),
    "title": ("yellow", "bold"),
    "source": ("", "dim"),
    "dropped": ("", "red"),
    "before": ("red", "red"),
    "after": ("green", "green"),
    "quote": ("dim", ""),
}


@click.command("why")
@click.argument("target", metavar="PATH[:LINE|:FIRST-LAST|:SYMBOL]")
@click.option(
    "--limit",
    "-n",
    default=story.LIMIT,
    type=click.IntRange(1),
    metavar="N",
    help=f"At most this many ({story.LIMIT}).",
)
@json_option
def command(target: str, limit: int, as_json: bool) -> None:
    """Tell why a file, a line or a symbol is as it is.

    It quotes the commits, conversations, notes and documents behind the code, newest first.

    \b
    Examples:
      dotmem why shop/cart.py:12
      dotmem why shop/cart.py:Cart.total
      dotmem why shop/cart.py --limit 20
    """
    with memory_here() as memory:
        found = memory.why(target, limit=limit, folder=os.getcwd())
    if as_json:
        say_json(story.as_json(found))
        return
    width = min(shutil.get_terminal_size((_WIDTH, 0)).columns, _WIDTH)
    for kind, lead, text in story.rows(found):
        lead_style, text_style = _STYLES.get(kind, ("", ""))
        is_code = kind in ("place", "before", "after")
        lines = textwrap.wrap(text, max(width - len(lead), 20), break_long_words=False, break_on_hyphens=False)
        for line in [text] if is_code or not lines else lines:
            say((lead, lead_style), (line, text_style))
            if kind == "title":
                lead = " " * len(lead)
