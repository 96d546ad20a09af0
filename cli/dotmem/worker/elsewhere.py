"""The secrets that a session has met in other projects than the one that is being written to."""

import os
from collections.abc import Callable

from dotmem import settings
from dotmem.events import spool
from dotmem.events.spool import Spool
from dotmem.observe.batch import assemble, carry_path
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.project import registry as projects
from dotmem.project.registry import Project
from dotmem.project.secrets import redactor_for


def redactors_elsewhere(project: Project, session: str) -> list[Callable[[str], str]]:
    """Return what removes the secrets that the same session met in other projects, since it may repeat them here."""
    redactors: list[Callable[[str], str]] = []
    for other in projects.registered():
        if other.key == project.key:
            continue
        events = [event for path in Spool(other.state.spool).waiting(session) if (event := spool.load(path))]
        carry = carry_path(other, session)
        if events or os.path.exists(carry):
            redactor = redactor_for(other, settings.load(other.key))
            redactors += [
                SeenSecrets(redactor, assemble(other, redactor, events, carry).seen_secrets).remove,
                redactor.redact,
            ]
    return redactors
