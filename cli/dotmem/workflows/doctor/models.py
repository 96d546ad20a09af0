"""The observer's model and the embedding model. No check spends a token."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dotmem.errors import DotmemError
from dotmem.llm import budget
from dotmem.llm.api import DEFAULT_MODEL
from dotmem.llm.backend import status_error
from dotmem.llm.claude import Claude
from dotmem.recall.engine import model
from dotmem.settings import Settings
from dotmem.workflows.doctor.exam import Exam, Finding

API_SECONDS = 15


def observer(exam: Exam) -> Iterator[Finding]:
    settings = exam.settings
    if settings.observer in ("rules", "off"):
        yield Finding(
            "ok", "rules, which needs no login" if settings.observer == "rules" else "off: nothing is captured"
        )
        return
    yield _api(settings) if settings.observer == "api" else _claude(settings)
    if budget.paused_until():
        yield Finding("warning", "paused for up to an hour by a rate limit, so rules write the notes")
    elif sum(budget.spent_today().values()) >= settings.daily_tokens * 0.95:
        yield Finding("warning", "today's tokens are spent, so rules write the notes", advice="Raise `daily_tokens`.")


def _claude(settings: Settings) -> Finding:
    if not (obstacle := Claude(settings).obstacle()):
        return Finding("ok", "claude is logged in")
    summary = "claude cannot be used, so rules write the notes"
    advice = "Log in with `claude auth login`, or choose another with `dotmem config observer rules`."
    return Finding("warning" if settings.observer == "auto" else "problem", summary, [obstacle], advice)


def _api(settings: Settings) -> Finding:
    """Counting tokens is free, and takes the same key and model as a real call."""
    import anthropic

    try:
        with anthropic.Anthropic(
            base_url=settings.base_url or None, timeout=API_SECONDS, max_retries=0, open_telemetry=False
        ) as client:
            if not (client.api_key or client.auth_token or client.credentials):
                return Finding(
                    "problem", "there is no API key", advice="Set ANTHROPIC_API_KEY where your agent starts."
                )
            client.messages.count_tokens(
                model=settings.model or DEFAULT_MODEL, messages=[{"role": "user", "content": "Hello"}]
            )
    except anthropic.APIStatusError as error:  # a gateway may serve messages and yet not count them
        rejected = error.status_code in (401, 402, 403)
        return Finding("problem" if rejected else "warning", str(status_error(error.status_code)))
    except anthropic.APIConnectionError:
        return Finding("problem", "the API could not be reached", advice="Check the network and `base_url`.")
    return Finding("ok", "the API accepts the key")


def embedding(exam: Exam) -> Iterator[Finding]:
    name = exam.settings.embedding_model
    try:
        folder = model.prepare(name, download=False)
    except DotmemError as error:
        summary = "the model is not here, so search runs on keywords"
        yield Finding("warning", summary, [str(error)], repair=partial(model.prepare, name, download=True))
        return
    if not folder:
        yield Finding("ok", "turned off, so search runs on keywords")
        return
    from dotmem.recall.engine.embedding import Embedder

    try:
        Embedder(folder).words(["memory"])
    except Exception:  # tokenizers raises plain Exception
        yield Finding("problem", "the model is damaged", [str(folder)], repair=partial(_prepare_again, name, folder))
    else:
        yield Finding("ok", "the model loads", [name])


def _prepare_again(name: str, folder: Path) -> None:
    shutil.rmtree(folder)
    model.prepare(name, download=True)
