"""Reading a deck: its keys, its numbers, and the place of each fault."""

import tomllib

import pytest

TOY = 'solver = "toy"\n'


def resolved(result):
    return tomllib.loads(result.read("/deck").decode())


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[toy]\nstpes = 4", "deck.toml:3:1: unknown key 'stpes' in [toy]; did you mean 'steps'?"),
        ("[toy]\nxyz = 4", "the keys here are steps, burn_in, walkers"),
        ("[tyo]\nsteps = 4", "deck.toml:2:2: unknown key 'tyo'; did you mean 'toy'?"),
        ("[toy]\nseed = 4", "deck.toml:3:1: unknown key 'seed' in [toy]; it belongs at the top"),
        ("[toy]\nsteps = 0", "deck.toml:3:9: toy.steps: must be at least 1, not 0"),
        ("[toy]\nsteps = -2", "toy.steps: must not be negative"),
        ("[toy]\nsteps = 2.5", "toy.steps: expected a whole number, not 2.5"),
        ("[toy]\nsteps = 1e30", "toy.steps: is too large"),
        ("[toy]\nsteps = [1]", "toy.steps: expected a number or a formula, not a list"),
        ("[toy]\nsteps = true", "toy.steps: expected a number or a formula, not true or false"),
        ("[toy]\npause = 10", "toy.pause: must be below 10, not 10"),
        ("[toy]\npause = inf", "toy.pause: must be finite"),
        ("[toy]\npause = nan", "toy.pause: is not a number"),
        ('[toy]\npause = "0/0"', "toy.pause: is not a number"),
        ("[toy]\ncells = [3, 1.5]", "deck.toml:3:13: toy.cells[1]: expected a whole number"),
        ("[toy]\ncells = [3, 0]", "toy.cells: must be at least 1"),
        ('[toy]\nending = "trhow"', "did you mean 'throw'?"),
        ('[toy]\nsource = "model.cl"', "model.cl' (paths are relative to the deck)"),
        ("toy = 3", "deck.toml:2:7: toy: expected a table, not a number"),
        ('precision = "half"', "precision: 'half' is not one of single, double"),
        ("seed = -1", "seed: must not be negative"),
        ("[parameters]\na = { size = 2 }", "deck.toml:3:5: parameters.a.prior: this key is required"),
        ('[parameters]\n"a b" = "1"', "'a b' cannot be used in a formula"),
        ("[toy]\nsteps = 2\nsteps = 3", "deck.toml:4:"),
        ("[toy]\nsteps = 2*3", "deck.toml:3:"),
        ("[toy]\nsteps = 1979-05-27", "deck.toml:3:9: a deck holds no dates"),
        ("a" + ".a" * 40 + " = 1", "more than 32 levels deep"),
        pytest.param("a" + ".a" * 200000 + " = 1", "deck.toml:2: more than 32 levels deep", id="endless key"),
        pytest.param(
            "[data]\n" + "".join(f'a{i} = "a{i + 1}"\n' for i in range(20000)),
            "chain of more than 64",
            id="chain",
        ),
    ],
)
def test_a_fault_names_its_place_and_cause(toy, body, message):
    assert message in toy.error(TOY + body)


def test_the_solver_is_required_and_suggested(toy):
    assert "solver: this key is required; it is one of toy" in toy.error("seed = 1")
    assert "did you mean 'toy'?" in toy.error('solver = "tyo"')
    assert "did you mean 'solver'?" in toy.error('sovler = "toy"')


