import click

from dotmem.commands.common import json_option, workspace_here
from dotmem.commands.output import say, say_json
from dotmem.text import count


@click.command("age")
@click.option("--dry-run", is_flag=True, help="Only say what would be replaced.")
@json_option
def command(dry_run: bool, as_json: bool) -> None:
    """Rewrite old notes into summaries. They stay searchable.

    \b
    Example:
      dotmem age --dry-run
    """
    from dotmem.operations.age import age

    with workspace_here() as workspace:
        steps = age(workspace, dry_run=dry_run)
    rows = [(step, group) for step, groups in steps.items() for group in groups]
    if as_json:
        say_json(
            [
                {"step": step, "summary": group.title, "replaces": [entry.id for entry in group.replaced]}
                for step, group in rows
            ]
        )
        return
    for step, group in rows:
        verb = f"Would {step}" if dry_run else {"summarize": "Summarized", "distill": "Distilled"}[step]
        say(f"{verb} {count(len(group.notes), 'note')} into ", (group.title, "bold"))
    if not rows:
        say("Nothing is due to age.")
