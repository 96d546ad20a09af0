import click

from dotmem.commands.common import json_option, workspace_here
from dotmem.commands.output import say, say_json
from dotmem.text import count

_DONE = {"fold": "Folded", "summarize": "Summarized", "distill": "Distilled", "age": "Aged", "erase": "Erased"}


@click.command("age")
@click.option("--dry-run", is_flag=True, help="Only say what would be replaced.")
@json_option
def command(dry_run: bool, as_json: bool) -> None:
    """Rewrite old notes into summaries. They stay searchable.

    What still holds is first folded into the handbook.

    Old conversations leave their folder, and stay searchable too. Those past `conversation_days` are erased.

    \b
    Example:
      dotmem age --dry-run
    """
    from dotmem.operations import age, age_conversations

    with workspace_here() as workspace:
        folded, steps = age.age(workspace, dry_run=dry_run)
        expired = age_conversations.expire(workspace, dry_run=dry_run)
        aged = [each for each in age_conversations.age(workspace, dry_run=dry_run) if each not in expired]
    rows = [(step, group) for step, groups in steps.items() for group in groups]
    conversations = {step: ids for step, ids in (("age", aged), ("erase", expired)) if ids}
    if as_json:
        report = [{"step": step, "summary": "Conversations", "replaces": ids} for step, ids in conversations.items()]
        if folded:
            report.append({"step": "fold", "summary": "Handbook", "replaces": [note.id for note in folded]})
        for step, group in rows:
            report.append({"step": step, "summary": group.title, "replaces": [note.id for note in group.replaced]})
        say_json(report)
        return

    def verb(step: str) -> str:
        return f"Would {step}" if dry_run else _DONE[step]

    if folded:
        say(f"{verb('fold')} {count(len(folded), 'note')} into the handbook")
    for step, group in rows:
        say(f"{verb(step)} {count(len(group.notes), 'note')} into ", (group.title, "bold"))
    for step, ids in conversations.items():
        say(f"{verb(step)} {count(len(ids), 'conversation')}")
    if not (folded or rows or conversations):
        say("Nothing is due to age.")
