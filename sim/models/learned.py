"""`Learned`: the strategy that `learn` trains. A model values each choice, and it makes the best."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sim.cards.cards import Card, CardSet
from sim.cards.plays import GoRummy, LayOff, Meld
from sim.errors import InputError, shown
from sim.games import GAMES
from sim.models.features import (
    DISCARD,
    DRAW,
    KNOCK,
    N_COUNTS,
    N_FEATURES,
    NO_CARDS,
    PLAY,
    PLAY_ON,
    STOP,
    Choice,
    counts,
    draws_for,
    features,
    read,
    situation_of,
)
from sim.models.model import Model
from sim.rules.spec import GameSpec
from sim.strategy.base import Strategy, in_one_game
from sim.strategy.view import View

#: Its turns before it draws and plays as greedy does, so that games end.
PATIENCE = 30
#: How many loose cards the model is asked about as discards.
_DISCARDS, _DISCARDS_AFTER_TAKING = 4, 2
_POINTS_PER_OUT = 5
#: If stopping leads `best_play` by this much, in standard deviations of a game's result, no play is better.
_CLEAR_LEAD = 0.06

SUFFIX = ".npz"
#: By the format of a saved player, the length of its row. Weights fit one list of features and of choices.
_FORMATS = {1: N_COUNTS, 2: N_FEATURES}
#: A game with a tutor has a row of its own, and is known by its length.
_TUTORED = {game.tutor.n_features: game for game in GAMES.values() if game.tutor}

#: What the model sees of a choice, in parts.
Row = tuple[tuple[int, ...], ...]


class Learned(Strategy):
    """A player trained by `learn`. Give it the path of a saved one.

    It keeps no notes, so it can take over a game at any point.
    """

    def __init__(self, weights: str | os.PathLike[str] | Model) -> None:
        if isinstance(weights, Model):
            self._model, self.name = weights, "learned"
        else:
            self._model, self.name = _read_model(weights), Path(weights).stem

    def __label__(self) -> str:
        return self.name

    def model_for(self, view: View) -> Model:
        """The model that values choices in this game."""
        return self._model

    def is_format_1(self, view: View) -> bool:
        """Whether the model was trained without the history, and on fewer choices."""
        return self.model_for(view).n_features == N_COUNTS

    def _check_game(self, game: GameSpec) -> None:
        own = _TUTORED.get(self._model.n_features)
        if own is not (game if game.tutor else None):
            trained = own.title if own else " or ".join(one.title for one in GAMES.values() if not one.tutor)
            raise InputError(
                f"{self.name!r} was trained for {trained}, and cannot play {game.title}. Train one that can."
            )

    def pick(self, view: View, rows: list[Row]) -> int:
        """The place of the row with the highest value."""
        if len(rows) == 1:
            return 0
        values = [self.model_for(view)(*row) for row in rows]
        return values.index(max(values))

    def best(self, view: View, choices: list[Choice]) -> int:
        """The place of the choice with the highest value."""
        if len(choices) == 1:
            return 0
        weigh = counted_values if self.is_format_1(view) else values_of
        values = weigh(view, self.model_for(view), choices)
        return values.index(max(values))

    def take_discard(self, view: View) -> bool:
        top, hand = view.top_discard, view.hand
        if top is None:
            return False
        loose, with_top = view.unmatched(), view.unmatched(hand + top)
        fits = view.fits(top) and len(with_top) <= len(loose)
        # A card that only lengthens a meld in the hand may be worth less than a draw from the stock.
        may_wait = len(with_top) == len(loose) > 1 and not (
            view.has_played[view.seat] or self.is_format_1(view)
        )
        if is_late(view) or (fits and not may_wait):
            return fits
        # A card with no partner is worth taking only in place of a higher one.
        has_partner, taken = bool(view.partners(top) & loose), CardSet(top)
        choices = [Choice(DRAW, hand)]
        for card in _shortlist(view, with_top, with_top - top, _DISCARDS_AFTER_TAKING):
            if fits or has_partner or view.points(card) > view.points(top) + 2:
                choices.append(Choice(DISCARD, hand + top - card, CardSet(card), taken=taken))
        return self.best(view, choices) > 0

    def play(self, view: View) -> Meld | LayOff | GoRummy | None:
        if view.can_go_rummy:
            return GoRummy()
        play, hand, loose = view.best_play, view.hand, view.unmatched()
        if play is None or isinstance(play, GoRummy) or is_late(view):
            return play
        is_narrow = self.is_format_1(view)
        # With one loose card it goes out, unless a second meld must wait for the next turn.
        if len(loose) <= 1 and (
            is_narrow or view.rules.multiple_melds or not view.meldable(hand - play.cards)
        ):
            return play
        plays = [play] if is_narrow else _distinct_plays(view, play)
        likeliest = _shortlist(view, loose, loose, 1)
        choices = [Choice(STOP, hand - likeliest, likeliest)]
        for each in plays:
            spare = likeliest
            if spare & each.cards and not is_narrow:
                spare = _shortlist(view, loose - each.cards, view.unmatched(hand - each.cards), 1)
            choices.append(Choice(PLAY, hand - spare - each.cards, spare, each.cards, _opened(view, each)))
        place = self.best(view, choices)
        return plays[place - 1] if place else None

    def discard(self, view: View) -> Card:
        hand, loose = view.hand, view.unmatched()
        if view.knock_limit >= 0 and len(loose) <= 1:  # Gin is in reach.
            return view.best_discard
        naturals = view.discardable - hand.of_rank(0)
        listed = _shortlist(view, loose, naturals & loose or naturals or view.discardable, _DISCARDS)
        if len(loose) < _DISCARDS and not self.is_format_1(view):
            # A meld may spare a card, so that a pair is kept.
            most = len(loose) - (not view.near_melds(loose))
            listed |= CardSet(card for card in naturals - loose if len(view.unmatched(hand - card)) <= most)
        cards = list(listed)
        return cards[self.best(view, [Choice(DISCARD, hand - card, CardSet(card)) for card in cards])]

    def knock(self, view: View) -> bool:
        if not view.unmatched() or is_late(view):
            return True
        return self.best(view, [Choice(PLAY_ON, view.hand), Choice(KNOCK, view.hand)]) > 0


for _number, _game in enumerate(GAMES.values()):
    for _name, _own in _game.tutor.methods.items() if _game.tutor else ():
        setattr(Learned, _name, in_one_game(_number, _own, getattr(Learned, _name)))


def values_of(view: View, model: Model, choices: list[Choice]) -> list[float]:
    """The value of each choice, or of just the first two if they show that it is no time to play."""
    reading, values = read(view), []
    for choice in choices:
        values.append(model(*features(view, reading, choice)))
        if len(values) == 2 and choice.kind == PLAY and values[0] > values[1] + _CLEAR_LEAD:
            break
    return values


def counted_values(view: View, model: Model, choices: list[Choice]) -> list[float]:
    """The values for a player in format 1, whose only play is one that breaks no meld."""
    situation, values = situation_of(view), []
    for choice in choices:
        cards = choice.kept | choice.played
        loose = view.unmatched(cards) - choice.played
        values.append(
            model(*counts(view, situation, choice, loose, draws_for(view, cards, choice.opened, loose)))
        )
    return values


def is_late(view: View) -> bool:
    return view.turn > PATIENCE * view.n_players


def _shortlist(view: View, loose: CardSet, cards: CardSet, size: int) -> CardSet:
    """The likeliest discards among the cards: high ones that cost the loose cards few outs."""
    cards = cards.distinct
    if len(cards) <= size:
        return cards
    unseen, listed = view.unseen, NO_CARDS
    for _ in range(size):
        listed |= max(
            cards - listed,
            key=lambda card: _POINTS_PER_OUT * len(view.outs(loose - card) & unseen) + view.points(card),
        )
    return listed


def _distinct_plays(view: View, best: Meld | LayOff) -> list[Meld | LayOff]:
    """Every legal meld and lay-off. A joker has many like uses, so it is played only as `best` plays it."""
    plays = [best]
    for play in view.plays:
        if not isinstance(play, GoRummy) and not play.cards.of_rank(0) and play != best:
            plays.append(play)
    return plays


def _opened(view: View, play: Meld | LayOff) -> CardSet:
    """The cards that the meld made or grown by this play will accept."""
    cards = play.cards
    if isinstance(play, LayOff):
        meld = play.meld
        cards |= (meld if isinstance(meld, Meld) else view.table[meld]).cards
    return view.outs(cards) - view.lay_offs(view.outs(cards))


def file_content(layers: Sequence[tuple[np.ndarray, np.ndarray]]) -> bytes:
    """A player's file: an `.npz` of `version`, `W0`, `b0`, `W1` and so on. Loading it runs no code."""
    arrays = {
        f"{kind}{n}": array for n, layer in enumerate(layers) for kind, array in zip("Wb", layer, strict=True)
    }
    np.savez(content := io.BytesIO(), version=max(_FORMATS), **arrays)  # type: ignore[arg-type]
    return content.getvalue()


def _read_model(path: str | os.PathLike[str]) -> Model:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"weights must be the path of a player that sim.learn saved, not {shown(path)}.")
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as saved:
            version = int(saved["version"])
            model = Model.from_layers([(saved[f"W{n}"], saved[f"b{n}"]) for n in range(len(saved) // 2)])
    except OSError as error:
        raise InputError(f"Cannot read the learned player {path}: {error.strerror or error}.") from None
    except Exception as error:  # A damaged archive fails in many ways, in zipfile, zlib and NumPy.
        raise InputError(f"{path} is damaged, or is not a player that sim.learn saved: {error}") from None
    if (
        model.n_features not in (_FORMATS.get(version), *_TUTORED)
        or version not in _FORMATS
        or model.n_outputs != 1
    ):
        raise InputError(
            f"{path} was trained on the features of another release of rummy-sim. Train it again."
        )
    return model
