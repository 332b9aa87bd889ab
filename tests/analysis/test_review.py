import random
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import sim
import strategies
from sim.analysis.decisions.extractors import TURN, own_features, scope
from sim.analysis.review import api, mentor
from sim.analysis.review.bench import Bench
from sim.analysis.review.forks import GAME, MADE, MOVE
from sim.analysis.review.mistakes import move_text
from sim.analysis.review.rules import OF_BETTER, Condition, Rule
from sim.analysis.review.search import scale_of
from sim.analysis.wrappers import Wrapper
from sim.cli.app import execute
from sim.games import common
from sim.report.forms import spoken
from sim.rules.rules import game_of
from sim.strategy.notation import choice_text
from tests.browser import browser, open_page  # noqa: F401
from tests.report.charts.layout import faults

pytestmark = pytest.mark.usefixtures("quick_to_compile")

QUICK = {"seed": 1, "n_jobs": 1, "n_mistakes": 0}


class Planted(sim.Strategy):
    """Plays as the defaults do, but for some leaks. It is one class, so that it is compiled once."""

    hearts: bool = False
    thirds: bool = False
    lay_offs: bool = False
    idle: bool = False
    late: bool = False
    careless: bool = False
    timid: bool = False

    def take_discard(self, view):
        if (self.hearts and view.top_discard.suit == "h") or (self.thirds and view.stock_size % 3 == 0):
            return False
        return super().take_discard(view)

    def play(self, view):
        play = view.best_play
        return None if self.idle or (self.lay_offs and isinstance(play, sim.LayOff)) else play

    def discard(self, view):
        if self.late and view.turn > 10:
            return view.lowest(view.discardable)
        return view.highest(view.discardable) if self.careless else super().discard(view)

    def knock(self, view):
        return not self.timid or view.turn > 8


@pytest.fixture(scope="module")
def hearts():
    return sim.review(Planted(hearts=True), n_games=8000, **QUICK | {"n_mistakes": 3})


def is_third(view):
    return view.stock_size % 3 == 0


def gain_over(better, worse, rules=None):
    """Measured by `compare`, on other deals."""
    options = {"field": ["greedy"], "n_games": 100_000, "seed": 99, "n_jobs": 1}
    return sim.compare(better, worse, rules=rules, **options).difference


def is_about(gain, row, name="gain"):
    return abs(gain - row[name]) < 0.8 * (row[f"{name}_high"] - row[f"{name}_low"])


def test_it_names_a_leak_in_the_draw_and_mending_it_gains_what_it_says(hearts):
    leak = hearts.leaks.query("decision == 'draw'").iloc[0]
    assert leak.rule == "When the top discard would make or extend a meld and is a heart, take it"
    assert is_about(gain_over(Planted(), Planted(hearts=True)), leak, "match_win_rate_gain")
    assert f"{leak.name + 1}. {leak.rule}. Alone, that is worth +" in " ".join(str(hearts).split())


def test_following_all_the_advice_gains_what_it_says(hearts):
    assert is_about(gain_over(hearts.fixed, Planted(hearts=True)), hearts.together.loc["match_win_rate"])
    assert hearts._sentences()[0].startswith("Against greedy, following ")
    assert "of the matches to 100: +" in hearts._sentences()[0] and hearts.run.players.score.max() > 50


def test_it_names_planted_leaks_of_every_kind():
    strategy, features = Planted(lay_offs=True, late=True, thirds=True), {"third": is_third}
    rules = list(
        sim.review(strategy, n_games=10_000, metric="net_points", features=features, **QUICK).leaks.rule
    )
    assert {
        "When you hold a card that can be laid off, put down all that you can",
        "When third is true and the top discard would make or extend a meld, take the top discard",
    } < set(rules), rules
    assert any(rule.startswith("When it is turn 11 or later, ") and "discard" in rule for rule in rules), (
        rules
    )


def test_it_names_a_leak_in_the_knock_and_a_better_discard_says_whether_to_knock():
    leaks = sim.review(Planted(timid=True), rules="gin", metric="win_rate", n_games=10_000, **QUICK).leaks
    assert leaks.rule.str.fullmatch(r"When it is turn [5-8] or earlier.*, knock").any(), list(leaks.rule)
    view = sim.position("3h 4h 5h 7c 7d 7s 9s Ts Js 2d Kd", turn=5, rules="gin")
    said = [
        move_text(view, sim.Card(card), Planted(timid=timid))
        for card, timid in [("Kd", False), ("Kd", True), ("7c", False)]
    ]
    assert said == ["discard Kd and knock", "discard Kd and play on", "discard 7c and play on"]


