import os
from typing import cast

import click

from dotmem import settings
from dotmem.commands.common import json_option, workspace_here
from dotmem.commands.output import say, say_json
from dotmem.project import registry as projects


@click.command("config")
@click.argument(
    "words",
    nargs=-1,
    metavar="[NAME [VALUE]...]",
    shell_complete=lambda _, __, start: [name for name in settings.HELP if name.startswith(start)],
)
@click.option("--project", "for_project", is_flag=True, help="Set it for this project only.")
@click.option("--unset", is_flag=True, help="Go back to the default.")
@json_option
def command(words: tuple[str, ...], for_project: bool, unset: bool, as_json: bool) -> None:
    """List, read or change settings.

    \b
    Examples:
      dotmem config
      dotmem config observer rules --project
      dotmem config context_types lesson decision
      dotmem config mcp_projects ../billing --project
    """
    from dotmem.operations.configure import set_value, warning_for

    project = projects.require(os.getcwd()) if for_project else projects.find(os.getcwd())
    if words[:1] in (("set",), ("get",), ("unset",), ("list",)):  # as other tools have it
        words, unset = words[1:], unset or words[0] == "unset"
    if words[1:] or (unset and words):
        given = None if unset else words[1] if len(words) == 2 else words[1:]
        if given is not None and settings.canonical(words[0]) == "context_types":
            _check_types(given)
        value = set_value(words[0], given, project if for_project else None)
        if value is not None and (warning := warning_for(settings.canonical(words[0]), value)):
            say(warning, err=True)
        return
    current = settings.load(project.key if project else "")
    values = {name: getattr(current, name) for name in ([settings.canonical(words[0])] if words else settings.HELP)}
    if as_json:
        say_json(values)
    elif words:
        say(*map(settings.to_text, values.values()))
    else:
        for name, value in values.items():
            say((f"{name:22}", "bold"), f"{settings.to_text(value):10}  ", (settings.HELP[name], "dim"))
        say((f"\nKept in {settings.config_path()}. DOTMEM_<NAME> overrides one.", "dim"))


def _check_types(given: object) -> None:
    from dotmem.operations.configure import check_types

    in_memory: dict[str, int] = {}
    if projects.find(os.getcwd()):
        with workspace_here() as workspace:
            in_memory = workspace.catalog.type_counts()
    check_types(cast(tuple[str, ...], settings.parse("context_types", given)), in_memory)
