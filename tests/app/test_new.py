"""Writing out the examples."""

import re
import tomllib
from pathlib import Path

import pytest

DECKS = sorted((Path(__file__).parents[2] / "inputs" / "decks").glob("*.toml"))


def named_files(value):
    """The values of `file` keys, and the model's OpenCL C."""
    if isinstance(value, dict):
        for key, member in value.items():
            if isinstance(member, str) and (key == "file" or member.endswith(".cl")):
                yield member
            yield from named_files(member)


@pytest.mark.parametrize("deck", DECKS, ids=lambda deck: deck.stem)
def test_each_example_is_listed_and_comes_with_its_files(fieldwalk, deck):
    text = deck.read_text()
    contents = tomllib.loads(text)
    assert re.search(rf"^{deck.stem} +{contents['solver']} +\w", fieldwalk("new").stdout, re.MULTILINE)
    assert fieldwalk.example(deck.stem).read_text() == text
    for name in named_files(contents):
        earlier_deck = Path(name).with_suffix(".toml")
        assert (fieldwalk.folder / name).exists() or (fieldwalk.folder / earlier_deck).exists()


@pytest.mark.parametrize("deck", DECKS[:1], ids=lambda deck: deck.stem)
def test_an_edited_file_is_replaced_only_by_force(fieldwalk, deck):
    written = fieldwalk.example(deck.stem)
    files = sorted(fieldwalk.folder.iterdir())
    fieldwalk("new", deck.stem)
    written.write_text("# mine\n")
    assert "--force" in fieldwalk("new", deck.stem, status=2).stderr
    assert written.read_text() == "# mine\n"
    fieldwalk("new", deck.stem, "--force")
    assert written.read_text() == deck.read_text()
    assert sorted(fieldwalk.folder.iterdir()) == files
    assert f"did you mean '{deck.stem}'?" in fieldwalk("new", deck.stem + "x", status=2).stderr
