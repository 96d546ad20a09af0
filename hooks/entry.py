"""Agents run this for every hook: `python -E -S entry.py AGENT`, with the payload on standard input.

It always exits 0, because exit code 2 would block the user's prompt. A script is compiled on every run, so the work
is in the package, whose byte code is cached.
"""

import gc
import os
import sys


class SiteOnDemand:
    """`-S` saves setting up site-packages. This does it at the first import that fails without it."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if path is not None or name in sys.stdlib_module_names or name == "org":  # `pickle` looks for Jython
            return None
        sys.meta_path.pop()
        import site
        from importlib.util import find_spec

        site.main()
        return find_spec(name)


try:
    gc.disable()  # the process ends before collecting would be of any use
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy would start a thread for each core, and a search uses none
    above = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    source = os.path.join(above, "cli")
    # Last on the path, so that nothing in site-packages can stand in for the standard library.
    sys.path.append(source if os.path.isdir(source) else os.path.dirname(above))
    sys.meta_path.append(SiteOnDemand())  # type: ignore[arg-type]
    if sys.argv[1] == "plugin":
        from dotmem.hook.plugin import hook as plugin_hook

        plugin_hook.main(complete=True)
    else:
        from dotmem.hook import main

        main.main(sys.argv[1:])
finally:
    os._exit(0)  # also skips the interpreter's clean-up
