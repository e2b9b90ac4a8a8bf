"""The commands, their rules and their exit statuses."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess

import h5py
import pytest

TOY = 'solver = "toy"\nseed = 3\n'
WITH_DATA = TOY + '[data]\nfile = "table.csv"\n[toy]\nsteps = "sum(y)"\nsource = "model.cl"\n'


def write_inputs(toy):
    toy.write("table.csv", "y\n1\n2\n")
    toy.write("model.cl", "// a model\n")


def test_run_names_the_result_after_the_deck_in_the_current_folder(toy):
    (toy.folder / "decks").mkdir()
    done = toy("run", toy.write("decks/my.fit.toml", TOY))
    assert done.stdout == toy("analyze", "my.fit.h5").stdout
    assert done.stdout.startswith("3 draws\n\ntoy: complete after ")
    assert "my.fit.h5" in done.stderr
    assert toy("run", "decks/my.fit.toml", "--force", "--quiet").stderr == ""


def test_the_result_says_what_made_it(toy):
    write_inputs(toy)
    result = toy.run(WITH_DATA)
    with h5py.File(result.path) as file:
        attributes = dict(file.attrs)
        files = json.loads(file["inputs/files"][()])
        assert file["inputs/source"][()] == b"// a model\n"
        assert file["inputs/deck"][()].decode() == WITH_DATA
    assert f"fieldwalk {attributes.pop('version')}\n" == toy("--version").stdout
    assert attributes == {
        "format": "fieldwalk",
        "format_version": 1,
        "solver": "toy",
        "device": "host",
        "seed": 3,
    }
    assert list(files) == ["table.csv", "model.cl"]
    assert files["table.csv"]["bytes"] == 6
    assert list(result.summary)[:4] == ["solver", "status", "warnings", "seconds"]
    assert 0 <= result["seconds"]["solve"] <= result["seconds"]["total"]


def test_what_force_replaces(toy):
    result = toy.run(TOY)
    before = result.path.read_bytes()
    assert "--force" in toy("run", "deck.toml", "-o", result.path, status=2).stderr
    for failing in ("toy.ending=bad_start", "toy.steps=0", f'data.old={{file="{result.path.name}"}}'):
        toy("run", "deck.toml", "-o", result.path, "--force", "--set", failing, status=2)
    stop = toy.fault("term", 0)
    assert "unchanged" in toy("run", "deck.toml", "-o", result.path, "--force", env=stop, status=143).stderr
    assert result.path.read_bytes() == before

    with h5py.File(toy.folder / "foreign.h5", "w") as file:
        file["precious"] = 1
    for other in ("foreign.h5", "deck.toml"):
        assert "never replaced" in toy("run", "deck.toml", "-o", other, "--force", status=2).stderr

    toy("run", "deck.toml", "-o", result.path, "--force", "--set", "toy.steps=5")
    assert result["draws"] == 5
    assert len(list(toy.folder.iterdir())) == 3


def test_exit_statuses(toy):
    unconverged = toy.run(TOY, set={"toy.ending": "unconverged"}, status=3)
    assert unconverged["status"] == "unconverged"
    toy.resume(unconverged, status=3)

    failed = toy.run(TOY, "--checkpoint-every=0", set={"toy.ending": "throw"}, status=1)
    assert "the toy broke" in failed.stderr
    assert (failed["status"], failed["warnings"]) == ("failed", ["the toy broke"])
    assert (len(failed.read("/mcmc/chain")), len(failed.read("/fields/u"))) == (1, 2)

    too_large = toy.run(TOY, set={"toy.steps": "1e15"}, status=1)
    assert re.search(r"needs .* of disk", too_large.stderr)
    assert not too_large.path.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage"),
        (["rnu"], "did you mean 'run'?"),
        (["deck.toml"], "fieldwalk run deck.toml"),
        (["run"], "DECK is required"),
        (["run", "deck.toml", "--frce"], "--frce"),
        (["run", "missing.toml"], "missing.toml"),
        (["run", "deck.toml", "-o", "no/folder.h5"], "no/folder.h5: cannot write here"),
        (["run", "deck.toml", "-o", "."], "this is a folder"),
        (["analyze", "missing.h5"], "no such file"),
        (["analyze", "deck.toml"], "not a fieldwalk result"),
        (["resume", "deck.toml"], "not a fieldwalk result"),
        (["new", "no_such_example"], "there is no example"),
    ],
)
def test_bad_usage(toy, arguments, message):
    toy.deck(TOY)
    done = toy(*arguments, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_foreign_and_cut_off_files_are_refused_untouched(toy):
    with h5py.File(toy.folder / "foreign.h5", "w") as file:
        file.attrs["format"] = 7
    whole = toy.run(TOY).path.read_bytes()
    (toy.folder / "cut.h5").write_bytes(whole[: len(whole) * 3 // 4])
    for name, message in (("foreign.h5", "not a fieldwalk result"), ("cut.h5", "damaged")):
        before = (toy.folder / name).read_bytes()
        for command in ("analyze", "resume"):
            assert message in toy(command, name, status=2).stderr
        assert (toy.folder / name).read_bytes() == before
    assert "not a deck" in toy("run", "foreign.h5", "-o", "other.h5", status=2).stderr


def test_resume_takes_totals_that_lengthen(toy):
    result = toy.run(TOY + "[toy]\nsteps = 2")
    assert "already finished" in toy.resume(result).stderr
    assert "lengthen a run; toy has toy.steps" in toy.resume(result, set={"seed": 1}, status=2).stderr
    toy.resume(result, set={"toy.steps": 4})
    assert "would shorten" in toy.resume(result, set={"toy.steps": 3}, status=2).stderr
    longer = toy.resume(result, set={"toy.steps": 6})
    longer.assert_same_bits(toy.run(TOY, set={"toy.steps": 6}))
    assert b"steps = 6" in longer.read("/deck")


def test_resume_needs_no_deck_follows_a_move_and_notices_changed_data(toy):
    write_inputs(toy)
    result = toy.run(WITH_DATA)
    (toy.folder / "deck.toml").unlink()
    (toy.folder / "moved").mkdir()
    shutil.move(result.path, toy.folder / "moved/result.h5")
    toy("resume", "moved/result.h5", "--set", "toy.steps=4")

    for name in ("table.csv", "model.cl"):
        shutil.move(toy.folder / name, toy.folder / "moved")
    resume = ["resume", "moved/result.h5", "--set", "toy.steps=5"]
    toy(*resume)
    toy.write("moved/table.csv", "y\n2\n1\n")
    assert "table.csv: this file has changed" in toy(*resume, status=2).stderr
    (toy.folder / "moved/table.csv").unlink()
    assert "which is gone" in toy(*resume, status=2).stderr


def test_a_large_input_is_known_by_samples_and_its_time(toy):
    large = toy.folder / "large.npy"
    with large.open("wb") as file:
        file.truncate(300 << 20)
    result = toy.run(TOY + '[data]\nunused = { file = "large.npy" }')
    toy.resume(result, set={"toy.steps": 4})
    os.utime(large, (0, 0))
    message = toy.resume(result, set={"toy.steps": 5}, status=2).stderr
    os.utime(large, (0, int(re.search(r"touch -d @(\d+)", message)[1])))
    toy.resume(result, set={"toy.steps": 5})


def test_analyze_several(toy):
    paths = [toy.run(TOY, set={"toy.steps": steps}).path for steps in (1, 2)]
    assert [summary["draws"] for summary in json.loads(toy("analyze", *paths, "--json").stdout)] == [1, 2]
    assert toy("analyze", *paths).stdout.count("toy: complete") == 2


def test_progress_in_a_log_and_a_stop_by_sigterm(toy):
    deck = toy.deck(TOY + "[toy]\nsteps = 10000\npause = 0.05")
    with toy.start("run", deck) as process:
        line = next(line for line in process.stderr if "steps" in line)
        process.send_signal(signal.SIGTERM)
        assert "fieldwalk resume deck.h5" in process.stderr.read()
    assert process.returncode == 143
    assert re.fullmatch(r"sampling: \d+ of 10 k steps \(\d+%\), [\d.]+/s, [\d.]+ (min|h) left\n", line)


def test_progress_on_a_terminal_is_one_line_that_is_wiped(toy):
    ours, theirs = pty.openpty()
    command = [toy.executable, "run", toy.deck(TOY + "[toy]\nsteps = 4\npause = 0.11")]
    subprocess.run(command, cwd=toy.folder, stdout=subprocess.PIPE, stderr=theirs, check=True)
    shown = b""
    while b"deck.h5" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"\rburn-in: 1 of 5 steps (20%)\x1b[K\rsampling: 2 of 5" in shown
    assert b"left\x1b[K\r\x1b[K" in shown


def test_check_runs_nothing(toy):
    assert "a toy" in toy("check", toy.deck(TOY)).stdout
    assert "at least 1" in toy("check", "deck.toml", "--set", "toy.steps=0", status=2).stderr
    assert [path.name for path in toy.folder.iterdir()] == ["deck.toml"]
