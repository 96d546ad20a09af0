"""Notes as the search engine takes them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from dotmem import quickjson
from dotmem.cache.catalog import Catalog
from dotmem.cache.index.document import Document


def documents(catalog: Catalog, keys: Sequence[int]) -> Iterator[Document]:
    for start in range(0, len(keys), 500):
        listed = ", ".join(map(str, keys[start : start + 500]))
        query = f"SELECT key, record, body FROM notes JOIN bodies USING (key) WHERE key IN ({listed})"
        for key, text, body in catalog.db.execute(query).fetchall():
            record = quickjson.loads(text)
            labels = " ".join([*record.get("concepts", ()), *record.get("files", ())])
            yield Document(key, record["title"], body, labels, datetime.fromisoformat(record["created"]).timestamp())