def test_each_rule_has_a_hand_in_which_it_changes_the_choice(hearts):
    assert hearts.leaks.example.str.startswith("With ").all()
    example = hearts.leaks.query("decision == 'draw'").example.iloc[0]
    hand, card = re.match(r"With (.*), take (.h) rather than draw from the stock", example).groups()
    hand = sim.CardSet(re.findall(r"\w\w", hand))
    assert card in sim.position(hand, top_discard=card).meldable(hand + card) or "can be laid off" in example


def test_the_losses_lie_where_the_leak_is_and_add_up(hearts):
    losses = hearts.losses.groupby("decision").loss.sum()
    gains = hearts.leaks.groupby("decision").match_win_rate_gain.max()
    assert losses["draw"] == pytest.approx(gains["draw"], rel=0.3)
    assert faults(hearts.plot()) == []


def test_a_mistake_is_a_real_move_and_costs_what_it_says(hearts):
    mistakes = hearts.mistakes
    assert len(mistakes) == 3 and mistakes.loss.is_monotonic_decreasing and mistakes.game.is_unique
    for row in mistakes.itertuples():
        view = hearts.run.replay(row.game).view(row.move)
        strategy = Planted(hearts=True)
        method = getattr(strategy, game_of(view.rules).decisions[row.decision].method)
        assert (str(view.hand), choice_text(view, method(view))) == (row.hand, row.choice)
        choices = [row.better, row.choice]
        table = sim.what_if(
            view, choices=choices, strategy=strategy, opponents="greedy", n_games=2000, seed=5
        ).table
        assert table.choice[0] == row.better
        # Each has an equity table of its own, and what_if's is fitted to fewer games.
        assert table.loss_low[1] < row.loss_high and row.loss_low < table.loss_high[1]


def test_a_saved_review_leads_to_each_mistake_and_back(hearts, tmp_path, open_page):  # noqa: F811
    folder = hearts.save(tmp_path / "review")
    page = open_page(folder / "index.html", width=360)
    links = [link.get_attribute("href") for link in page.locator("a").all()]
    assert {link.partition("#")[0] for link in links} == {path.name for path in folder.iterdir()} - {
        "index.html",
        "chart.png",
    }
    assert page.locator("h3").count() == len(hearts.leaks) + len(hearts.mistakes)
    assert not re.search(r"\b[2-9TJQK][cdhs]\b", page.inner_text("body"))
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
    for row in hearts.mistakes.itertuples():
        page.click(f"a[href='{row.replay}']")
        seat = hearts.run.replay(row.game).moves.seat[row.move]
        cards = page.locator(f"#seat-{seat} [data-card]").evaluate_all(
            "all => all.map(one => one.dataset.card)"
        )
        assert sim.CardSet(cards) == sim.CardSet(row.hand)
        note = page.inner_text("#note")
        assert f"costs {100 * row.loss:.1f} percentage" in note
        assert spoken(row.better).replace("stop playing", "hold back") in note.partition("Better: ")[2]
        page.get_by_text("Back to the review").click()
        assert page.url.endswith(f"index.html#game-{row.game}")
    assert page.inner_text("pre") == hearts.code and "<style" not in hearts._repr_html_()
    assert hearts.replay(1).game == hearts.mistakes.game[1]
    with pytest.raises(sim.InputError, match="empty folder"):
        hearts.save(folder)


def test_it_finds_a_gain_that_takes_patience_and_guards_the_melds_held_for_it():
    careless = Planted(careless=True)
    result = sim.review(careless, against="greedy", metric="net_points", n_games=4000, **QUICK)
    (leak,) = result.leaks.query("decision == 'play'").itertuples()
    assert leak.rule.endswith("keep your melds in hand until you can go rummy, and never discard from a meld")
    options = {"field": "greedy", "metric": "net_points", "n_games": 20_000, "seed": 5}
    # Holding back alone loses, since the class throws its melds away.
    hoards = type("Hoards", (Planted,), {"play": strategies.Hoarder().play})(careless=True)
    assert leak.gain_low > 0 > sim.compare(hoards, careless, **options).interval[1]


def test_rounds_give_a_few_rules_whose_gains_add_up(hearts):
    result = sim.review(Planted(hearts=True), rounds=2, n_games=8000, **QUICK)
    leaks, total = result.leaks, result.together.loc["match_win_rate"]
    assert 2 < len(leaks) <= 8 and leaks.match_win_rate_gain.sum() == pytest.approx(total.gain)
    assert total.after > hearts.together.after["match_win_rate"] and all(leaks.example)
    names = {"Planted": Planted}
    exec(result.code, names)
    one, other = (
        sim.play_matches({"a": player, "b": "greedy"}, 2000, seed=2, record=False)
        for player in (names["FixedPlanted"](hearts=True), result.fixed)
    )
    assert one.games.equals(other.games) and one.compiled["a"]
    assert one.summary().match_win_rate["a"] == pytest.approx(total.after, abs=0.04)