@pytest.mark.parametrize(
    "value",
    [
        '"1 + oops"',
        "'1 + oops'",
        '"\\u0031\\t+\\n\\U00000032 + oops"',
        '"""\n1 +\n  2 + oops"""',
        '"""1 + \\\n\n     2 + \\  \n  oops"""',
        "'''\n1 +\n  oops'''",
        '[1, "2",\n "3 * oops"]',
    ],
)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "windows"])
def test_a_formula_fault_has_its_exact_line_and_column(toy, value, mark, line_end):
    text = f'{TOY}[show]\n"größe" = {value}\n'
    before = text[: text.index("oops")].split("\n")
    path = toy.folder / "deck.toml"
    path.write_bytes((mark + text.replace("\n", line_end)).encode())
    assert f"deck.toml:{len(before)}:{len(before[-1]) + 1}: " in toy.error(path)


def test_numbers_may_be_formulas_of_definitions_in_any_order(toy):
    result = toy.run("""
        solver = "toy"
        [toy]
        steps = "twice * J / 3"
        cells = "sizes + 1"
        walkers = 4e0
        [define]
        twice = "2 * one"
        one = 1
        [data]
        J = 6
        sizes = [1, "twice"]
    """)
    assert result.read("/fields/u").shape == (5, 2, 3)


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        ('a = "b"\nb = "a"', "itself"),
        ('b = 1\na = "b + * 2"', "deck.toml:6:10"),
        ("a = [1, 2]", "define.a: expected a number or a formula; arrays belong in [data]"),
        ("a = 1\npi = 3", "'pi' is already a constant"),
    ],
)
def test_bad_definitions(toy, definitions, message):
    assert message in toy.error(f'{TOY}[show]\nx = "a"\n[define]\n{definitions}')


def test_the_resolved_deck_keeps_order_fills_defaults_and_runs_again(toy):
    result = toy.run("""
        solver = "toy"
        [parameters]
        zeta = "say \\"no\\" \\\\ \\n é"
        alpha = { prior = "2", size = 3 }
        mid.prior = 0.1
        [toy]
        steps = 2
    """)
    deck = resolved(result)
    assert result["parameters"] == list(deck["parameters"]) == ["zeta", "alpha", "mid"]
    assert deck["parameters"]["zeta"] == {"prior": 'say "no" \\ \n é', "size": 1}
    assert deck["precision"] == "double"
    assert deck["toy"] == {
        "steps": 2,
        "burn_in": 1,
        "walkers": 4,
        "cells": [3, 5],
        "pause": 0.0,
        "ending": "complete",
    }
    toy.run(result.read("/deck").decode()).assert_same_bits(result)


def test_an_absent_seed_is_drawn_afresh(toy):
    first, second = toy.run(TOY), toy.run(TOY)
    assert resolved(first)["seed"] != resolved(second)["seed"]
    assert first["sum"] != second["sum"]


def test_set_takes_toml_else_text_and_keeps_a_key_in_its_place(toy):
    deck = TOY + '[parameters]\nb = "1"\na = "2"\n[toy]\ncells = [2, 2]'
    changes = {
        "parameters.b": "normal(0, 1)",
        "toy.cells[1]": 7,
        "show.x": "2*3",
        "show.y": [1, 2],
        "seed": 9,
    }
    result = toy.run(deck, set=changes)
    assert result["parameters"] == ["b", "a"]
    assert result["show"] == {"x": [6], "y": [1, 2]}
    assert resolved(result)["parameters"]["b"]["prior"] == "normal(0, 1)"
    assert resolved(result)["toy"]["cells"] == [2, 7]
    assert resolved(result)["seed"] == 9


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("toy.steps", "expected KEY=VALUE"),
        ("=3", "expected KEY=VALUE"),
        ("toy.stpes=3", "--set toy.stpes: unknown key 'stpes' in [toy]; did you mean 'steps'?"),
        ("toy.steps=0", "--set toy.steps: must be at least 1"),
        ("toy.steps=oops", "--set toy.steps"),
        ("toy.cells.2=1", "'2' is no index into a list of 2"),
        ("solver.name=1", "'solver' is not a table"),
    ],
)
def test_bad_assignments(toy, assignment, message):
    assert message in toy.error(TOY + "[toy]\ncells = [2, 2]", "--set", assignment)
