import click

from dotmem.commands.common import confirmed, workspace_here
from dotmem.commands.output import say
from dotmem.errors import InputError


@click.command("promote")
@click.argument("name", metavar="ID")
@click.option("--to", "target", metavar="FILE", default="", help="An instruction file, or the folder .claude/rules.")
@click.option("--dry-run", is_flag=True, help="Only show the diff.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even for a private or personal note.")
def command(name: str, target: str, dry_run: bool, yes: bool) -> None:
    """Add a rule, a lesson or a handbook line to AGENTS.md or the like.

    An agent that loads the file is no longer told it by dotmem. A rule with paths goes into .claude/rules.
    Nothing is committed, and if you take the line out again, agents are told it as before.

    \b
    Examples:
      dotmem promote m7k2
      dotmem promote m7k2 --to CLAUDE.md
    """
    from dotmem.operations import promote

    with workspace_here() as workspace:
        promotion = promote.plan(workspace, name, target)
    if not promotion.added:
        say(f"{promotion.path} has it already.")
        return
    for line in promotion.diff:
        say((line, "green") if line.startswith("+") else line)
    for caution in promotion.cautions:
        say(caution, err=True)
    if dry_run:
        return
    if promotion.cautions and not confirmed("Add it all the same?", yes):
        raise InputError("Nothing was changed. `--yes` adds it all the same.")
    promote.carry_out(promotion)
    say(f"Added it to {promotion.path}, which is yours to commit.")
    if agents := promote.loaders(workspace.project, promotion.path):
        say(f"These load that file, so dotmem no longer tells them: {', '.join(agents)}.")
    else:
        say("No agent is sure to load that file, so dotmem goes on telling it.")
