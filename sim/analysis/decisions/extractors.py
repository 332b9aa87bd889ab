"""Measures features in recorded games. Extractors are compiled as strategies are, and run inside the replay.

A value travels as a tag and one word, so a feature need not say what it returns.
"""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sim.analysis.decisions import kernels
from sim.cards.cards import RANKS, SUITS, Card, CardSet, card_at
from sim.cards.plays import GoRummy, LayOff, Meld
from sim.compiler import Fallback, NativeSeat, compile_methods
from sim.compiler.values import float_word, text_word, word_text
from sim.engine import layout as at
from sim.engine import replay
from sim.errors import CompileWarning, InputError, shown, users_level
from sim.games.common import encode_nothing
from sim.native import K
from sim.native.library import without_gil
from sim.native.memory import Block, address, empty
from sim.rules.spec import LESS, Choice, Decision, Feature, Variant
from sim.runs.replay import Record, Replayer
from sim.strategy.view import View

#: A function of the view and the choice.
Function = Callable[[View, Choice], Any]
#: The user's own, by name: each a function of the view, or of the view and the choice.
OwnFeatures = Mapping[str, Callable[..., object]]

#: The rows of decisions have this column anyway.
TURN = Feature("turn", "view.turn", "it", "is turn {}", "", ("or earlier", "or later"))

#: The word of KEPT is a place in a list of Python's own strings.
MISSING, FLAG, WHOLE, REAL, CARD, TEXT, KEPT = range(7)

#: A replay returns to Python after this many rows, so that Ctrl-C is seen.
_PAUSE_ROWS = 2048

Column: TypeAlias = "np.ndarray | pd.Categorical[Any]"
Columns = dict[str, Column]
_DECK_ORDER = {rank + suit: (suit, place) for suit in SUITS for place, rank in enumerate(RANKS)}


@functools.cache
def function_of(code: str) -> Function:
    """One of our own expressions, in `view` and `choice`, as a function."""
    return eval(f"lambda view, choice: {code}", scope(()))


def scope(features: Iterable[Feature]) -> dict[str, Any]:
    """The names that the code of these features needs."""
    given = {
        one.name: one.own.function if isinstance(one.own, _OfView) else one.own for one in features if one.own
    }
    return {"__name__": __name__, "features": given}


class _OfView:
    """A function of the view alone, as one that also takes the choice."""

    def __init__(self, function: Callable[[View], object]) -> None:
        self.function = function

    def __call__(self, view: View, choice: Choice) -> object:
        return self.function(view)


def own_features(features: OwnFeatures | None, taken: set[str], of_choice: bool = False) -> list[Feature]:
    """The user's features, checked. With `of_choice`, a function that can take the choice is given it."""
    if features is None:
        return []
    if not isinstance(features, Mapping):
        raise InputError(
            "features must be a dict of name to function, such as "
            f"{{'kings': lambda view: len(view.hand.of_rank(13))}}, not {shown(features)}."
        )
    checked = []
    for name, function in features.items():
        if not isinstance(name, str) or not name:
            raise InputError(f"The name of a feature must be text, not {shown(name)}.")
        if name in taken:
            raise InputError(f"There is a standard column {name!r}. Give your feature another name.")
        counts = [count for count in (1, 2) if _accepts(function, count)]
        if not counts:
            raise InputError(
                f"The feature {name!r} must be a function of (view) or of (view, choice), "
                f"not {shown(function)}."
            )
        both = counts[-1 if of_choice else 0] == 2
        code = f"features[{name!r}]({'view, choice' if both else 'view'})"
        own = function if both else _OfView(function)
        checked.append(Feature(name, code, name, "is {}", "is not {}", LESS, own=own))
    return checked


