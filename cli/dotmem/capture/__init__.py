"""The one path from what an agent reports to stored turns, for live sessions and for imports alike.

1. `labels` gives each event of a turn its id, and the part that it goes into.
2. `redaction` takes out secrets, and all but the error lines of a tool's output.
3. `parts` says whose words each part holds, and lists the turn's `actions`.

A live session also has `secrets` that it has met, and a `cursor` that says how far it has been read.
Hooks redact before the plugin's packages are installed, so `redaction` and `secrets` need only the standard library.
"""
