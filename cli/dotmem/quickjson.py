"""JSON through the C half of the standard library's module.

`import json` brings in `re` and `enum`, which nearly doubles the run time of a hook that fires after every tool call.
The C half is private, so on a Python that lacks it or has changed it, `json` itself does the work.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any


class _Options:
    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} is not JSON")


_scan: Callable[[str, int], tuple[Any, int]]
_encode: Callable[[Any, Any], Iterable[str]]
try:
    import _json

    _scan = _json.make_scanner(_Options)  # type: ignore[arg-type]
    _encode = _json.make_encoder(None, _refuse, _json.encode_basestring_ascii, None, ":", ",", False, False, True)
except (ImportError, AttributeError, TypeError):
    import json

    _scan = json.JSONDecoder(strict=False).raw_decode
    _encode = json.JSONEncoder(separators=(",", ":")).iterencode


def loads(text: str) -> Any:
    try:
        return _scan(text.lstrip(), 0)[0]
    except Exception as error:  # which one depends on whether `json` is loaded
        raise ValueError("not valid JSON") from error


def dumps(value: object) -> str:
    return "".join(_encode(value, 0))
