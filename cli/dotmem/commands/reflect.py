import click

from dotmem.commands.common import json_option, memory_here
from dotmem.commands.output import say_entries


@click.command("reflect")
@click.argument("revisions", nargs=-1, metavar="[RANGE]")
@click.option("--after-commit", is_flag=True, hidden=True)
@json_option
def command(revisions: tuple[str, ...], after_commit: bool, as_json: bool) -> None:
    """Look for lessons in commits (the last ten by default).

    \b
    Examples:
      dotmem reflect
      dotmem reflect main..HEAD
    """
    from dotmem.workflows import reflect

    with memory_here() as memory:
        if after_commit:
            reflect.after_commit(memory, revisions[0])
            return
        entries = [memory.catalog.resolve(note.id) for note in reflect.reflect(memory, revisions)]
    say_entries(entries, "No new lessons in that work.", as_json=as_json)
