"""The different ways in which one path can be spelled.

Windows and macOS ignore case, macOS also ignores whether an accent is part of its letter (NFC) or follows it (NFD),
and Git Bash writes `C:\\shop` as `/c/shop`.
"""

import os


def comparable(path: str) -> str:
    """Return a form that is the same for all the names which some file system takes for one."""
    if path.isascii():
        return path.lower()
    import unicodedata

    return unicodedata.normalize("NFC", path).casefold()


def native(path: str) -> str:
    """Return a path that may be in Git Bash's form as this system writes it."""
    if os.name == "nt" and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("/", ""):
        return f"{path[1].upper()}:/{path[3:]}"
    return path


def below(folder: str, path: str) -> str:
    """Return the rest of a normalized path that lies in a folder, as git would spell it, or nothing."""
    parts = path.split(os.sep)
    depth = folder.count(os.sep) + 1
    start, rest = os.sep.join(parts[:depth]), "/".join(parts[depth:])
    if start != folder and not (comparable(start) == comparable(folder) and is_same_file(start, folder)):
        return ""
    if rest.isascii():
        return rest
    import unicodedata

    composed = unicodedata.normalize("NFC", rest)
    return composed if is_same_file(os.path.join(folder, composed), path) else rest


def is_same_file(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except (OSError, ValueError):
        return False


def pattern(folder: str) -> str:
    """Return a regular expression for a folder in any of its spellings, for finding it in a text."""
    import unicodedata

    forms = dict.fromkeys(unicodedata.normalize(form, folder) for form in ("NFC", "NFD"))
    return "(?i:" + "|".join(map(_pattern_of, forms)) + ")"


def _pattern_of(folder: str) -> str:
    import re

    drive, colon, rest = folder.partition(":")
    if not (colon and len(drive) == 1):
        return re.escape(folder)
    names = map(re.escape, re.split(r"[\\/]", rest))
    return rf"(?:{drive}:|(?:/mnt|/cygdrive)?/{drive})" + r"[\\/]+".join(names)  # JSON doubles a backslash
