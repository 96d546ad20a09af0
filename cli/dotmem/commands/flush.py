import click

from dotmem.commands.common import memory_here
from dotmem.commands.output import say
from dotmem.text import count


@click.command("flush")
def command() -> None:
    """Write up waiting events and commit hand edits now.

    \b
    Example:
      dotmem flush && git -C .memory log -1
    """
    from dotmem.workflows import failed
    from dotmem.workflows.status import problems
    from dotmem.workflows.worker import flush

    with memory_here() as memory:
        written = flush(memory)
        kept = failed.kept(memory.project)
        if written or kept:
            say(f"Wrote {count(written, 'note')}.")
        else:
            say("Memory is up to date.")
        if kept:
            turns = count(len(kept), "turn")
            say((f"Kept {turns} that could not be written up. `dotmem doctor` says more.", "yellow"), err=True)
        for path, problem in memory.read(problems, quick=True).items():
            say((f"{path}: {problem}", "yellow"), err=True)
