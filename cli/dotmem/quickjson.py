"""JSON through the C half of the standard library's module.

`import json` brings in `re` and `enum`, which doubles the run time of a hook that fires after every tool call.
"""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = _json.make_scanner(_Options)  # type: ignore[arg-type]


def loads(text: str) -> Any:
    try:
        return _scan(text.lstrip(), 0)[0]
    except Exception as error:  # which one depends on whether `json` is loaded
        raise ValueError("not valid JSON") from error


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} is not JSON")


def dumps(value: object) -> str:
    encode = _json.make_encoder(None, _refuse, _json.encode_basestring_ascii, None, ":", ",", False, False, True)
    return "".join(encode(value, 0))
