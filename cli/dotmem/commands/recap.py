import click

from dotmem.commands.common import author_option, json_option, memory_here
from dotmem.commands.output import say, say_json


@click.command("recap")
@click.option("--since", default="", metavar="DATE", help="From this date, or an age (7d).")
@click.option("--until", default="", metavar="DATE", help="Up to and including this date.")
@author_option
@click.option("--all-projects", is_flag=True, help="Cover all your projects.")
@json_option
def command(since: str, until: str, author: str, all_projects: bool, as_json: bool) -> None:
    """Sum up what was done, decided and learned, as markdown.

    \b
    Examples:
      dotmem recap
      dotmem recap --since yesterday --author me --all-projects
    """
    from dotmem.api import recap_everywhere
    from dotmem.recall import recap

    if all_projects:
        recaps = recap_everywhere(since, until, author)
    else:
        with memory_here() as memory:
            recaps = [memory.recap(since, until, author)]
    if as_json:
        say_json([recap.as_json(each) for each in recaps])
    elif text := recap.markdown(recaps):
        say(text)
    else:
        say(recap.nothing(recaps), err=True)
