"""The redactor, which all text passes before it reaches a model, a note, a commit, a log or the cache.

`redactor` takes out private spans, the values of `env_files`, and what the table in `rules` finds. A rule says where a
value stands (`matching`, `labels`) and what it must look like (`passwords`, `values`). The text of a session also
passes `shell`, `output` and `seen_secrets`.

Hooks import the redactor, so its patterns are strings, which are compiled only for a text that has their cues.
"""
