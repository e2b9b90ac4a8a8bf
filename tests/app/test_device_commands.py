"""The parts of the command line that open a device."""

import re

import h5py

# More counters than one block of a checkpoint holds.
DECK = 'solver = "toy"\nseed = 1\n[toy]\ncounters = 3000000\n'


def default_device(program):
    return re.search(r"^(\d+): (.*) \(default\)$", program("devices").stdout, re.MULTILINE).groups()


def test_a_run_names_the_device_that_it_took(toy):
    index, name = default_device(toy)
    for choice in ([], ["--device", index], ["--device", name[1:]]):
        result = toy.run(DECK, *choice)
        assert f"device: {name}\n" in result.stderr
        with h5py.File(result.path) as file:
            assert file.attrs["device"] == name
    assert "no_such_device" in toy.error(DECK, "--device", "no_such_device")


def test_profile_counts_launches(toy):
    result = toy.run(DECK, "--profile")
    assert re.search(r"^count +4 .* 100\.0%$", result.stdout, re.MULTILINE)
    seconds = result["seconds"]
    assert 0 < seconds["compile"] < seconds["total"] - seconds["solve"]


def test_device_buffers_survive_kills(toy):
    assert toy.kill_and_resume(DECK, kills=2)["last_counter"] == 4


def test_check_states_the_needs_and_emits_the_kernels(toy):
    stdout = toy("check", toy.deck(DECK), "--emit", "kernels").stdout
    assert re.search(r"device memory: 12(\.0)? MB", stdout)
    assert "kernel void count" in (toy.folder / "kernels/toy.cl").read_text()
    (binary,) = (path for path in (toy.folder / "kernels").iterdir() if path.suffix != ".cl")
    assert binary.stat().st_size > 0


def test_a_run_too_large_for_the_device_is_refused_before_it_starts(toy):
    assert "not enough memory" in toy.run(DECK, set={"toy.counters": "1e14"}, status=1).stderr
    assert [path.name for path in toy.folder.iterdir()] == ["deck.toml"]


def test_measure(toy):
    stdout = toy("devices", "--measure", "--device", default_device(toy)[0]).stdout
    figures = re.findall(r"([\d.]+) (?:GB/s|us|x)$", stdout, re.MULTILINE)
    assert len(figures) == 7
    assert all(float(figure) > 0 for figure in figures)
