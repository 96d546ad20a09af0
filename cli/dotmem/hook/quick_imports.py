"""Shortens the import of the search engine, which the prompt hook pays for at every prompt.

numpy and Whoosh import much that reading an index never uses. While the engine loads, those modules are replaced by
stand-ins, which import the real module if something in it is used after all.
"""

import functools
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

# Modules to put off. Each has the functions that are taken from it early, by `from module import function`.
DEFERRED: dict[str, tuple[str, ...]] = {
    "calendar": (),
    "ctypes": (),
    "decimal": ("Decimal",),
    "html": ("escape",),
    "platform": (),
    "queue": (),
    "shutil": ("copyfileobj",),
    "tempfile": (),
    "textwrap": (),
    "urllib.request": ("urlretrieve",),  # brings in http, email and ssl
    "whoosh.lang.dmetaphone": ("double_metaphone",),
    "whoosh.lang.porter": ("stem",),
}
# Modules that are used while importing, each with cheap substitutes for what is used.
SUBSTITUTES: dict[str, dict[str, object]] = {
    "cached_property": {"cached_property": functools.cached_property},  # the package imports asyncio
    # The rest serve only numpy's documentation and type annotations.
    "inspect": {"cleandoc": str, "signature": lambda function: None},
    "numpy._core._add_newdocs": {},
    "numpy._core._add_newdocs_scalars": {},
    "numpy._typing": {"NDArray": list},
    "numpy.typing": {"NDArray": list, "DTypeLike": object},
}


class StandIn(ModuleType):
    """A module that imports the real one of its name when it is asked for something that it lacks."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):  # the import system looks for `__path__` and the like
            raise AttributeError(name)
        return getattr(_real_module(self.__name__), name)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Speed up the imports in the block, if this process is a hook. Any other program keeps its modules whole."""
    if not sys.flags.no_site:  # hooks run with `python -S`
        yield
        return
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy would start a thread for each core, and a search uses none
    gc.disable()  # the process is about to end, and importing makes many objects but no garbage
    stand_ins = _stand_ins()
    for stand_in in stand_ins:
        sys.modules.setdefault(stand_in.__name__, stand_in)
    try:
        yield
    finally:
        for stand_in in stand_ins:
            _withdraw(stand_in.__name__)


def _stand_ins() -> list[StandIn]:
    contents = dict(SUBSTITUTES)
    for module, functions in DEFERRED.items():
        contents[module] = {function: functools.partial(_call, module, function) for function in functions}
    stand_ins = []
    for module, attributes in contents.items():
        stand_in = StandIn(module)
        vars(stand_in).update(attributes)
        stand_ins.append(stand_in)
    return stand_ins


def _call(module: str, function: str, /, *arguments: object, **options: object) -> object:
    return getattr(_real_module(module), function)(*arguments, **options)


def _real_module(name: str) -> ModuleType:
    _withdraw(name)
    return import_module(name)


def _withdraw(name: str) -> None:
    """Take a stand-in away, so that the next import of its name finds the real module."""
    if isinstance(sys.modules.get(name), StandIn):
        del sys.modules[name]
