import copy
import dataclasses
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

from sim import Card, InputError, Rules, SimWarning
from sim.errors import whole_number
from sim.rules.rules import as_rules, card_values
from sim.rules.rules import presets as all_presets

DEFAULTS = {
    "hand_size": None,
    "max_turns": 1000,
    "rummy_multiplier": 2,
    "multiple_melds": False,
    "lay_off_needs_meld": False,
    "discard_to_go_out": False,
    "allow_rediscard": False,
    "stock_out": "shuffle",
    "stalemate": "void",
    "aces": "low",
    "ace_points": 1,
    "jokers": 0,
    "joker_points": 15,
}
BOUNDS = [
    ("max_turns", 1, 30_000),
    ("rummy_multiplier", 1, 10),
    ("ace_points", 1, 100),
    ("joker_points", 0, 100),
]


def test_the_defaults_are_basic_rummy():
    assert Rules().to_dict() == DEFAULTS


def test_rules_are_a_frozen_value():
    rules = Rules(jokers=2, aces="wrap")
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.jokers = 1
    twins = [pickle.loads(pickle.dumps(rules)), copy.deepcopy(rules), eval(repr(rules))]
    assert {rules, *twins, Rules.from_dict(rules.to_dict())} == {rules}
    assert rules.replace(jokers=0) == Rules(aces="wrap")


@pytest.mark.parametrize(("name", "low", "high"), BOUNDS)
def test_numbers_keep_to_their_range(name, low, high):
    assert [getattr(Rules(**{name: value}), name) for value in (low, high)] == [low, high]
    for value in (low - 1, high + 1, 1.5, "1", True, None, 10**5000):
        with pytest.raises(InputError, match=f"{name} must be a whole number from {low} to {high:,}"):
            Rules(**{name: value})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hand_size": 0}, "hand_size must be a whole number, 1 or more"),
        ({"multiple_melds": "no"}, "multiple_melds must be True or False"),
        ({"multiple_melds": 2}, "multiple_melds must be True or False"),
        ({"aces": "high"}, "'low', 'either' or 'wrap'"),
        ({"aces": ["low"]}, "'low', 'either' or 'wrap'"),
        ({"stock_out": "shufle"}, "Did you mean 'shuffle'"),
        ({"joker": 1}, "Did you mean 'jokers'.*0 to 4"),
        ({"zzz": 1}, "The rules are game, hand_size, max_turns"),
    ],
)
def test_bad_options_name_the_fix(options, message):
    for make in (Rules, Rules().replace):
        with pytest.raises(InputError, match=message):
            make(**options)


def test_options_are_given_by_name():
    with pytest.raises(InputError, match=r"Rules\(hand_size=7\)"):
        Rules(7)


def test_numpy_values_become_plain_ones():
    rules = Rules(jokers=np.int8(2), multiple_melds=np.True_, aces=np.str_("wrap"))
    assert [type(value) for value in (rules.jokers, rules.multiple_melds, rules.aces)] == [int, bool, str]


def test_the_standard_deal():
    assert [Rules().deal_size(n) for n in range(2, 7)] == [10, 7, 7, 6, 6]
    for n_players in (1, 7):
        with pytest.raises(InputError, match="players must be a whole number from 2 to 6"):
            Rules().deal_size(n_players)


@pytest.mark.parametrize(
    ("n_players", "jokers", "most"),
    [(2, 0, 24), (2, 1, 25), (3, 0, 16), (3, 2, 17), (5, 0, 9), (5, 1, 10), (6, 2, 8)],
)
def test_three_cards_stay_undealt(n_players, jokers, most):
    assert Rules(hand_size=most, jokers=jokers).deal_size(n_players) == most
    with pytest.raises(InputError, match=f"from 1 to {most}"):
        Rules(hand_size=most + 1, jokers=jokers).deal_size(n_players)


def test_presets():
    assert Rules.preset("basic") == Rules()
    assert Rules.preset(" High_Aces ") == Rules(aces="either", ace_points=11)
    assert len({Rules.preset(name) for name in all_presets()}) == len(all_presets())
    with pytest.raises(InputError, match=r"Did you mean 'block'.*basic, block"):
        Rules.preset("blocks")


def test_what_a_rules_argument_may_be(tmp_path):
    path = tmp_path / "house.toml"
    path.write_text("jokers = 2")
    forms = [Rules(jokers=2), {"Jokers": "2"}, "jokers", path, str(path)]
    assert {as_rules(form) for form in forms} == {Rules(jokers=2)}
    assert as_rules(None) == Rules()
    with pytest.raises(InputError, match="rules must be"):
        as_rules(Rules)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hand_size": 1}, "1 card to each player"),
        ({"max_turns": 2500}, "after 2,500 turns"),
        ({"rummy_multiplier": 3}, "multiplies the score by 3"),
        ({"rummy_multiplier": 1}, "earns no bonus"),
        ({"multiple_melds": True}, "Any number of melds"),
        ({"lay_off_needs_meld": True}, "only after a meld of your own"),
        ({"discard_to_go_out": True}, "only a discard"),
        ({"allow_rediscard": True}, "even the one just taken"),
        ({"stock_out": "turn_over"}, "turned over unshuffled"),
        ({"stock_out": "block"}, "never renewed"),
        ({"stalemate": "lowest_hand"}, "lowest hand then wins"),
        ({"aces": "either"}, "but K-A-2 is not"),
        ({"aces": "wrap"}, "K-A-2 are all runs"),
        ({"ace_points": 11}, "ace counts 11 points"),
        ({"jokers": 1, "joker_points": 50}, "a joker 50"),
    ],
)
def test_the_description_follows_each_option(options, words):
    assert words in " ".join(Rules(**options).describe().split())
    assert words not in " ".join(Rules().describe().split())


