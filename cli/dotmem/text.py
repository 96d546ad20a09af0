"""Small operations on text that every layer needs. Hooks use them, so each imports what it needs."""

_UNPRINTABLE = (
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"  # terminal escape sequences
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def decode(data: bytes) -> str:
    """Text as an editor saved it: in the encoding that a byte order mark names, UTF-8, or Windows ANSI."""
    from bs4.dammit import UnicodeDammit

    if not data:  # of which the library would log that it could not be decoded
        return ""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def printable(text: str) -> str:
    """Unix line ends, and nothing that would steer a terminal or fail to encode."""
    import re

    return re.sub(_UNPRINTABLE, "", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, limit: int = 1000) -> str:
    """On one line of at most `limit` characters, cut between words where there are any."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    return (head.rpartition(" ")[0] if " " in head[limit // 2 :] else head).rstrip(" ,;:") + "…"


def clip(text: str, limit: int) -> str:
    """The start and the end, where commands say what matters. Redact first: a cut can hide a secret's shape."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[…]\n{text[len(text) - limit // 2 :]}"


def tokens(text: str) -> int:
    """An estimate that holds across scripts: four bytes of UTF-8 to a token."""
    return (len(text.encode(errors="replace")) + 3) // 4


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"
