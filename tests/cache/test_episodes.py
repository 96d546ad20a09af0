"""A session's turns are grouped by their matter, from structure alone."""

from dotmem.cache.episodes import episodes
from support.turns import answer, batch, edit, prompt, run

COMMIT = run("git commit -am Done", "[main 0010115] Done")


def sizes(*events):
    return [len(episode) for episode in episodes(batch(*events).turns)]


def test_work_on_the_same_files_and_its_commit_are_one_episode_and_other_work_is_the_next():
    backoff = [prompt("Add a backoff to the webhook queue"), edit("queue.py"), answer("It waits half a minute.")]
    longer = [prompt("Exponential, capped at ten minutes"), edit("queue.py"), answer("It doubles.")]
    logo = [prompt("The otter logo is blurred on phones"), edit("logo.svg"), answer("Replaced the bitmap.")]
    assert sizes(*backoff, *longer, prompt("commit"), COMMIT, answer("Committed."), *logo) == [3, 1]


def test_talk_runs_on_until_a_new_question():
    zoom = [prompt("How could we add image zoom?"), answer("With a lightbox."), prompt("Worth it?"), answer("Hardly.")]
    fate = [prompt("Leave it until the gallery exists."), answer("Left out.")]
    assert sizes(*zoom, *fate, prompt("Which port does the staging database use?"), answer("5433.")) == [3, 1]


def test_a_session_that_grows_keeps_its_earlier_episodes():
    events = []
    for at in range(30):
        events += [prompt(f"part{at // 3} module{at // 3} step{at}"), edit(f"f{at // 3}.py"), answer(f"done{at}")]
    whole = [turn.id for episode in episodes(batch(*events).turns) for turn in episode[:1]]
    early = [turn.id for episode in episodes(batch(*events).turns[:17]) for turn in episode[:1]]
    assert len(early) > 1 and whole[: len(early)] == early