def test_the_deals_that_measure_the_rules_have_no_say_in_choosing_them(monkeypatch, hearts):
    seed_for = Bench.seed_for
    monkeypatch.setattr(Bench, "seed_for", lambda self, why: seed_for(self, why) + (why == "measure"))
    again = sim.review(Planted(hearts=True), n_games=8000, **QUICK)
    assert again.code == hearts.code and not again.together.equals(hearts.together)


def test_a_strategy_that_wins_no_match_still_gets_advice():
    result = sim.review(Planted(idle=True), n_games=1500, **QUICK)
    assert "between equals" in result.notes[0] and result.together.gain_low["net_points"] > 0


def test_the_weights_of_a_discard_are_learned_from_the_choices():
    chance, truth = (
        np.random.default_rng(1),
        dict(zip(common.CONSIDERATIONS[::4], (-3, 5), strict=True)),
    )
    cards = pd.DataFrame({code: chance.integers(0, 4, 6000) for _, _, code in common.CONSIDERATIONS})
    cards[GAME], cards[MOVE], cards[MADE] = np.arange(6000) // 6, 0, np.arange(6000) % 6
    cards[common.WEIGHED[1]] = chance.integers(1, 11, 6000)
    counts = cards[common.WEIGHED[1]] + sum(cards[one.code] * truth[one] for one in truth)
    cards[mentor._ADVISED] = counts.to_numpy().reshape(-1, 6).argmax(axis=1).repeat(6)
    assert mentor._weights(cards) == truth


def test_it_says_so_when_no_choice_matters():
    # In a single turn with two cards, nobody can go out.
    result = sim.review(
        Planted(), n_games=500, rules={"hand_size": 1, "max_turns": 1}, **QUICK | {"n_mistakes": 2}
    )
    assert "No leak was found" in str(result) and result.n_forks > 0
    assert result.leaks.empty and result.mistakes.empty and result.code == ""
    assert isinstance(result.fixed, Planted)
    assert faults(result.plot()) == []


def test_the_printed_class_plays_the_games_that_were_measured(hearts):
    names = {"Planted": Planted}
    exec(hearts.code, names)
    one, other = (
        sim.simulate({"a": player, "b": "greedy"}, 100, seed=1, n_jobs=1, compile=False).moves
        for player in (names["FixedPlanted"](hearts=True), hearts.fixed)
    )
    assert len(hearts.leaks) > 1 and one.equals(other)


