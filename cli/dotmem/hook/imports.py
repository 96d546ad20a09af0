"""Makes imports cheap inside a hook, so that the rest of the code can import in the plain way.

A hook often ends within a few milliseconds, which is less than `re`, `json` or `typing` takes to load. After
`make_lazy`, two things differ for dotmem's own modules, and for no others:

- `import json` and `from dotmem.store import locks` load nothing until the module is first used. So code that hooks
  pass through imports a slow module whole, and not a name from it.
- The few names of `typing`, `types` and `collections.abc` that we use come from stand-ins.
"""

import _collections_abc
import builtins
import sys

_import = builtins.__import__
Module = type(sys)


def make_lazy() -> None:
    builtins.__import__ = _lazy_import  # type: ignore[assignment]


class _LazyModule(Module):  # type: ignore[misc,valid-type]
    __name__: str

    def __getattr__(self, attribute: str) -> object:
        _import(self.__name__)
        value = getattr(sys.modules[self.__name__], attribute)
        setattr(self, attribute, value)
        return value


class _NamedTupleType(type):
    """Does what `typing.NamedTuple` does for a class statement."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, object]) -> type:
        if not bases:
            return super().__new__(cls, name, bases, body)
        from collections import namedtuple

        fields = type(name, (), body).__annotations__
        defaults = [body[field] for field in fields if field in body]
        methods = {key: value for key, value in body.items() if key not in fields}
        return type(name, (namedtuple(name, fields, defaults=defaults),), {**methods, "__slots__": ()})


def _module(name: str, values: dict[str, object]) -> object:
    module = Module(name)
    vars(module).update(values)
    return module


_STAND_INS: dict[str, dict[str, object]] = {
    "collections.abc": vars(_collections_abc),
    "types": {"MappingProxyType": type(type.__dict__), "ModuleType": Module},
    "typing": {
        "Any": object,
        "Generic": type("Generic", (), {"__class_getitem__": classmethod(lambda cls, _: cls)}),
        "NamedTuple": _NamedTupleType("NamedTuple", (), {}),
        "TYPE_CHECKING": False,
        "TypeVar": lambda *_, **__: object,
    },
}


def _lazy_import(
    name: str,
    globals: dict[str, object] | None = None,
    locals: dict[str, object] | None = None,
    fromlist: tuple[str, ...] | None = (),
    level: int = 0,
) -> object:
    is_ours = globals is not None and str(globals.get("__name__")).startswith("dotmem.") and not level
    # Code in C imports on behalf of its caller, with a list for `fromlist`, and needs the real module.
    if not is_ours or isinstance(fromlist, list):
        return _import(name, globals, locals, fromlist, level)
    if not fromlist:
        is_new = name not in sys.modules and "." not in name
        return _LazyModule(name) if is_new else _import(name)
    stand_ins = _STAND_INS.get(name, {})
    if name not in sys.modules and all(item in stand_ins for item in fromlist):
        return _module(name, {item: stand_ins[item] for item in fromlist})
    if name.partition(".")[0] in ("dotmem", "urllib"):
        _import(name)
        package = vars(sys.modules[name])
        if "__path__" in package:
            return _module(name, {item: package.get(item) or _LazyModule(f"{name}.{item}") for item in fromlist})
    return _import(name, globals, locals, fromlist, level)
