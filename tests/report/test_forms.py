from html.parser import HTMLParser

import pandas as pd
import pytest

import sim
from sim.report.forms import face, result_html
from tests.report.replay.games import AWKWARD, game_of


class Parsed(HTMLParser):
    """The text, the tags and the cards of a form."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.cards = "", set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.cards += [value for name, value in attributes if name == "title"]

    def handle_data(self, data):
        self.text += data


def drawn(thing):
    form = Parsed(thing._repr_html_())
    assert not form.tags & {"style", "script", "link", "b"}
    return form


@pytest.mark.parametrize(
    ("text", "rank", "suit", "kind"),
    [
        ("Th", "10", "♥", "red"),
        ("As", "A", "♠", "black"),
        ("X2", "X2", "", "joker"),
        ("X1=8d", "8", "♦", "red joker"),
    ],
)
def test_faces(text, rank, suit, kind):
    printed = face(text)
    assert (printed.rank, printed.suit[:1], printed.kind) == (rank, suit, kind)


def test_cards_draw_themselves():
    assert drawn(sim.Card("Qh")).cards == ["Qh"]
    assert drawn(sim.CardSet("X1 9h 2c")).cards == ["2c", "9h", "X1"]
    assert drawn(sim.CardSet()).text == "no cards"


def test_a_view_shows_the_hand_the_melds_and_the_pile():
    rules = sim.Rules(jokers=1, hand_size=4)
    view = sim.position("2c Kd", table=["7h X1=8h 9h"], discard_pile="4s 3s", rules=rules)
    form = drawn(view)
    assert form.cards == ["2c", "Kd", "7h", "X1=8h", "9h", "4s", "3s"]
    assert "12 points" in form.text and f"Stock{view.stock_size} cards" in form.text
    assert "AssumedThis seat has already drawn." in form.text


def test_a_view_of_gin_speaks_of_deadwood_and_knocking():
    text = drawn(sim.position("2c 3c 4c Kd", top_discard="7s", opening=True, rules="oklahoma")).text
    assert "deadwood 10" in text and "deadwood of 7 or less" in text and "take it or pass" in text
    assert "Melds" not in text


def test_rules_name_what_was_changed():
    text = drawn(sim.Rules(aces="wrap", jokers=2)).text
    assert text.startswith("Basic Rummy with aces=wrap, jokers=2Cards")
    assert "K-A-2 are all runs" in text


def test_a_run_shows_its_seed_labels_and_win_rates():
    run, _ = game_of("six")
    text = drawn(run).text
    assert "seed 1" in text
    for label, rate in run.summary().win_rate.items():
        assert label.strip() in text and f"{rate:.1%}" in text


@pytest.mark.parametrize("label", AWKWARD[:5])
def test_text_stays_text_in_every_part_of_a_result(label):
    frame = pd.DataFrame({label: [label]}, index=pd.Index([label], name=label))
    assert Parsed(result_html(label, [label], {label: frame})).text.count(label) == 7


def test_a_result_shows_long_text_whole_and_no_bare_nan():
    text = Parsed(result_html("", [], {"": pd.DataFrame({"a": ["x" * 200], "b": [float("nan")]})})).text
    assert "x" * 200 in text and "nan" not in text.lower()
