"""Whatever happens to a run, its file reads, shows only real rows, and resumes to the same bits."""

import os
import random
import re
import shutil
import signal
import time

import h5py
import pytest

DECK = """
    solver = "toy"
    seed = 5
    [toy]
    steps = 3
    cells = [30, 70]
"""
# Set CRASH_STRIDE=1 for every write of every campaign.
STRIDE = int(os.environ.get("CRASH_STRIDE", 7))


def spoiled_run(toy, kind, at, status=-signal.SIGKILL):
    return toy.run(DECK, "--checkpoint-every=0", env=toy.fault(kind, at), status=status)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize(("kind", "stride"), [("kill", 1), ("tear", STRIDE)])
def test_killed_before_each_write(toy, kind, stride):
    whole, writes = toy.count_writes(DECK)
    assert len(writes) > 50
    draws = []
    for at in writes[::stride]:
        killed = spoiled_run(toy, kind, at)
        toy.check_killed(killed, whole)
        with h5py.File(killed.path, swmr=True) as file:
            assert file["mcmc"].attrs["iteration"] <= len(file["mcmc/chain"])
            assert file["views"].attrs["count"] <= len(file["fields/u"])
            assert killed["sum"] == pytest.approx(file["mcmc/chain"][: killed["draws"]].sum())
        draws.append(killed["draws"])
        toy.resume(killed).assert_same_bits(whole)
        with h5py.File(killed.path) as file:
            assert file["mcmc"].attrs["iteration"] == 3
            assert file["status"][()] == b"complete"
        killed.path.unlink()
    assert draws == sorted(draws), "a committed checkpoint was lost"
    assert {0, 1, 2} <= set(draws)


def test_killed_while_creating_leaves_the_old_result(toy):
    whole, writes = toy.count_writes(DECK)
    before = whole.path.read_bytes()
    for at in range(0, writes.start, STRIDE):
        toy(
            "run", "deck.toml", "-o", whole.path, "--force", env=toy.fault("kill", at), status=-signal.SIGKILL
        )
        assert whole.path.read_bytes() == before
    toy("run", "deck.toml", "-o", whole.path, "--force")
    assert sorted(path.name for path in toy.folder.iterdir()) == ["deck.toml", whole.path.name]


