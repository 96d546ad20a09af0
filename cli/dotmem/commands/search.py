import os
from typing import TYPE_CHECKING, Any

import click

from dotmem.commands.common import author_option, filter_options, json_option, list_option, memory_here
from dotmem.commands.output import say, say_json, say_note

if TYPE_CHECKING:
    from dotmem.recall.hits import Hit


@click.command("search", context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1)
@filter_options
@list_option("--concept", "concepts", metavar="NAME", help="With this concept.")
@click.option("--session", default="", metavar="ID", help="From this session.")
@click.option("--branch", default="", metavar="NAME", help="From this branch.")
@author_option
@click.option("--limit", default=10, type=click.IntRange(1), metavar="N", help="At most this many (10).")
@click.option("--offset", default=0, type=click.IntRange(0), metavar="N", help="Skip this many.")
@click.option("--order", default="relevance", type=click.Choice(["relevance", "newest", "oldest"]))
@click.option("--as-of", default="", metavar="DATE|REV", help="Search memory as it was then.")
@click.option("--all-projects", is_flag=True, help="Search all your projects.")
@click.option("--explain", is_flag=True, help="Show why each note ranked.")
@json_option
def command(
    query: tuple[str, ...],
    limit: int,
    offset: int,
    order: str,
    as_of: str,
    all_projects: bool,
    explain: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Find notes, and what was said, by a question or keywords.

    A path or an error works too. Filters alone list notes, newest first.

    \b
    Examples:
      dotmem search did we already fix the pool leak
      dotmem search what did we do yesterday
      dotmem search LESSON supabase
      dotmem search --type decision --since 30d
    """
    from dotmem.api import search_everywhere
    from dotmem.recall.time_phrases import explain as explain_time

    text = " ".join(query)
    if all_projects and as_of:
        raise click.UsageError("--as-of works on one project at a time.")
    if all_projects:
        hits = search_everywhere(text, limit=limit, offset=offset, order=order, **filters)
    else:
        with memory_here() as memory:
            asked_in = os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_THREAD_ID", "")
            hits = memory.search(
                text, limit=limit, offset=offset, order=order, as_of=as_of, asked_in=asked_in, **filters
            )
    if as_json:
        say_json([_as_json(hit, explain) for hit in hits])
        return
    if reading := explain_time(text):
        say((reading, "dim"), err=True)
    for hit in hits:
        _say_hit(hit, explain)
    if not hits:
        say("Memory holds nothing on that.", err=True)


def _as_json(hit: "Hit", explain: bool) -> dict[str, object]:
    from dotmem.recall.present import as_json

    values = as_json(hit.note) | {"text": hit.text, "score": round(hit.score, 4)}
    if explain:
        values["signals"] = dict(hit.signals)
    if hit.project:
        values["project"] = hit.project
    return values


def _say_hit(hit: "Hit", explain: bool) -> None:
    say_note(hit.note, excerpt=hit.excerpt)
    for line in hit.account.splitlines():
        say(" " * 11, line)
    if hit.project:
        say((f"           in {hit.project}", "dim"))
    if explain and hit.signals:
        signals = ", ".join(f"{name} {value:.2f}" for name, value in hit.signals.items())
        say((f"           score {hit.score:.2f}: {signals}", "dim"))
