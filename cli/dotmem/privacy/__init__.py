"""The redactor, which all text passes before it reaches a model, a note, a commit, a log or the cache.

`redactor` runs the finders: `env_files`, `vendors`, `phrases`, `assignments`, `prose` and `tags`. The text of a session
also passes `shell`, `output`, `unlabelled` and `seen_secrets`. The finders judge a value by `values` and `passwords`.

Hooks import the redactor, so its patterns are strings, which are compiled only for a text that has their keywords.
"""
