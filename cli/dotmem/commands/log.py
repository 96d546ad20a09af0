import click

from dotmem.commands.common import filter_options, json_option, workspace_here
from dotmem.commands.output import say, say_json, type_piece


@click.command("log")
@filter_options
@click.option(
    "--limit",
    "-n",
    default=20,
    type=click.IntRange(1, 10**9, clamp=True),
    metavar="N",
    help="At most this many commits (20).",
)
@json_option
def command(types: tuple[str, ...], files: tuple[str, ...], since: str, until: str, limit: int, as_json: bool) -> None:
    """Show what was learned, commit by commit.

    \b
    Examples:
      dotmem log --since 7d
      dotmem log --type decision --file shop/db.py
    """
    from dotmem.cache.filters import Filters
    from dotmem.notes import dates
    from dotmem.operations.log import journal

    with workspace_here() as workspace:
        commits = journal(workspace, Filters(types=types, files=files, since=since, until=until), limit)
    if as_json:
        say_json(commits)
        return
    for commit in commits:
        when = dates.minute(commit["date"])
        say((commit["commit"][:7], "yellow"), (f"  {when}  {commit['author']}  ", "dim"), (commit["subject"], "bold"))
        for note in commit["notes"]:
            sign = {"added": "+", "edited": "~", "removed": "-"}[note["change"]]
            title = "" if sign == "-" and not note["aged"] else note["title"]  # What was forgotten is not repeated.
            say(f"  {sign} ", (note["id"], "yellow"), "  ", type_piece(note["type"]), " ", title)