def _accepts(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions do not say.
        return count == 1
    return True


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


class FeatureError(InputError):
    """A feature of the user's raised an error, or returned what no column can hold."""

    def __init__(self, message: str, feature: str = "") -> None:
        super().__init__(message)
        self.feature = feature


class Extractor:
    """Puts some features, from column `first` on, in the row that the replay with this `log` is writing."""

    def __init__(self, features: Sequence[Feature], decision: Decision, log: int, first: int) -> None:
        self.functions = tuple(feature.own or function_of(feature.code) for feature in features)
        self.decode = decision.decode
        self.log = log
        self.first = first

    def measure(self, view: View) -> None:
        choice = self.decode(view, K.recall_choice(view._at, self.log))
        for column, function in enumerate(self.functions, self.first):
            tag, word = tagged(function(view, choice))
            K.put_feature(self.log, column, tag, word)


class FeatureReplay:
    """Measures the decisions of one kind. `compile` is about the `own` features; the others always are."""

    def __init__(
        self,
        variant: Variant,
        decision: Decision,
        standard: Sequence[Feature],
        own: Sequence[Feature] = (),
        candidates: bool = False,
        compile: bool = True,
    ) -> None:
        self.features = [*standard, *own]
        self._block = Block.zeros(kernels.FEATURES + 2 * len(self.features))
        words, log = self._block.words, self._block.at
        words[kernels.KIND], words[kernels.CANDIDATES] = decision.phase, bool(candidates)
        self._extractors = Extractor(standard, decision, log, 0), Extractor(own, decision, log, len(standard))
        self._seats: list[NativeSeat] = []
        for number, extractor in enumerate(self._extractors):
            place = kernels.EXTRACTORS + 2 * number
            words[place] = at.INTERPRETED if extractor.functions else at.SKIPPED
            if not extractor.functions or (number and not compile):
                continue
            program = compile_methods(extractor, {"measure": encode_nothing}, variant)
            if isinstance(program, Fallback):
                warnings.warn(f"features: {program}", CompileWarning, stacklevel=users_level())
            elif not (seat := program.seat()).reset:  # A feature that keeps notes must keep them in Python.
                self._seats.append(seat)
                words[place], words[place + 1] = seat.methods["measure"], seat.self_at

    def through(self, record: Record, label: str | None = None, last_turn: int = 2**62) -> Iterator[Columns]:
        """BASE_COLUMNS and the features, in pieces. `label` keeps only that strategy's decisions."""
        words, replayer = self._block.words, Replayer(record, self._block, label)
        words[kernels.LAST_TURN] = last_turn
        words[kernels.N_GAMES], words[replay.GAME] = len(record.games), -1
        replayer.block.words[at.PHASE] = at.OVER
        # A piece has room for a decision a turn, and a few more in each game.
        room = max(int(record.games["turns"].sum()) + 2 * len(record.games), _PAUSE_ROWS)
        status = at.PAUSED
        while status != at.FINISHED:
            base = {name: empty(room, np.int64) for name in kernels.BASE_COLUMNS}
            values = [(empty(room, np.int8), empty(room, np.int64)) for _ in self.features]
            for word, column in enumerate([*base.values(), *sum(values, ())], kernels.COLUMNS):
                words[word] = address(column)
            kept: list[str] = []
            status = self._fill(View(replayer.block, record.rules), room, kept, replayer, base["move"])
            n = words[kernels.WRITTEN]
            yield {name: column[:n] for name, column in base.items()} | {
                feature.name: column_of(feature.name, tags[:n], numbers[:n], kept)
                for feature, (tags, numbers) in zip(self.features, values, strict=True)
            }

    def _fill(self, view: View, room: int, kept: list[str], replayer: Replayer, moves: np.ndarray) -> int:
        """Writes rows until there is no room, or no game is left."""
        words, write_decisions = self._block.words, without_gil("write_decisions", 2)

        def where() -> str:
            return f"{replayer.game}, move {moves[words[kernels.WRITTEN] - 1]} (a {view.phase})"

        words[kernels.WRITTEN], status = 0, at.PAUSED
        while status == at.WAITING or (status == at.PAUSED and words[kernels.WRITTEN] < room):
            words[kernels.PAUSE_AT] = min(words[kernels.WRITTEN] + _PAUSE_ROWS, room)
            status = write_decisions(view._at, self._block.at)
            for number, extractor in enumerate(self._extractors if status == at.WAITING else ()):
                if words[kernels.LEFT_TO_PYTHON] >> number & 1:
                    self._in_python(extractor, view, kept, where)
        replayer.check(status)
        return status

    def _in_python(self, extractor: Extractor, view: View, kept: list[str], where: Callable[[], str]) -> None:
        """As `extractor.measure`, but it names the feature at fault, and can keep any text."""
        choice = extractor.decode(view, K.recall_choice(view._at, extractor.log))
        for column, function in enumerate(extractor.functions, extractor.first):
            value = extractor
            try:
                value = function(view, choice)
                if isinstance(value, (str, CardSet, Meld, LayOff, GoRummy)):
                    kept.append(str(value))
                    K.put_feature(extractor.log, column, KEPT, len(kept) - 1)
                else:
                    K.put_feature(extractor.log, column, *tagged(value))
            except Exception as error:
                what = f"raised {type(error).__name__}" if value is extractor else f"returned {shown(value)}"
                name = self.features[column].name
                raise FeatureError(f"The feature {name!r} {what} in {where()}: {error}", name) from error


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
    message = f"The feature {name!r} returned both numbers and text. Return None for no value."
    return FeatureError(message, name)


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


def in_order(names: Iterable[str]) -> list[str]:
    """Cards as they lie in a new deck, and then other text by the alphabet."""
    return sorted(names, key=lambda name: (name not in _DECK_ORDER, _DECK_ORDER.get(name, name)))
