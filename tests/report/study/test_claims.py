"""A sentence claims only what its interval allows."""

import re

import numpy as np
import pytest

import sim
from sim.analysis.compare.tournaments import Standing
from sim.analysis.stats.claims import largest_changes, leaders
from sim.analysis.stats.intervals import Estimate, Sums
from sim.games import GAMES
from sim.report.study import game as of_game
from sim.report.study import players, questions, words
from sim.rules.rules import usual_options


def rates(rng, n=400, **chances):
    return {name: Sums(rng.binomial(2, p, n).astype(float), np.full(n, 2.0)) for name, p in chances.items()}


def test_equal_strategies_seldom_get_a_leader():
    rng = np.random.default_rng(1)
    named = [len(leaders(rates(rng, a=0.5, b=0.5, c=0.5, d=0.5))) == 1 for _ in range(300)]
    assert np.mean(named) <= 0.05


@pytest.mark.parametrize(
    ("chances", "claim"),
    [
        ({"a": 0.4, "b": 0.7, "c": 0.5}, "b wins most games"),
        ({"a": 0.7, "b": 0.7, "c": 0.4}, "(a and b|b and a) jointly win most games"),
        ({"a": 0.5, "b": 0.5}, "no strategy clearly wins most games"),
    ],
)
def test_a_clear_leader_stands_alone_and_a_close_rival_is_named(chances, claim):
    standing = Standing(2, detailed=False)
    standing.sums["win_rate"] = rates(np.random.default_rng(2), **chances)
    assert re.fullmatch(claim, players.who(standing, "win_rate"))


def test_changes_that_change_nothing_seldom_get_a_claim():
    rng, of_rules, of_habits = np.random.default_rng(3), 0, 0
    for _ in range(200):
        results = rates(rng, **{f"rule {i}": 0.5 for i in range(13)})
        of_habits += "no clear" not in players.widest_gap(
            {"a": results, "b": rates(rng, **dict.fromkeys(results, 0.5))}
        )
        of_rules += bool(largest_changes(results, results.pop("rule 0")))
    assert of_rules <= 10 and of_habits <= 10


def test_the_largest_change_may_go_either_way_and_tied_rules_are_named():
    rng = np.random.default_rng(4)
    base = rates(rng, 40_000, base=0.5)["base"]
    assert of_game.largest_effect(rates(rng, 40_000, up=0.6, down=0.2), base, "the rate", "").startswith(
        "The rule “down” changes the rate most, by −30."
    )
    tied = of_game.largest_effect(rates(rng, 40_000, up=0.7, down=0.3, no=0.5), base, "the rate", "")
    assert "“up”" in tied and "“down”" in tied and "“no”" not in tied


def test_a_house_rule_in_force_is_taken_back():
    variants = of_game.variants(sim.Rules(jokers=2, aces="wrap"))
    assert variants["jokers", 0] == sim.Rules(aces="wrap")
    assert variants["aces", "low"] == sim.Rules(jokers=2)
    assert ("jokers", 0) not in of_game.variants(sim.Rules(jokers=2, hand_size=25))
    assert ("decks", 1) not in of_game.variants(sim.Rules(jokers=4, decks=2))


@pytest.mark.parametrize("game", GAMES.values())
def test_every_rule_has_words(game):
    for name in game.options:
        said = [
            words.rule(name, value) for value in (usual_options(game)[name], *game.house_rules.get(name, ()))
        ]
        assert len(set(said)) == len(said)
        assert not re.search("[_=]|True|False", " ".join(said))


@pytest.mark.parametrize(
    ("values", "margin", "text"),
    [
        ([11, 12, 13, 14], 0.2, "is 11.0 turns (10.8 to 11.2) at 3 cards and rises to 14.0 at 6."),
        ([14, 13, 11, 11.1], 0.2, "is 14.0 turns (13.8 to 14.2) at 3 cards and falls to 11.0 at 5."),
        (
            [3.5, 0.9, 1.7, 2.6, 3.2],
            0.5,
            "is 3.5 turns (3.0 to 4.0) at 3 cards, falls to 0.9 at 4 and rises to 3.2 at 7.",
        ),
        ([11, 12, 13, 14], 2, "shows no clear pattern in these games."),
        ([11], 0.1, "shows no clear pattern in these games."),
        (
            [11, 23, 20, 15, 18, 19, 16, 17, 17, 16, 15],
            0.2,
            "is 11.0 turns (10.8 to 11.2) at 3 cards, rises to 23.0 at 4 and falls to 15.0 at 13. "
            "It also dips at 6 and 9, and peaks at 8.",
        ),
    ],
)
def test_the_shape_of_a_curve(values, margin, text):
    curve = {size: Estimate(x, x - margin, x + margin) for size, x in enumerate(values, 3)}
    assert of_game.describe_curve(curve, "turns") == text


def test_noise_seldom_has_a_shape():
    rng = np.random.default_rng(5)
    curves = [
        {size: Estimate(x, x - 1.96, x + 1.96) for size, x in enumerate(row, 3)}
        for row in rng.normal(20, 1, (200, 13))
    ]
    assert sum("no clear" not in of_game.describe_curve(curve, "turns") for curve in curves) <= 10


def test_the_effect_of_waiting_follows_the_signs():
    def effect(margin):
        gains = {2: 1, 4: 2, 6: 3, 9: 0, 14: -1, 20: -2}
        return questions.effect_of_waits(
            {turns: Estimate(x, x - margin, x + margin) for turns, x in gains.items()}
        )

    assert effect(4) == "no wait makes a clear difference"
    assert (
        effect(0.1)
        == "a wait of 2 to 6 turns gains points, most at 6, and a wait of 14 or 20 turns loses points"
    )


@pytest.mark.parametrize(
    ("gains", "text"),
    [
        (
            {"1 or fewer": -9, "2": -5, "3": 0, "4 to 5": 2, "6 or more": 7},
            "gains points with 4 or more jokers, and loses points with 2 or fewer. "
            "It is worth −9.0 net points (−10.0 to −8.0) with 1 or fewer, and +7.0 (",
        ),
        ({"1 or fewer": 2, "2 or more": 3}, "gains points with any number of jokers. It"),
        (
            {"0": 2, "1": -2, "2": 2, "3": 2},
            "gains points with 0 jokers or with 2 to 3, and loses points with 1.",
        ),
        ({"no": 0}, "makes no clear difference. It is worth +0.0 net points (−1.0 to +1.0) without a joker"),
        ({"no": -2, "yes": -3}, "loses points with or without a joker. It"),
        ({"no": 2, "yes": -3}, "gains points without a joker, and loses points with one. It"),
    ],
)
def test_where_a_choice_pays(gains, text):
    means = {level: Estimate(x, x - 1, x + 1) for level, x in gains.items()}
    assert questions._where_it_pays(means, "joker" if "no" in gains else "jokers").startswith(text)


def test_figures_in_words():
    assert [words.amount(share) for share in (0.7737, 0.031, 0.9972)] == ["77.4%", "3.1%", "99.7%"]
    assert words.amount(-1.04, "points", "+") == "−1.0 points"
    assert words.amount(Estimate(0.7737, 0.7709, 0.7765)) == "77.4% (77.1 to 77.6)"
    assert words.amount(Estimate(np.nan, 0, np.inf)) == "no data"