def test_gin_has_its_own_options():
    rules = Rules(game="Gin Rummy", knock_limit="Upcard")
    assert rules == Rules.preset("Oklahoma Gin") == eval(repr(rules)) == Rules.from_dict(rules.to_dict())
    assert rules == pickle.loads(pickle.dumps(rules)) == Rules().replace(game="gin", knock_limit="upcard")
    assert dataclasses.replace(rules, gin_bonus=5).gin_bonus == 5
    assert (
        " ".join(rules.to_dict())
        == "game hand_size max_turns aces ace_points knock_limit gin_bonus undercut_bonus"
    )
    assert rules.describe().startswith("Gin Rummy with knock_limit=upcard\n")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"game": "gin", "jokers": 0}, "jokers is a rule of Basic Rummy .* not of Gin Rummy"),
        ({"preset": "strict", "game": "gin"}, "lay_off_needs_meld is a rule of Basic Rummy"),
        ({"knock_limit": 10}, r"knock_limit is a rule of Gin Rummy \(game='gin'\)"),
        ({"game": "gin", "knock_limit": 11}, "knock_limit must be a whole number from 0 to 10"),
        ({"game": "gin", "knock_limit": "up"}, "from 0 to 10, or 'upcard'"),
        ({"game": "oklahoma"}, "That is a preset"),
        ({"card_points": {"Q": 101}}, "In card_points, Q must be a whole number from 0 to 100"),
        ({"card_points": {"9-2": 1}}, "'9-2', which is no rank"),
        ({"card_points": {"2-9": 5, 7: 6}}, "gives 7 twice"),
        ({"card_points": [1, 2]}, "card_points must be points by rank or card"),
        ({"card_points": {"A-K": 100}, "rummy_multiplier": 10}, "could score over 32,767"),
        *[({name: 2}, "not supported") for name in ("take_multiple_discards", "swap_jokers")],
        *[(name, "not supported") for name in ({"game": "Canasta"}, "canasta", "pool rummy")],
        ({"jokers": 5, "decks": 2}, "jokers must be a whole number from 0 to 4"),
        ({"jokers": 3}, "0 to 2 with one deck"),
        ({"game": "gin", "decks": 2}, "decks is a rule of .* not of Gin Rummy"),
        ({"game": 500, "stock_out": "block"}, "stock_out is a rule of Basic Rummy .* not of Rummy 500"),
        ({"game": "indian", "aces": "wrap"}, "aces is a rule of .* not of Indian Rummy"),
        ({"drops": None}, "drops is a rule of Indian Rummy"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused_by_name(rules, message):
    with pytest.raises(InputError, match=message):
        as_rules(rules)


def test_a_card_comes_before_its_rank_and_that_before_the_other_options():
    rules = Rules(
        ace_points=11, jokers=2, card_points={"2 to 9": 5, "q": 20, "Q♠": 40, "Ah": 0, "X2": 1, 10: 9}
    )
    expected = {"As": 11, "Ah": 0, "2c": 5, "9d": 5, "Tc": 9, "Jc": 10, "Qh": 20, "Qs": 40, "X1": 15, "X2": 1}
    assert {name: card_values(rules)[Card(name)] for name in expected} == expected
    assert str(rules.card_points) == "2-9=5 T=9 Q=20 X2=1 Ah=0 Qs=40"
    twins = [eval(repr(rules)), copy.deepcopy(rules), Rules.from_dict(rules.to_dict())]
    assert {rules, *twins} == {rules} and Rules(card_points={}) == Rules()
    assert "The exceptions are 2-9: 5, T: 9" in " ".join(rules.describe().split())


def test_a_subclass_with_its_own_points_is_warned_of():
    class Family(Rules):
        def points(self, card):
            return 5

    with pytest.warns(SimWarning, match=r"Family.points is ignored.*card_points="):
        as_rules(Family())


def test_whole_number():
    assert type(whole_number("n", np.uint64(3), 1)) is int
    with pytest.raises(InputError, match=r"Write 1_000_000\."):
        whole_number("n", 1e6, 1)
    for value in (0, True, np.True_, "3", None, float("nan"), float("inf"), np.eye(30)):
        with pytest.raises(InputError, match=r"^n must be a whole number, 1 or more, not [^\n]{1,70}$"):
            whole_number("n", value, 1)


def test_the_rules_page_lists_every_option_and_preset():
    page = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")
    row = re.compile(r"^\| `([\w-]+)` \| (?:`([^`]+)`|none)", re.MULTILINE)
    options, presets = (dict(row.findall(part)) for part in page.split("## Options")[1].split("## Presets"))
    assert {name: eval(default) for name, default in options.items()} == dataclasses.asdict(Rules())
    assert {name: eval(f"Rules({listed})") for name, listed in presets.items()} == {
        name: Rules.preset(name) for name in all_presets()
    }
