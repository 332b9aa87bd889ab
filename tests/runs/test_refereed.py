"""Whole games and matches, each checked move by move by the referee."""

import random
from collections import Counter

import pytest

import sim
from sim import Rules, Strategy
from sim.games.basic import GAME as BASIC
from sim.runs.plan import MatchRules
from tests.referee import check_run
from tests.runs.support import AnyChoice, NeverPlays, OnlyRummy, play, random_rules, refereed


def games_for(name, usual):
    """`search` plays thousands of games to choose one move."""
    return 1 if name == "search" else usual


@pytest.mark.parametrize("name", BASIC.field)
def test_every_built_in_with_every_player_count_and_odd_deal_sizes(name):
    for n_players, odd_size in [(2, 1), (2, 24), (3, 2), (3, 16), (4, 12), (5, 3), (5, 9), (6, 8)]:
        for hand_size in [odd_size] if name == "search" and n_players != 4 else (None, odd_size):
            lineup = [name] + ["greedy"] * (n_players - 1)
            rules = Rules(hand_size=hand_size, max_turns=150)
            refereed(lineup, games_for(name, 2), rules=rules, seed=odd_size, compile=True)


@pytest.mark.parametrize("name", BASIC.field)
def test_every_built_in_under_random_rules(name):
    rng = random.Random(name)
    for seed in range(3 if name == "search" else 6):
        n_players = rng.randint(2, 6)
        lineup = [name] + ["random"] * (n_players - 1)
        refereed(lineup, games_for(name, 3), rules=random_rules(rng, n_players), seed=seed, compile=True)


def test_any_legal_choices_under_random_rules():
    rng = random.Random(4)
    seen = Counter()
    for seed in range(60):
        n_players = rng.randint(2, 6)
        lineup = [rng.choice([AnyChoice, AnyChoice, OnlyRummy, Strategy]) for _ in range(n_players)]
        rules = random_rules(rng, n_players)
        tables = refereed(lineup, 4, rules=rules, seed=seed, duplicate=seed % 4 == 0)
        moves = tables["moves"]
        seen.update([*tables["games"].outcome, *moves.action])
        seen.update(f"joker {action}" for action in moves.action[moves.cards.astype(str).str.contains("=")])
    rare = ["out", "rummy", "blocked", "turn_limit", "reshuffle", "joker meld", "joker lay_off"]
    assert min(seen[event] for event in rare) >= 5, seen


@pytest.mark.parametrize("preset", BASIC.presets)
def test_every_preset(preset):
    refereed([Strategy, AnyChoice, OnlyRummy], 9, rules=Rules.preset(preset))


def test_a_run_of_simulate():
    check_run(sim.simulate(["greedy", "random"], 21, seed=5, n_jobs=2))


def test_players_who_only_swap_discards_reach_the_turn_limit():
    games = refereed([NeverPlays(takes=True)] * 2, 2)["games"]
    assert (
        games[["outcome", "turns", "reshuffles", "points"]].values.tolist()
        == [["turn_limit", 1000, 0, 0]] * 2
    )


def test_the_longest_game_and_the_highest_score_fit_their_columns():
    longest = play([NeverPlays] * 2, 1, rules=Rules(max_turns=30_000, hand_size=24), compile=True)
    # The first stock has three cards and every later one two.
    assert longest["games"][["turns", "reshuffles"]].values.tolist() == [[30_000, 1 + (30_000 - 3) // 2]]
    assert longest["moves"].turn.unique().tolist() == list(range(30_001))
    dear = Rules(ace_points=100, jokers=2, joker_points=100, rummy_multiplier=10, hand_size=8)
    assert refereed([OnlyRummy, *[NeverPlays] * 5], 12, rules=dear)["games"].points.max() > 5000


def test_matches_under_random_rules():
    rng = random.Random(7)
    outcomes = Counter()
    for seed in range(12):
        n_players = rng.randint(2, 4)
        match = rng.choice([MatchRules(100), MatchRules(target=30), MatchRules(100, 3), MatchRules(150, 2)])
        rules = random_rules(rng, n_players, hand_size=rng.randint(4, 8), max_turns=60)
        lineup = [Strategy] * (n_players - 1) + [AnyChoice]
        tables = refereed(lineup, n_players + 1, rules=rules, match=match, seed=seed, duplicate=seed % 3 > 0)
        outcomes.update(tables["matches"].outcome)
    assert min(outcomes["target"], outcomes["games"]) >= 5


def test_a_run_of_play_matches_goes_to_100():
    run = sim.play_matches(["greedy", "random", "greedy"], 7, seed=2, n_jobs=2)
    assert run.match_rules.target == 100
    check_run(run)


def test_a_match_in_which_nobody_scores_ends_at_the_cap_with_no_winner():
    matches = refereed([Strategy] * 2, 1, rules=Rules(hand_size=1), match=MatchRules(100))["matches"]
    assert matches[["outcome", "n_games", "margin"]].values.tolist() == [["game_cap", 1000, 0]]
    assert matches.winner.isna().all()
