"""The observer's model and the embedding model. No check spends a token."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from dotmem import folders
from dotmem.agents.installer import is_registered
from dotmem.agents.registry import AGENTS
from dotmem.cache.index import model_files
from dotmem.doctor.context import CheckContext, Finding
from dotmem.errors import DotmemError
from dotmem.llm import accounts, budget
from dotmem.llm.accounts import Origin
from dotmem.llm.api import DEFAULT_MODEL, address, connection
from dotmem.llm.backend import status_error
from dotmem.llm.client import PROGRAMS
from dotmem.llm.errors import LoginError, ModelError
from dotmem.llm.route import host
from dotmem.project import registry as projects
from dotmem.recall import model_advice
from dotmem.settings import Settings

API_SECONDS = 15
_LOGINS = {"claude": "claude auth login", "codex": "codex login", "gemini": "gemini"}
_SAME_ACCOUNT = "A model is asked only with the account and endpoint that the session uses, so that nothing leaks."


def observer(context: CheckContext) -> Iterator[Finding]:
    settings = context.settings
    if settings.observer in ("rules", "off"):
        yield Finding(
            "ok", "rules, which needs no login" if settings.observer == "rules" else "off: nothing is captured"
        )
        return
    project = projects.find(context.cwd)
    if settings.observer == "auto":
        if not (served := _served_agents()):
            yield Finding("ok", "rules, as `auto` has no model for your agents")
        for agent in served:
            yield _program(accounts.OWN_BACKENDS[agent], settings, Origin(project, agent) if project else None)
    elif settings.observer == "openai":
        yield _openai(settings)
    else:
        origin = Origin(project) if project else None
        yield _api(settings, origin) if settings.observer == "api" else _program(settings.observer, settings, origin)
    if budget.paused_until(settings.observer):
        yield Finding("warning", "paused for up to an hour by a rate limit, so rules write the notes")
    elif sum(budget.spent_today().values()) >= settings.daily_tokens * 0.95:
        yield Finding("warning", "today's tokens are spent, so rules write the notes", advice="Raise `daily_tokens`.")


def _served_agents() -> list[str]:
    """Return the agents whose sessions `auto` would give to a model."""
    registered = list(filter(is_registered, AGENTS)) or [accounts.CLAUDE_CODE]  # The plugin registers nothing.
    return [agent for agent in accounts.OWN_BACKENDS if agent in registered]


def _program(name: str, settings: Settings, origin: Origin | None) -> Finding:
    try:
        program, account = PROGRAMS[name](settings, origin)
    except ModelError as error:
        return Finding("warning", "rules write the notes from here", [str(error)], _SAME_ACCOUNT)
    try:
        program.check()
    except ModelError as error:
        summary = f"{name} cannot be used, so rules write the notes"
        step = f"Log in with `{_LOGINS[name]}`" if isinstance(error, LoginError) else "Mend that"
        advice = f"{step}, or choose another with `dotmem config observer rules`."
        return Finding("warning" if settings.observer == "auto" else "problem", summary, [str(error)], advice)
    state = "is set up, though it cannot be asked about its login" if name == "gemini" else "is logged in"
    return Finding("ok", f"{name} {state}", [f"It uses {account}."])


def _openai(settings: Settings) -> Finding:
    from dotmem.llm.openai_api import OpenAiApi  # It imports httpx2 and pydantic, which are slow.

    try:
        server = OpenAiApi(settings)
        served = server.models(API_SECONDS)
    except ModelError as error:
        return Finding("problem", "the server cannot be used, so rules write the notes", [str(error)])
    if not {settings.model, f"{settings.model}:latest"}.intersection(served):  # Some servers answer to any name.
        return Finding("warning", f"the server lists no model {settings.model}", [f"It has {', '.join(served[:10])}."])
    return Finding("ok", "the server has the model", [f"It is at {host(server.address)}."])


def _api(settings: Settings, origin: Origin | None) -> Finding:
    """Try the API by counting tokens, which is free, and takes the same key and model as a real call."""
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
    project = projects.find(context.cwd)
    with suppress(DotmemError):  # Another check reports a store that cannot be read.
        if project and (text := model_advice.advice(context.workspace)):
            yield Finding("warning", "the model does not suit this memory", advice=text)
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
        Embedder(folder, folder).words(["memory", "dotmemory"])  # the second is new to it, and needs the tokenizer
    except DotmemError:
        yield Finding("problem", "the model is damaged", [str(folder)], repair=partial(_prepare_again, name, folder))
    else:
        yield Finding("ok", "the model loads", [name])


def _prepare_again(name: str, folder: Path) -> None:
    folders.remove_tree(folder)
    model_files.prepare(name, download=True)
