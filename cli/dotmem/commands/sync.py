import click

from dotmem.commands.common import confirmed, memory_here, yes_option
from dotmem.commands.output import say
from dotmem.text import count


@click.command("sync")
@click.argument("url", default="")
@yes_option
def command(url: str, yes: bool) -> None:
    """Commit, pull, merge and push. A URL sets the remote.

    \b
    Examples:
      dotmem sync git@example.com:team/shop-memory.git
      dotmem sync
    """
    from dotmem.workflows.sync import sync

    question = "The remote holds a purged note. Rewrite its history without it?"
    with memory_here() as memory:
        outcome = sync(memory, url, confirm=lambda: confirmed(question, yes))
    sent = "rewrote its history" if outcome.rewritten else "sent ours" if outcome.pushed else "had nothing to send"
    say(f"Synced with {outcome.url}: received {count(outcome.received, 'change')}, {sent}.")
    if outcome.not_rewritten:
        names = ", ".join(outcome.not_rewritten)
        say((f"Its other branches and tags may still hold the purged text. Delete them there: {names}", "yellow"))
