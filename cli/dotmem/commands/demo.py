import click

from dotmem.commands.output import say


@click.command("demo")
def command() -> None:
    """Watch memory work in a scratch project. Needs no key.

    Replays three sample sessions through the real hooks. Nothing outside the scratch folder is touched.

    \b
    Example:
      dotmem demo
    """
    from dotmem.operations.demo import run

    for heading, text in run():
        say((f"\n── {heading}", "bold"))
        say(text.rstrip())
