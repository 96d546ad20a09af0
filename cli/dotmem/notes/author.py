"""Who wrote a note: a name to show, and an id that tells two people of one name apart."""

from typing import NamedTuple

from dotmem.notes.note import derived_id


class Author(NamedTuple):
    name: str = ""
    id: str = ""


NOBODY = Author()


def id_for(email: str) -> str:
    """Return the id of whoever has an address, or nothing if git was never given one.

    It is a digest, so that the address does not travel with a note into exports and prompts.
    """
    email = email.strip().casefold()
    return derived_id("author", email) if email and not email.endswith("@localhost") else ""
