import click

from dotmem.commands.common import workspace_here
from dotmem.commands.output import say
from dotmem.text import count


@click.command("flush")
def command() -> None:
    """Write up waiting events and commit hand edits now.

    \b
    Example:
      dotmem flush && git -C .memory log -1
    """
    from dotmem.capture import cursor as cursors
    from dotmem.worker.main import flush
    from dotmem.writing.hand_edits import problems

    with workspace_here() as workspace:
        written = flush(workspace)
        kept = cursors.failures(workspace.project)
        if written or kept:
            say(f"Wrote {count(written, 'note')}.")
        else:
            say("Memory is up to date.")
        if kept:
            turns = count(len(kept), "turn")
            say((f"Kept {turns} that could not be written up. `dotmem doctor` says more.", "yellow"), err=True)
        for path, problem in problems(workspace.catalog).items():
            say((f"{path}: {problem}", "yellow"), err=True)
