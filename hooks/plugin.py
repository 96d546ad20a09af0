"""The plugin's way into the package: `python -E -S plugin.py JOB ...`. Any Python must be able to parse this file."""

import os
import sys

TOO_OLD = 90  # `bin/dotmem` then tries another Python

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(TOO_OLD)

sys.path.append(os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "cli"))

# The dependencies may not be installed yet, and capture needs none of them.
from dotmem.hook.plugin.jobs import main  # noqa: E402

sys.exit(main(sys.argv[1], sys.argv[2:]))
