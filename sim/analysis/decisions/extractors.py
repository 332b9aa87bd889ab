"""Gauges fill the columns of features. They are compiled as strategies are, and run inside the walk.

A value travels as a tag and one word, so a feature need not say what it returns.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sim.analysis.decisions.features import Feature
from sim.cards.cards import RANKS, SUITS, Card, CardSet, card_at
from sim.cards.plays import GoRummy, LayOff, Meld
from sim.checks import shown
from sim.compiler.values import float_word, text_word, word_text
from sim.engine import layout as at
from sim.errors import InputError
from sim.native import K
from sim.play.notation import Choice
from sim.strategy.view import View

#: The word of KEPT is a place in a list of Python's own strings.
MISSING, FLAG, WHOLE, REAL, CARD, TEXT, KEPT = range(7)

Column: TypeAlias = "np.ndarray | pd.Categorical[Any]"
_DECK_ORDER = {rank + suit: (suit, place) for suit in SUITS for place, rank in enumerate(RANKS)}


def tagged(value: object) -> tuple[int, int]:
    if value is None:
        return MISSING, 0
    if isinstance(value, (bool, np.bool_)):
        return FLAG, 1 if value else 0
    if isinstance(value, (int, np.integer)):
        return WHOLE, int(value)
    if isinstance(value, (float, np.floating)):
        return REAL, float_word(float(value))
    if isinstance(value, Card):
        return CARD, value._index
    if isinstance(value, str):
        return TEXT, text_word(value)
    raise TypeError("it must return a number, True or False, text, a card or None")


def _as_flag(view: View, reply: int) -> Choice:
    return reply == 1


def _as_card(view: View, reply: int) -> Choice:
    return card_at(reply)


def _as_play(view: View, reply: int) -> Choice:
    if reply == at.PUT_MELD:
        return view._offered_meld()
    if reply == at.PUT_LAY_OFF:
        return view._offered_lay_off()
    return GoRummy() if reply == at.DECLARE_RUMMY else None


class FeatureError(InputError):
    """A feature of the user's raised an error, or returned what no column can hold."""

    feature = ""


class Gauge:
    """Puts some features, from column `first` on, in the row that the walk at `walk` is writing."""

    def __init__(self, features: Sequence[Feature], kind: str, walk: int, first: int) -> None:
        self.functions = tuple(feature.function for feature in features)
        self.decode = {"play": _as_play, "discard": _as_card}.get(kind, _as_flag)
        self.walk = walk
        self.first = first

    def measure(self, view: View) -> None:
        choice = self.decode(view, K.recall_choice(view._at, self.walk))
        for column, function in enumerate(self.functions, self.first):
            tag, word = tagged(function(view, choice))
            K.put_feature(self.walk, column, tag, word)


def measure_in_python(
    gauge: Gauge, features: Sequence[Feature], view: View, kept: list[str], where: Callable[[], str]
) -> None:
    """As `gauge.measure`, but it names the feature at fault, and can keep any text."""
    choice = gauge.decode(view, K.recall_choice(view._at, gauge.walk))
    for column, (feature, function) in enumerate(zip(features, gauge.functions, strict=True), gauge.first):
        value = gauge
        try:
            value = function(view, choice)
            if isinstance(value, (str, CardSet, Meld, LayOff, GoRummy)):
                kept.append(str(value))
                K.put_feature(gauge.walk, column, KEPT, len(kept) - 1)
            else:
                K.put_feature(gauge.walk, column, *tagged(value))
        except Exception as error:
            what = f"raised {type(error).__name__}" if value is gauge else f"returned {shown(value)}"
            failure = FeatureError(f"The feature {feature.name!r} {what} in {where()}: {error}")
            failure.feature = feature.name
            raise failure from error


def column_of(name: str, tags: np.ndarray, words: np.ndarray, kept: Sequence[str]) -> Column:
    """The narrowest plain column that holds the values. None is a missing value."""
    low, high = (int(tags.min()), int(tags.max())) if len(tags) else (WHOLE, WHOLE)
    if low >= FLAG and high <= WHOLE:
        return words if high == WHOLE else words.astype(bool)
    if high <= REAL:
        numbers = np.where(tags == REAL, words.view(np.float64), words)
        return np.where(tags == MISSING, np.nan, numbers) if low == MISSING else numbers
    if low <= REAL and ((tags > MISSING) & (tags <= REAL)).any():
        raise mixed_kinds(name)
    if high == CARD:
        return labelled(words if low == CARD else np.where(tags == CARD, words, -1), card_name)
    namers = {CARD: card_name, TEXT: word_text, KEPT: kept.__getitem__}
    if low == high == TEXT and words.min() >= 0:
        return labelled(words, word_text)
    texts = np.full(len(tags), None, object)
    for tag, namer in namers.items():
        codes, values = pd.factorize(words[tags == tag])
        texts[tags == tag] = np.array([namer(value) for value in values.tolist()], object)[codes]
    codes, values = pd.factorize(texts)
    return labelled(codes, values.__getitem__)


def mixed_kinds(name: str) -> FeatureError:
    failure = FeatureError(f"The feature {name!r} returned both numbers and text. Return None for no value.")
    failure.feature = name
    return failure


def card_name(index: int) -> str:
    return str(card_at(index))


def labelled(values: np.ndarray, name_of: Callable[[int], str]) -> pd.Categorical[Any]:
    """A category for each value that occurs. -1 is a missing value."""
    if len(values) and values.max() < 256:  # Counting is quicker than hashing.
        codes, found = values + 1, np.arange(-1, 256)
        used = np.bincount(codes, minlength=len(found)) > 0
    else:
        codes, found = pd.factorize(values)
        used = np.ones(len(found), bool)
    names = {place: name_of(int(found[place])) for place in np.flatnonzero(used & (found >= 0))}
    categories = pd.Index(in_order(set(names.values())), dtype=str)
    recode = np.full(len(found), -1, np.min_scalar_type(-len(categories) - 2))
    recode[list(names)] = categories.get_indexer(pd.Index(list(names.values()), dtype=str))
    return pd.Categorical.from_codes(recode[codes], categories, validate=False)


def in_order(names: set[str]) -> list[str]:
    """Cards as they lie in a new deck, and then other text by the alphabet."""
    return sorted(names, key=lambda name: (name not in _DECK_ORDER, _DECK_ORDER.get(name, name)))
