"""The one path from stored turns to notes, for live sessions and for imported ones alike.

1. A `batch` is the turns that are written up together. `stretches` says which of them a model reads at once.
2. `observer.write_up` has a model or rules draft observations and the session's summary.
3. `to_notes` drops what memory already holds, and turns the rest into notes.
"""
