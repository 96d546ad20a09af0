"""Small operations on text that every layer needs."""

import codecs

_UNPRINTABLE = (
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"  # terminal escape sequences
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def decode(data: bytes) -> str:
    """Return the text of a file in any encoding that Notepad saves: UTF-16 or UTF-8, or else Windows-1252.

    It needs only the standard library, because the plugin's hooks read the settings before any package is installed.
    """
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("windows-1252", "replace")


def printable(text: str) -> str:
    """Return the text with Unix line ends, and without anything that would steer a terminal or fail to encode."""
    import re

    return re.sub(_UNPRINTABLE, "", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, limit: int = 1000) -> str:
    """Return the text on one line of at most `limit` characters, cut between words where there are any."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    if " " in head[limit // 2 :]:
        head = head.rpartition(" ")[0]
    return head.rstrip(" ,;:") + "…"


def clip(text: str, limit: int) -> str:
    """Return the start and the end of a long text. Redact it first, because a cut can hide a secret's shape."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[…]\n{text[len(text) - limit // 2 :]}"


def tokens(text: str) -> int:
    """Estimate a text's length in tokens. Four bytes of UTF-8 to a token holds for all scripts."""
    return (len(text.encode(errors="replace")) + 3) // 4


def count(number: int, noun: str) -> str:
    """Return a number with its noun, as in "1 note" or "1,200 summaries"."""
    if number == 1:
        return f"1 {noun}"
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number:,} {plural}"