@pytest.mark.parametrize("start", ["killed", "finished"])
def test_killed_again_while_resuming(toy, start):
    whole, writes = toy.count_writes(DECK)
    if start == "killed":
        first, longer = spoiled_run(toy, "kill", writes[len(writes) // 2]), {}
    else:
        first, longer = toy.run(DECK, set={"toy.steps": 1}), {"toy.steps": 3}
    original = shutil.copy(first.path, toy.folder / "original")
    for at in range(0, 1000, STRIDE):
        shutil.copy(original, first.path)
        fault = toy.fault("kill", at)
        killed = toy.resume(first, "--checkpoint-every=0", set=longer, env=fault, status=(0, -signal.SIGKILL))
        if killed.stdout:
            break
        toy.check_killed(killed, whole, rewritten=["/fields/last", "/views/nested/last"] if longer else [])
        toy.resume(killed, set=longer).assert_same_bits(whole)
    assert 30 < at < 990


def test_killed_at_random_instants(toy):
    deck = toy.deck(DECK.replace("steps = 3", "steps = 60").replace("[30, 70]", "[300, 70]"))
    whole = toy.run(deck)
    draw = random.Random(3)
    kills = 0
    for trial in range(max(3, 21 // STRIDE)):
        broken = type(whole)(toy, toy.folder / f"broken{trial}.h5")
        command = ["run", deck, "-o", broken.path]
        while True:
            with toy.start(*command, "--checkpoint-every=0") as process:
                wait_for(broken.path.exists)
                time.sleep(draw.uniform(0, 0.15) + 0.002 * kills)
                process.kill()
            broken = type(whole)(toy, broken.path)
            if process.returncode == 0:
                break
            assert process.returncode == -signal.SIGKILL
            kills += 1
            toy.check_killed(broken, whole)
            command = ["resume", broken.path]
        broken.assert_same_bits(whole)
    assert kills > 0


def test_the_helper_for_solvers(toy):
    assert toy.kill_and_resume(DECK)["draws"] == 3


def test_a_full_disk_fails_cleanly_and_resumes(toy):
    deck = DECK.replace("[30, 70]", "[1000, 1000]")
    whole, writes = toy.count_writes(deck)
    for share in (0.05, 0.4):
        fault = toy.fault("full", writes[int(share * len(writes))])
        failed = toy.run(deck, "--checkpoint-every=0", env=fault, status=1)
        assert "No space left on device" in failed.stderr
        assert failed["status"] == "failed"
        assert failed.read("/fields/u").min() >= 1
        toy.resume(failed).assert_same_bits(whole)


def test_a_damaged_checkpoint_gives_way_to_the_one_before(toy):
    whole, writes = toy.count_writes(DECK)
    for slot in "01":
        stopped = spoiled_run(toy, "term", writes[len(writes) // 2], status=143)
        with h5py.File(stopped.path, "r+") as file:
            file[f"checkpoints/{slot}/state"][9] ^= 1
        toy.resume(stopped).assert_same_bits(whole)

    stopped = spoiled_run(toy, "term", writes[len(writes) // 2], status=143)
    with h5py.File(stopped.path, "r+") as file:
        for slot in "01":
            file[f"checkpoints/{slot}/state"][9] ^= 1
    assert "no checkpoint matches" in toy.resume(stopped, status=2).stderr


def test_a_flipped_byte_never_crashes_or_changes_the_run(toy):
    """The stored rows have no checksums, so only the new ones are compared."""
    result, longer = toy.run(DECK), toy.run(DECK, set={"toy.steps": 4})
    sound = result.path.read_bytes()
    marks = re.finditer(rb'OHDR|EAHD|EAIB|seed = |"name"|"generation"', sound)
    statuses = set()
    for place in [mark.end() for mark in marks][:: STRIDE // 2 + 1] + [sound.index(b"cells = [3") + 9]:
        result.path.write_bytes(sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :])
        toy("analyze", result.path, status=(0, 2))
        done = toy("resume", result.path, "--set", "toy.steps=4", status=(0, 1, 2))
        statuses.add(done.returncode)
        if done.returncode == 0:
            assert type(result)(toy, result.path)["history"] == longer["history"]
    assert {0, 2} <= statuses


def test_readers_do_no_harm_and_a_second_writer_is_refused(toy):
    deck = toy.deck(DECK.replace("steps = 3", "steps = 100000\npause = 0.005"))
    path = toy.folder / "live.h5"
    with toy.start("run", deck, "-o", path, "--checkpoint-every=0") as process:
        try:
            wait_for(path.exists)
            for _ in range(20):
                assert '"status": "running"' in toy("analyze", path, "--json").stdout
                with h5py.File(path, swmr=True) as file:
                    assert (file["mcmc/chain"][()] >= 1).all()
            with pytest.raises(OSError):
                h5py.File(path, "r+")
            for command in (["resume", path], ["run", deck, "-o", path, "--force"]):
                assert "another process is writing" in toy(*command, status=2).stderr
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    stopped = type(toy.run(DECK))(toy, path)
    assert stopped["status"] == "interrupted"
    whole = toy.run(DECK, set={"toy.steps": stopped["draws"]})
    assert (stopped.read("/mcmc/chain") == whole.read("/mcmc/chain")).all()


def test_an_open_reader_does_not_block_a_resume_but_an_open_writer_does(toy):
    result = toy.run(DECK)
    with h5py.File(result.path, "r+"):
        assert "another process is writing" in toy.resume(result, set={"toy.steps": 4}, status=2).stderr
    with h5py.File(result.path):
        assert toy.resume(result, set={"toy.steps": 4})["draws"] == 4
