"""Model traffic for one turn of 50 tool calls of 2 kB, through the real hooks, and the processes left afterwards.

python tests/benchmarks/traffic.py
"""

import os

from bench import Author, scratch, table
from support.mock_model import MockModel
from support.world import Shop, worker_processes


def main():
    with scratch() as folder, MockModel() as model:
        os.environ.update(DOTMEM_OBSERVER="api", DOTMEM_BASE_URL=model.url, ANTHROPIC_API_KEY="dummy")
        account = {"request": ["Audit"], "investigated": [], "learned": [], "completed": ["Audited"], "next_steps": []}
        model.answer("", {"observations": [], "session": account})
        shop, author = Shop(folder / "shop").init(), Author()
        session = shop.session()
        session.start()
        session.prompt("Audit every module")
        for number in range(50):
            session.run(f"make audit MODULE={number}", author.sentence(500)[:2000])
        session.stop("Audited all fifty modules.")
        session.end()
        assert shop.notes("session")
        sent = sum(request["bytes"] for request in model.requests)
        table(
            ["Calls", "Sent", "Processes left"],
            [[len(model.requests), f"{sent / 1000:.0f} kB", len(worker_processes(shop.root))]],
        )


if __name__ == "__main__":
    main()
