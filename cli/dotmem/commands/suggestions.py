import click

from dotmem.commands.common import json_option, memory_here
from dotmem.commands.output import say, say_json
from dotmem.notes import dates
from dotmem.text import count, one_line


@click.command("suggestions")
@json_option
def command(as_json: bool) -> None:
    """List what you keep asking for, and what else might be a rule.

    No agent is told to follow a suggestion. `dotmem accept ID` makes one a rule, and `dotmem forget ID` dismisses it.

    \b
    Example:
      dotmem suggestions
    """
    with memory_here() as memory:
        found = memory.suggestions()
    if as_json:
        names = ("id", "kind", "title", "steps", "sessions", "quotes", "last_said")
        say_json([{name: getattr(each, name) for name in names} for each in found])
        return
    for each in found:
        when = f"  {dates.day(each.last_said)}  "
        say((each.id, "yellow"), (when, "dim"), each.title, (f"  in {count(each.sessions, 'session')}", "dim"))
        if each.steps:
            say(f"{'':11}{each.steps}")
        for quote in each.quotes:
            if quote.rstrip(".") != each.title.rstrip("."):
                say(f"{'':11}“{one_line(quote, 200)}”")
    say(
        "`dotmem accept ID [WORDS]` makes one a rule, and `dotmem forget ID` dismisses it."
        if found
        else "There are none."
    )
