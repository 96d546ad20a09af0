"""The observer's model and the embedding model. No check spends a token."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dotmem.cache.index import model_files
from dotmem.doctor.context import CheckContext, Finding
from dotmem.errors import DotmemError
from dotmem.llm import accounts, budget
from dotmem.llm.accounts import Origin
from dotmem.llm.api import DEFAULT_MODEL, address, connection
from dotmem.llm.backend import status_error
from dotmem.llm.claude import Claude
from dotmem.llm.errors import ModelError
from dotmem.llm.route import host
from dotmem.project import registry as projects
from dotmem.settings import Settings

API_SECONDS = 15
_SAME_ACCOUNT = "A model is asked only with the account and endpoint that the session uses, so that nothing leaks."


def observer(context: CheckContext) -> Iterator[Finding]:
    settings = context.settings
    if settings.observer in ("rules", "off"):
        yield Finding(
            "ok", "rules, which needs no login" if settings.observer == "rules" else "off: nothing is captured"
        )
        return
    project = projects.find(context.cwd)
    origin = Origin(project) if project else None
    yield _api(settings, origin) if settings.observer == "api" else _claude(settings, origin)
    if budget.paused_until():
        yield Finding("warning", "paused for up to an hour by a rate limit, so rules write the notes")
    elif sum(budget.spent_today().values()) >= settings.daily_tokens * 0.95:
        yield Finding("warning", "today's tokens are spent, so rules write the notes", advice="Raise `daily_tokens`.")


def _claude(settings: Settings, origin: Origin | None) -> Finding:
    try:
        route = accounts.claude_route(origin, chosen=settings.observer == "claude")
    except ModelError as error:
        return Finding("warning", "rules write the notes from here", [str(error)], _SAME_ACCOUNT)
    if not (obstacle := Claude(settings, route).obstacle()):
        return Finding("ok", "claude is logged in", [f"It uses {route.describe()}."])
    summary = "claude cannot be used, so rules write the notes"
    advice = "Log in with `claude auth login`, or choose another with `dotmem config observer rules`."
    return Finding("warning" if settings.observer == "auto" else "problem", summary, [obstacle], advice)


def _api(settings: Settings, origin: Origin | None) -> Finding:
    """Counting tokens is free, and takes the same key and model as a real call."""
    import anthropic

    try:
        options = connection(settings)
    except ModelError:
        return Finding("problem", "there is no API key", advice="Set ANTHROPIC_API_KEY where your agent starts.")
    try:
        accounts.check_api(origin, settings.base_url)
    except ModelError as error:
        return Finding("warning", "rules write the notes from here", [str(error)], _SAME_ACCOUNT)
    try:
        with anthropic.Anthropic(**options, timeout=API_SECONDS) as client:
            client.messages.count_tokens(
                model=settings.model or DEFAULT_MODEL, messages=[{"role": "user", "content": "Hello"}]
            )
    except anthropic.APIStatusError as error:  # a gateway may serve messages and yet not count them
        rejected = error.status_code in (401, 402, 403)
        return Finding("problem" if rejected else "warning", str(status_error(error.status_code)))
    except anthropic.APIConnectionError:
        return Finding("problem", "the API could not be reached", advice="Check the network and `base_url`.")
    return Finding("ok", "the API accepts the key", [f"It is at {host(address(settings))}."])


def embedding(context: CheckContext) -> Iterator[Finding]:
    name = context.settings.embedding_model
    try:
        folder = model_files.prepare(name, download=False)
    except DotmemError as error:
        summary = "the model is not here, so search runs on keywords"
        yield Finding("warning", summary, [str(error)], repair=partial(model_files.prepare, name, download=True))
        return
    if not folder:
        yield Finding("ok", "turned off, so search runs on keywords")
        return
    from dotmem.cache.index.embedding import Embedder

    try:
        Embedder(folder).words(["memory"])
    except Exception:  # tokenizers raises plain Exception
        yield Finding("problem", "the model is damaged", [str(folder)], repair=partial(_prepare_again, name, folder))
    else:
        yield Finding("ok", "the model loads", [name])


def _prepare_again(name: str, folder: Path) -> None:
    shutil.rmtree(folder)
    model_files.prepare(name, download=True)
