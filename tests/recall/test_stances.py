import pytest

from dotmem.recall.stances import stance


@pytest.mark.parametrize(
    ("one", "other", "is_contradiction"),
    [
        ("Use Redis for the queue", "Use Postgres for the queue", True),
        ("Always squash before merging", "Never squash before merging", True),
        ("Use tabs, not spaces", "Use spaces, not tabs", True),
        ("Chose Redis instead of Postgres for jobs", "Use Postgres for jobs", True),
        ("Queues move to Postgres", "Queues stay on Redis", True),
        ("Store money as integer cents", "Store money as Decimal", True),
        ("The request timeout is 30 seconds", "The request timeout is 60 seconds", True),
        ("Use pnpm, never npm", "Use npm", True),
        ("Use Redis for the queue", "Use Postgres for the ledger", False),
        ("Use pnpm, never npm", "Publish to npm from CI", False),
        ("Never use mocks in integration tests", "Use mocks in unit tests", False),
        ("Use Redis for the queue", "Use Redis streams for the queue", False),
        ("Never push on Fridays", "Don't push on Fridays", False),
        ("Never commit to main", "Never commit to release", False),
    ],
)
def test_what_counts_as_a_contradiction(one, other, is_contradiction):
    assert stance(one).contradicts(stance(other)) == stance(other).contradicts(stance(one)) == is_contradiction
