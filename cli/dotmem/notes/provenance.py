"""The lines of a note's body that say where it came from, and not what was learned.

Format 1 keeps the request and the commit's subject as prose, where a search finds them. This module is the only place
that knows their wording.
"""

ASKED = "Asked: "
_COMMITTED = "Committed as "


def request_line(request: str) -> str:
    """Return the line that quotes what the user asked for."""
    return f"{ASKED}{request}"


def commit_fact(sha: str, subject: str = "") -> str:
    """Return the fact that names the commit of a note's work."""
    fact = f"{_COMMITTED}{sha[:7]}"
    return f"{fact}: {subject}" if subject else fact


def is_request(line: str) -> bool:
    """Return True if a line of a body quotes the user's request."""
    return line.startswith(ASKED)


def is_provenance(line: str) -> bool:
    """Return True if a line of a body quotes the request or names the commit."""
    return is_request(line) or line.startswith(f"- {_COMMITTED}")
