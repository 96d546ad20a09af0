"""The story behind a file, some lines or a symbol."""

from contextlib import suppress

from starlette.responses import Response

from dotmem.errors import InputError, NotFoundError
from dotmem.recall.why import place
from dotmem.viewer.request import PageRequest

REASONS = 12  # at first, and with each "Show more"
MAX_REASONS = 1000


def show(request: PageRequest) -> Response:
    target, limit = request.query.get("target", "").strip(), request.number("limit", REASONS, MAX_REASONS)
    try:
        story, error = request.memory.why(target, limit=limit) if target else None, ""
    except (InputError, NotFoundError) as refusal:  # shown beside the form, so that it can be corrected
        story, error = None, str(refusal)
    ids = [reason.id for reason in story.reasons] if story else []
    held = {name for name in ids if any(catalog.get(name) for catalog in request.workspace.library.all)}
    more = min(limit + REASONS, MAX_REASONS)
    return request.show("why", 400 if error else 200, target=target, story=story, error=error, held=held, more=more)


def offered(request: PageRequest, text: str) -> str:
    """Return the place in the code that a search names, if it names one. It must be quick, so it does not ask git."""
    project = request.workspace.project
    with suppress(InputError, NotFoundError):
        if place.existing_path(project, text.partition(":")[0]):
            return str(place.find(project, text))
    return ""
