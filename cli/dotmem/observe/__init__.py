"""The one path from a session's events to notes, for live capture and for imported transcripts alike.

1. `cutting` decides which events make a batch.
2. `batch.assemble` redacts them, and puts what is remembered of the session before them.
3. `observer.write_up` has a model or rules draft observations and the session's summary.
4. `to_notes` drops what memory already holds, and turns the rest into the fields of notes.
"""
