"""Agents run this for every hook: `python -E -S entry.py AGENT`, with the payload on standard input.

It always exits 0, because exit code 2 would block the user's prompt. A script is compiled on every run, so the work
is in the package, whose byte code is cached.
"""

import os
import sys

try:
    above = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    source = os.path.join(above, "cli")
    # Last on the path, so that nothing in site-packages can stand in for the standard library.
    sys.path.append(source if os.path.isdir(source) else os.path.dirname(above))
    from dotmem.workflows.hook import main

    main(sys.argv[1:])
finally:
    os._exit(0)  # also skips the interpreter's clean-up, a tenth of the run
