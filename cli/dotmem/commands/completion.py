import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    Examples:
      eval "$(dotmem completion bash)"
      dotmem completion fish | source
    """
    if completion := get_completion_class(shell):
        click.echo(completion(context.find_root().command, {}, "dotmem", "_DOTMEM_COMPLETE").source())