@pytest.mark.parametrize("rules", [{"jokers": 2}, "gin"])
def test_the_code_of_a_condition_holds_where_the_search_thinks_it_does(rules):
    features = {
        "card": lambda view: view.top_discard,
        "gaps": lambda view: view.turn / 7 if view.seat else None,
    }
    own = own_features(features, set())
    run = sim.simulate(["random", "greedy"], 4, rules=rules, seed=1, n_jobs=1)
    for kind in game_of(run.rules).decisions:
        asked = []
        keep = {"kept": lambda view, choice: asked.append((view.copy(), choice))}  # noqa: B023
        seen = run.decisions(kind, features=features | keep, compile=False)
        for feature in (
            *own,
            TURN,
            *(one for one in game_of(run.rules).decisions[kind].features if one.verb),
        ):
            if scale := scale_of(feature, seen[feature.name], seen[feature.name]):
                for place in range(0, len(scale.conditions), len(scale.conditions) // 8 + 1):
                    condition = scale.conditions[place]
                    holds = eval(f"lambda view, choice: bool({condition.code})", scope(own))
                    expected = scale.holds(place, scale.forks)[:30].tolist()
                    assert [holds(*one) for one in asked[:30]] == expected, condition.code


def test_rules_read_as_sentences():
    named = {one.name: one for one in (TURN, *common.DISCARD.features, *OF_BETTER)}

    def words(*conditions):
        return Rule(
            common.DISCARD.remedies[0], tuple(Condition(named[name], *rest) for name, *rest in conditions)
        ).words

    action = "discard so as to keep the fewest points in loose cards"
    assert words() == f"Always {action}"
    assert words(("turn", ">=", 3), ("turn", "<=", 6)) == f"When it is turn 3 to 6, {action}"
    assert words(("n_outs", "==", 1), ("has_played", "==", False)) == (
        f"When 1 unseen card would meld with your hand and you have not put cards down before, {action}"
    )
    assert words(("card_suit", "!=", "s"), ("better_rank", ">=", 11)) == (
        f"When the card that you would discard is not a spade, instead {action}, "
        "if the card that this picks is a jack or higher"
    )


class Notes(sim.Strategy):
    """Keeps notes on the instance and on a list of the class, and takes random numbers."""

    seen = []  # noqa: RUF012

    def start_game(self, view):
        self.first = view.rng.randrange(4)

    def take_discard(self, view):
        self.seen.append(view.top_discard.rank)
        return (sum(self.seen) + self.first) % 4 > 0 and view.fits(view.top_discard)


def test_a_wrapped_strategy_keeps_its_notes_as_it_does_alone():
    games = [
        sim.simulate({"a": one, "b": "greedy"}, 30, seed=1, n_jobs=1, compile=compile).moves
        for one, compile in [(Notes(), False), (Wrapper(Notes()), False), (Wrapper(Notes()), True)]
    ]
    assert games[0].equals(games[1]) and games[0].equals(games[2])
    assert Notes.seen == []


def test_the_review_is_the_same_interpreted():
    features = {"third": is_third}
    one, other = (
        sim.review(
            Planted(lay_offs=True),
            n_games=60,
            metric="net_points",
            rules={"max_turns": 40},
            features=features,
            compile=compile,
            **QUICK,
        )
        for compile in (True, False)
    )
    assert len(one.leaks) and str(one) == str(other)
    pd.testing.assert_frame_equal(one.losses, other.losses)


class Plans(sim.Strategy):
    """Its discard counts on the draw that it asked for."""

    def take_discard(self, view):
        self.took = view.fits(view.top_discard)
        return self.took

    def discard(self, view):
        assert self.took == (view.taken is not None)
        return super().discard(view)


def test_what_cannot_be_looked_at_is_left_out_with_a_note(monkeypatch):
    monkeypatch.setattr(api, "_LONG_SECONDS", 0)
    features = {"rank": lambda view, choice: choice.rank}
    with pytest.warns(sim.SimWarning, match="the review will take about .* n_games="):
        result = sim.review(Plans, n_games=10, features=features, compile=False, **QUICK)
    assert "'rank' raised AttributeError" in result.notes[0] and result.notes[0].endswith("for: draw, play.")
    assert result.notes[1].startswith("The draw is not reviewed, because Plans failed")
    assert set(result.losses.decision) == {"play", "discard"}


def test_the_commands_print_what_the_functions_give(tmp_path, capsys):
    options, typed = (
        {"seed": 1, "n_jobs": 1, "compile": False},
        ["--seed", "1", "--jobs", "1", "--no-compile"],
    )
    own = ["--against", "random", "--against", "greedy", "--games", "3", "--mistakes", "0"]
    assert execute(["review", "high-card", *own, "--out", str(tmp_path), *typed]) == 0
    result = sim.review("high-card", against=["random", "greedy"], n_games=3, n_mistakes=0, **options)
    assert capsys.readouterr().out == f"{result}\nSaved: {tmp_path / 'index.html'}\n"
    assert (
        execute(["luck", "greedy", "random", "--games", "8", "--matches", "2", "--target", "9", *typed]) == 0
    )
    result = sim.skill_and_luck("greedy", "random", n_games=8, n_matches=2, target=9, **options)
    assert capsys.readouterr().out == f"{result}\n"


def test_a_strategy_that_is_not_repeatable_is_refused():
    class Dice(sim.Strategy):
        def take_discard(self, view):
            return random.random() < 0.5

    with pytest.raises(sim.InputError, match="Dice does not play a game the same way twice"), pytest.warns():
        sim.review(Dice, n_games=10, **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_games": 0}, "n_games must be"),
        ({"n_games": 10**9}, "n_games is 1,000,000,000, which would need"),
        ({"n_mistakes": 101}, "n_mistakes must be"),
        ({"rounds": 0}, "rounds must be"),
        ({"target": 10_000}, "a target of up to 2,000"),
        ({"metric": "points"}, "metric must be"),
        ({"against": []}, "against must hold 1 to 5"),
        ({"against": ["greedy"] * 2, "rules": "gin"}, "2 players|two players"),
        ({"features": {"top_fits": len}}, "standard column 'top_fits'"),
        ({"features": {"x": lambda view: view.nothing}, "n_games": 5}, "'x' raised AttributeError"),
    ],
)
def test_bad_arguments_name_their_cause(options, message):
    with pytest.raises(sim.InputError, match=message), warnings.catch_warnings(action="ignore"):
        sim.review("greedy", **QUICK | options)
