import click

from dotmem.commands.common import json_option, workspace_here
from dotmem.commands.output import say, say_json
from dotmem.text import count


@click.command("status")
@json_option
def command(as_json: bool) -> None:
    """Show what is waiting, what it costs and what went wrong.

    \b
    Example:
      dotmem status --json
    """
    from dotmem.doctor.status import status
    from dotmem.notes.dates import minute

    with workspace_here() as workspace:
        state = status(workspace)
    if as_json:
        say_json(state)
        return
    failure, paused = state["last_failure"], state["paused_until"]
    observer = state["observer"]
    if state["observer_account"]:
        observer += f", with {state['observer_account']}"
    folder = state["conversations_folder"]
    pending = count(state["pending_events"], "event")
    if state["sessions_awaiting_model"]:
        pending += f", and {count(state['sessions_awaiting_model'], 'session')} that the model has yet to read"
    personal = f"{count(state['personal_notes'], 'note')}, in {state['personal_store']}"
    history = count(state["commits"], "commit")
    if state["commits_unread"]:
        history += f", and {state['commits_unread']:,} older ones that are still to be read"
    rows = {
        "Store": state["store"],
        "Notes": f"{state['notes']:,}" + (f", and {state['aged_notes']:,} aged" if state["aged_notes"] else ""),
        "Conversations": f"{state['conversations']:,}, in {folder}" if folder else "off",
        "History": history,
        "Personal": personal + (f", synced with {state['personal_remote']}" if state["personal_remote"] else ""),
        "Pending": pending,
        "Observer": observer + (f", paused by a rate limit until {minute(paused)}" if paused else ""),
        "Tokens today": f"{state['tokens_today']:,} of {state['daily_tokens']:,}, over all projects",
        "Search": f"{state['search']} ({state['search_detail']})",
        "Agents": ", ".join(state["agents"]) or "none registered by `dotmem init`",
        "Remote": state["remote"] or "none",
        "Last failure": f"{minute(failure['time'])} {failure['message']}" if failure else "none",
    }
    for name, value in rows.items():
        say((f"{name:15}", "dim"), value)
    for advice in filter(None, (state["search_advice"], state["handbook_advice"])):
        say((advice, "yellow"))
    if state["failed_batches"]:
        turns = count(state["failed_batches"], "turn")
        say((f"Kept: {turns} could not be written up. `dotmem flush` tries again.", "yellow"))
    for agent, path in state["broken_hooks"].items():
        say((f"Broken: the hooks of {agent} run {path}, which is gone. Run `dotmem doctor --fix`.", "yellow"))
    if state["waiting_for"]:
        say((f"Waiting: .memory has {state['waiting_for']} under way. Finish or abort it with git.", "yellow"))
    for path, problem in state["problems"].items():
        say((f"{path}: {problem}", "yellow"))
