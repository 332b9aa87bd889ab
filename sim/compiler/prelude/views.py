"""The native side of `View`: its words, its rules, and tuples that are read on demand."""

from __future__ import annotations

from typing import Any

from sim.compiler.prelude.sequences import Sequence
from sim.compiler.primitives.kernels import copy_if_kept
from sim.compiler.primitives.objects import in_mode, record, refuse
from sim.compiler.primitives.scalars import word_at
from sim.compiler.refusals import KEEPS_VIEWS
from sim.compiler.registry import extends, helper, primitive, replaces
from sim.compiler.values import literal
from sim.engine import layout as at
from sim.native import K
from sim.rules.options import NOT_A_NUMBER, PairOption
from sim.rules.rules import Rules, all_options
from sim.strategy.view import Event, Rng, View, event_of

_view_word = primitive(
    lambda m, view, word: (
        literal(m.known_words[word.known]) if word.known in m.known_words else word_at.emit(m, view, word)
    )
)


@helper
def entry(strategy: Any, view: Any, method: str, encode: Any) -> int:
    reply = encode(view, getattr(strategy, method)(view))
    if in_mode(KEEPS_VIEWS) and (copy := copy_if_kept(view._at)):
        K.forget_hidden(copy)
    return reply


class _Words:
    _FIELDS = ("_at",)
    _at: int

    def __getitem__(self, index: int) -> int:
        if not 0 <= index < at.VISIBLE:
            raise IndexError
        return _view_word(self._at, index)


class _LiveTuple(Sequence):
    """A tuple that is never built: `view.known[seat]` is one load. It is copied if it is stored."""

    _REAL = tuple
    _FIELDS = ("_view", "_length", "_read")
    _IS_LIVE = True
    _view: Any
    _length: int
    _read: Any

    def __len__(self) -> int:
        return self._length

    def _at(self, place: int) -> Any:
        return self._read(self._view, place)


def _event_at(view: Any, place: int) -> Any:
    turn, seat, action, cards = event_of(
        view._words[at.GAME], view.seat, K.past_move(view._at, place), view._at
    )
    return Event(turn, seat, action, view._given(cards))


@extends(View)
class _View:
    _at: int

    @property
    def _words(self) -> Any:
        return record(_Words, self._at)

    @property
    def _rules(self) -> Any:
        return record(_Rules, self._at)

    def copy(self) -> Any:
        refuse("`view.copy()`", "keep the values you need")

    def _by_place(self, length_word: int, read: Any) -> Any:
        return record(_LiveTuple, self, word_at(self._at, length_word), read)

    history = property(lambda view: record(_LiveTuple, view, K.history_size(view._at), _event_at))


@replaces(Rng)
def _rng(view: Any) -> Any:
    return record(Rng, view._at)


class _Rules:
    """The rules are words of the game, so a change of rule compiles nothing."""

    _REAL = Rules
    _FIELDS = ("_at",)

    @property
    def card_points(self) -> Any:
        refuse("`rules.card_points`", "ask `view.points(card)`")


def _rule(name: str, word: int) -> Any:
    option = all_options()[name]
    choices = option.choices
    if isinstance(option, PairOption):
        return lambda rules: (
            None if word_at(rules._at, word) < 0 else divmod(word_at(rules._at, word), 1 << 16)
        )
    if option.is_switch:
        return lambda rules: word_at(rules._at, word) != 0
    if not option.numbers:
        return lambda rules: choices[_view_word(rules._at, word)]
    if choices:
        return lambda rules: (
            choices[0] if word_at(rules._at, word) == NOT_A_NUMBER else word_at(rules._at, word)
        )
    if option.unset:
        return lambda rules: word_at(rules._at, word) or None
    return lambda rules: word_at(rules._at, word)


for _name, _word in at.RULE_WORDS.items():
    setattr(_Rules, _name, property(_rule(_name, _word)))
