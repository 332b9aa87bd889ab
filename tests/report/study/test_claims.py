"""A sentence claims only what its interval allows."""

import numpy as np
import pytest

import sim
from sim.analysis.measures import Sums
from sim.analysis.stats.intervals import Estimate
from sim.report.study import deals, house_rules, rummy, words


def rates(rng, n=400, **chances):
    return {name: Sums(rng.binomial(2, p, n).astype(float), np.full(n, 2.0)) for name, p in chances.items()}


def test_equal_strategies_seldom_get_a_leader():
    rng = np.random.default_rng(1)
    named = [len(words.leaders(rates(rng, a=0.5, b=0.5, c=0.5, d=0.5))) == 1 for _ in range(300)]
    assert np.mean(named) <= 0.05


def test_a_clear_leader_stands_alone_and_a_close_rival_is_named():
    rng = np.random.default_rng(2)
    assert words.leaders(rates(rng, a=0.4, b=0.7, c=0.5)) == ["b"]
    assert set(words.leaders(rates(rng, a=0.7, b=0.7, c=0.4))) == {"a", "b"}


def test_rules_that_change_nothing_seldom_get_a_claim():
    rng, claims = np.random.default_rng(3), 0
    for _ in range(200):
        results = rates(rng, **{f"rule {i}": 0.5 for i in range(13)})
        claims += bool(house_rules.largest_changes(results, results.pop("rule 0"), 1.0))
    assert claims <= 10


def test_the_largest_change_may_go_either_way():
    rng = np.random.default_rng(4)
    base = rates(rng, base=0.5)["base"]
    assert house_rules.largest_changes(rates(rng, up=0.6, down=0.2), base, 1.0) == ["down"]
    assert set(house_rules.largest_changes(rates(rng, up=0.7, down=0.3, no=0.5), base, 1.0)) == {"up", "down"}


def test_a_house_rule_in_force_is_taken_back():
    variants = house_rules.variants(sim.Rules(jokers=2, aces="wrap"))
    assert variants["jokers=0"] == sim.Rules(aces="wrap")
    assert variants["aces=low"] == sim.Rules(jokers=2)
    assert "jokers=0" not in house_rules.variants(sim.Rules(jokers=2, hand_size=25))


@pytest.mark.parametrize(
    "changes, verdict",
    [
        ({}, "good"),
        ({"stalemate_rate": (0.04, 0.03, 0.06)}, "open"),
        ({"stalemate_rate": (0.07, 0.06, 0.08)}, "fails"),
        ({"first_seat_edge": (-0.07, -0.08, -0.06), "turns": (9, 7, 11)}, "fails"),
        ({"turns": (6, 5, 7)}, "fails"),
        ({"rummy_rate": (1, 0.99, 1)}, "fails"),
        ({"turns": (np.nan, 0, np.inf)}, "open"),
    ],
)
def test_a_deal_size_is_judged_by_whole_intervals(changes, verdict):
    good = {"stalemate_rate": (0.01, 0, 0.02), "first_seat_edge": (0.01, 0, 0.02), "turns": (20, 19, 21)}
    row = {"n_players": 2} | Estimate(0.2, 0.1, 0.3).columns("rummy_rate")
    for name, numbers in (good | changes).items():
        row |= Estimate(*numbers).columns(name)
    assert deals.verdict(row) == verdict


def test_the_answer_on_rummy_follows_the_signs():
    signs = {(2, 6): (1, 1), (2, 20): (1, -1)} | {(n, turns): (0, 0) for n in (4, 6) for turns in (6, 20)}
    assert rummy.answer(dict.fromkeys(signs, (0, 0))).count("no clear difference") == 2
    assert rummy.answer(signs | {(6, 20): (1, 0)}) == (
        "Holding melds back for up to 6 turns brings more wins and more points with two players. "
        "Waiting up to 20 turns brings more wins with two and six players; fewer points with two players."
    )


def test_estimates_in_words():
    assert words.percent(Estimate(0.521, 0.503, 0.539)) == "52.1% (50.3 to 53.9)"
    assert words.signed(Estimate(-1.0, -2.5, 0.5), "points") == "−1.0 points (−2.5 to +0.5)"
    assert words.number(Estimate(np.nan, 0, np.inf)) == "no data"


@pytest.mark.parametrize(
    ("others", "ending"),
    [
        (["good", "good", "fails", "open"], "but so are 2 of the 4 other deals tried (1 too close to call)."),
        (["fails", "fails"], "are good, against 0 of the 2 other deals tried."),
    ],
)
def test_a_pass_for_the_standard_deals_says_how_many_others_pass(others, ending):
    assert deals.answer([{"verdict": "good"}] * 3, others).endswith(ending)


def test_the_answer_on_house_rules_says_who_played_and_what_is_open():
    assert house_rules.answer({"jokers=2": ["the score, by +3 points (+2 to +4)"]}, ("a", "b")) == (
        "In two-player games of a against b, one rule stands out: jokers=2 for the score, by +3 points "
        "(+2 to +4). On 4 of the five measures, no rule stands out."
    )
