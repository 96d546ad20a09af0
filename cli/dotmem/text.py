"""Small operations on text that every layer needs."""

from dotmem.errors import EncodingError

UNREADABLE = "\ufffd"  # what `decode` puts in place of bytes that it cannot read

_UNPRINTABLE = (
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"  # terminal escape sequences
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)
_SENTENCE_END = (
    r"`[^`\n]*`|(?P<end>(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\betc\.(?= [a-z]))(?<!\.\.\.)\s+"
    r"|(?<=[。！？])(?![）」]))"
)


def decode(data: bytes, errors: str = "replace") -> str:
    """Return the text of a file in UTF-8, or in the UTF-16 that its BOM names.

    No other encoding is guessed at, because on a text as short as a note the guess is often wrong. The default suits
    searching. For text that will be stored, pass `strict`, which raises EncodingError. To change a file and write it
    back, pass `surrogateescape` both ways, which keeps the bytes that cannot be read.
    """
    if not data.startswith((b"\xff\xfe", b"\xfe\xff")) and errors != "strict":  # A hook can then do without a package.
        return data.decode("utf-8-sig", errors)
    import webencodings  # the plugin's hooks load this module before any package is installed

    try:
        text: str = webencodings.decode(data, "utf-8", errors)[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise EncodingError(f"line {line}: the text is not UTF-8. Save it as UTF-8") from None
    return text


def encoding_problem(data: bytes) -> str:
    """Return what to tell the user if `decode` cannot read all of a file, and otherwise nothing."""
    try:
        decode(data, "strict")
    except EncodingError as error:
        return str(error)
    return ""


def printable(text: str) -> str:
    """Return the text with Unix line ends, and without anything that would steer a terminal or fail to encode."""
    if text.replace("\n", "").replace("\t", "").isprintable():  # This is several times quicker than the pattern.
        return text
    import re

    return re.sub(_UNPRINTABLE, "", text.replace("\r\n", "\n").replace("\r", "\n"))


def letters(text: str) -> str:
    """Return a text without its case, spacing and punctuation, which change when it is quoted, escaped or formatted."""
    import re

    return re.sub(r"[\W_]+", "", text).casefold()


def sentences(text: str) -> list[str]:
    """Return the sentences of a paragraph. None ends inside backticks."""
    import re

    ends = [0, *(found.end() for found in re.finditer(_SENTENCE_END, text) if found["end"] is not None)]
    pieces = (text[start:end].rstrip() for start, end in zip(ends, [*ends[1:], len(text)], strict=True))
    return [piece for piece in pieces if piece]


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
