from typing import TYPE_CHECKING

import click

from dotmem.commands.common import confirmed, json_option, workspace_here, yes_option
from dotmem.commands.output import say, say_json
from dotmem.errors import DotmemError
from dotmem.text import count

if TYPE_CHECKING:
    from dotmem.operations.fold_store import Plan


@click.command("fold")
@click.option("--dry-run", is_flag=True, help="Only say what it would do, and what that would cost.")
@yes_option
@json_option
def command(dry_run: bool, yes: bool, as_json: bool) -> None:
    """Fold the notes that no chapter has yet into the handbook.

    This takes decisions, lessons, fixes and discoveries of any age, aged ones too. With a model, it shows the cost and
    asks first. If it is stopped, or the day's budget runs out, running it again goes on from there.

    \b
    Example:
      dotmem fold --dry-run
    """
    from dotmem.operations import fold_store

    with workspace_here() as workspace:
        plan = fold_store.plan(workspace)
        if plan.notes:
            say(_cost(plan), err=as_json)
        if plan.calls and not dry_run and not confirmed("Go ahead?", yes):
            raise DotmemError("Nothing was folded in. --yes accepts the cost.")
        done = fold_store.carry_out(workspace, plan, dry_run=dry_run)
    if as_json:
        cost = {"notes": len(plan.notes), "calls": len(plan.calls), "tokens": plan.tokens, "dry_run": dry_run}
        say_json(cost | done._asdict())
        return
    if plan.notes and not dry_run:
        say(f"Folded {count(done.folded, 'note')} into the handbook.")
    if done.left:
        say(
            (f"Stopped with {count(done.left, 'note')} left: {done.reason}. `dotmem fold` goes on from here.", "yellow")
        )
    if done.joined:
        summaries = count(done.joined, "summary")
        say(f"{'Would rewrite' if dry_run else 'Rewrote'} {summaries} of single subjects into one for each period.")
    if not (plan.notes or done.joined):
        say("There is nothing to fold in.")


def _cost(plan: "Plan") -> str:
    notes = count(len(plan.notes), "note")
    if not plan.calls:
        return f"With no model, {notes} would go into chapters word for word, for no calls and no tokens."
    cost = (
        f"A model would read {notes} in {count(len(plan.calls), 'call')}, for about {round(plan.tokens, -2):,} tokens."
    )
    if plan.tokens > plan.tokens_left:
        cost += f" Upkeep has {plan.tokens_left:,} left of today's `daily_tokens`, so it would take more than one run."
    return f"{cost} They would be sent with {plan.account}."
