"""Notes held in a dictionary, with a real engine over them."""

from itertools import count

from dotmem.cache.index.document import Document
from dotmem.cache.index.index import Engine

DAY = 86_400
SHOP = {
    "Pool connections leak unless closed in a finally block": "The database ran dry under load. See shop/db.py.",
    "Stripe webhooks must be verified against the raw body": "Parsing JSON first changes the bytes of the signature.",
    "Login is slow because of the bcrypt cost": "Lowered the work factor to 12 and added a test.",
    "Use UTC for all timestamps": "Orders showed the wrong day for customers in Australia.",
    "Pictures are resized in a background job": "A Celery task now makes the thumbnails.",
}


class Shelf:
    def __init__(self, folder, model):
        self.folder, self.model = folder, model
        self.engine = Engine(folder, model)
        self.notes = {}
        self.fetched = []
        self._keys = count(1)

    def add(self, title, body="", labels="", created=None):
        key = next(self._keys)
        self.notes[key] = Document(key, title, body, labels, key * DAY if created is None else created)
        return key

    def stock(self, notes=SHOP):
        return [self.add(title, body) for title, body in notes.items()]

    def fetch(self, keys):
        self.fetched += keys
        return [self.notes[key] for key in keys if key in self.notes]

    def sync(self, **options):
        """The keys that had to be read."""
        self.fetched = []
        self.engine.sync(set(self.notes), self.fetch, **options)
        return self.fetched

    def rank(self, query, **options):
        self.sync()
        return self.engine.rank(query, self.fetch, **options)

    def find(self, query, **options):
        return [match.key for match in self.rank(query, **options)]
