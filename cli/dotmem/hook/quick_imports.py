"""Imports the search engine in about half the usual time, which the prompt hook spends at every prompt.

numpy and Whoosh import much that reading an index never uses. While the engine loads, those modules are replaced by
stand-ins that import the real thing if it is used after all. A new release can therefore cost time, but not break.
"""

import functools
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

# Each module to put off, with the functions that are taken from it by `from module import function`.
DEFERRED = {
    "filelock": (),  # for writing the index
    "html": ("escape",),  # Whoosh's highlighter
    "queue": (),
    "tempfile": (),
    "urllib.request": ("urlretrieve",),  # brings in http, email and ssl
}
# These only attach documentation to numpy's functions.
SKIPPED = ("numpy._core._add_newdocs", "numpy._core._add_newdocs_scalars")
BLAS_THREADS = "OPENBLAS_NUM_THREADS"


class Deferred(ModuleType):
    """Stands in for a module until something in it is used."""

    def __init__(self, name: str, functions: tuple[str, ...]) -> None:
        super().__init__(name)
        for function in functions:
            setattr(self, function, functools.partial(self._call, function))

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):  # the import system looks for `__path__` and the like
            raise AttributeError(attribute)
        return getattr(self._load(), attribute)

    def _call(self, function: str, *arguments: Any, **options: Any) -> Any:
        return getattr(self._load(), function)(*arguments, **options)

    def _load(self) -> ModuleType:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return import_module(self.__name__)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Speed up the imports in the block. Afterwards, importing any of the replaced modules gives the real one."""
    stand_ins: dict[str, ModuleType] = {name: Deferred(name, functions) for name, functions in DEFERRED.items()}
    stand_ins |= {name: ModuleType(name) for name in SKIPPED}
    stand_ins["cached_property"] = functools  # has the same decorator, without importing asyncio
    for name, stand_in in stand_ins.items():
        sys.modules.setdefault(name, stand_in)
    sets_threads = BLAS_THREADS not in os.environ
    if sets_threads:
        os.environ[BLAS_THREADS] = "1"  # numpy would start a thread for each core, and a search uses none of them
    gc.disable()  # importing makes many objects and no garbage
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        if sets_threads:
            del os.environ[BLAS_THREADS]
        for name, stand_in in stand_ins.items():
            if sys.modules.get(name) is stand_in:
                del sys.modules[name]
