"""What every built-in must do. A new one is tested as soon as it has a name."""

import ast
import inspect
from pathlib import Path

import pytest

import sim
import strategies
from sim.games import GAMES
from sim.games.basic import GAME as BASIC
from sim.loading.names import builtins
from tests.frames import assert_frame_equal
from tests.referee.tables import check_run

ODD_RULES = [
    {"hand_size": 1},
    {"hand_size": 2, "discard_to_go_out": True},
    {"hand_size": 3, "jokers": 2, "joker_points": 0, "aces": "wrap", "lay_off_needs_meld": True},
    {"hand_size": 8, "stock_out": "turn_over", "rummy_multiplier": 1},
    {"max_turns": 7, "stalemate": "lowest_hand"},
]


@pytest.fixture(params=sorted([*BASIC.field, *BASIC.guests]))
def strategy(request):
    """Those that play Basic Rummy. test_gin.py has the others."""
    cls = builtins()[request.param]
    return cls(budget=4) if cls is strategies.Search else cls()


def play(strategy, n_players, n_games, rules=None, **options):
    lineup = [strategy, "greedy"] * 3
    return sim.simulate(lineup[:n_players], n_games, seed=n_players, rules=rules, n_jobs=1, **options)


def test_each_game_names_built_ins_that_exist_and_play_it():
    for game in GAMES.values():
        assert {game.baseline, game.holder, game.strongest} - {""} <= set(game.field)
        assert {*game.field, *game.guests} <= builtins().keys()


@pytest.mark.parametrize("cls", builtins().values())
def test_it_is_exported_and_described_in_a_line(cls):
    assert cls.__name__ in strategies.__all__
    assert "\n" not in inspect.cleandoc(cls.__doc__).split("\n\n")[0]


@pytest.mark.parametrize(("n_players", "preset"), [(2, "basic"), (3, "jokers"), (4, "strict"), (6, "block")])
def test_compiled_and_interpreted_play_the_same_games(strategy, n_players, preset):
    n_games = {"Search": 4, "Master": 1}.get(type(strategy).__name__, 12)
    compiled, interpreted = (play(strategy, n_players, n_games, preset, compile=on) for on in (True, False))
    assert all(compiled.compiled.values())
    assert_frame_equal(compiled.moves, interpreted.moves)


def test_it_plays_legally_under_any_rules_at_any_table(strategy):
    for number, options in enumerate([*BASIC.presets.values(), *ODD_RULES]):
        for n_players in (2, 3 + number % 4):
            assert len(play(strategy, n_players, 12, options, record=False).games) == 12


def test_the_referee_accepts_its_games(strategy):
    check_run(play(strategy, 3, 6, {"jokers": 1, "aces": "either"}))


def test_its_games_against_itself_rarely_reach_the_turn_limit(strategy):
    run = sim.simulate([strategy] * 2, 500, seed=1, n_jobs=1, duplicate=False, record=False)
    assert (run.games.outcome == "turn_limit").mean() < 0.03


@pytest.mark.parametrize("path", sorted(Path(strategies.__file__).parent.glob("*.py")), ids=lambda p: p.name)
def test_it_uses_only_what_sim_exports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and not node.level and node.module.split(".")[0] == "sim":
            assert node.module == "sim"
            assert {name.name for name in node.names} <= set(sim.__all__)
        if isinstance(node, ast.Import):
            assert not any(name.name.startswith("sim.") for name in node.names)
        if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
            assert ast.unparse(node.value) == "self"
