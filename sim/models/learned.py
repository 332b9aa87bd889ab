"""`Learned`: the strategy that `learn` trains. A model values each choice, and it makes the best."""

from __future__ import annotations

import io
import os
from pathlib import Path

import numpy as np

from sim.cards.cards import Card, CardSet
from sim.cards.plays import GoRummy, LayOff, Meld
from sim.errors import InputError, shown
from sim.models.features import (
    DISCARD,
    DRAW,
    FEATURES_VERSION,
    KNOCK,
    N_FEATURES,
    NO_CARDS,
    PLAY,
    PLAY_ON,
    STOP,
    Choice,
    features,
    situation_of,
)
from sim.models.model import Model
from sim.strategy.base import Strategy
from sim.strategy.view import View

#: Its turns before it draws and plays as greedy does, so that games end.
PATIENCE = 30
#: How many discards the model is asked about. More would be slower and, when measured, no stronger.
_DISCARDS, _DISCARDS_AFTER_TAKING = 4, 2
_POINTS_PER_OUT = 5

SUFFIX = ".npz"

Layers = list[tuple[np.ndarray, np.ndarray]]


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

    def best(self, view: View, choices: list[Choice]) -> int:
        """The place of the choice with the highest value."""
        if len(choices) == 1:
            return 0
        values = values_of(view, self.model_for(view), choices)
        return values.index(max(values))

    def take_discard(self, view: View) -> bool:
        top, hand = view.top_discard, view.hand
        if top is None:
            return False
        loose, with_top = view.unmatched(), view.unmatched(hand | top)
        if view.fits(top) and len(with_top) <= len(loose):
            return True
        if is_late(view):
            return False
        # A card with no partner is worth taking only in place of a higher one.
        has_partner, taken = bool(view.partners(top) & loose), CardSet(top)
        choices = [Choice(DRAW, hand)]
        for card in _shortlist(view, with_top, with_top - top, _DISCARDS_AFTER_TAKING):
            if has_partner or view.points(card) > view.points(top) + 2:
                choices.append(Choice(DISCARD, (hand | top) - card, CardSet(card), taken=taken))
        return self.best(view, choices) > 0

    def play(self, view: View) -> Meld | LayOff | GoRummy | None:
        if view.can_go_rummy:
            return GoRummy()
        play, hand, loose = view.best_play, view.hand, view.unmatched()
        if play is None or isinstance(play, GoRummy) or len(loose) <= 1 or is_late(view):
            return play
        spare = _shortlist(view, loose, loose, 1)
        opened = _opened(view, play)
        choices = [
            Choice(STOP, hand - spare, spare),
            Choice(PLAY, hand - spare - play.cards, spare, play.cards, opened),
        ]
        return play if self.best(view, choices) else None

    def discard(self, view: View) -> Card:
        hand, loose = view.hand, view.unmatched()
        if view.knock_limit >= 0 and len(loose) <= 1:  # Gin is in reach.
            return view.best_discard
        naturals = view.discardable - hand.of_rank(0)
        cards = list(_shortlist(view, loose, naturals & loose or naturals or view.discardable, _DISCARDS))
        return cards[self.best(view, [Choice(DISCARD, hand - card, CardSet(card)) for card in cards])]

    def knock(self, view: View) -> bool:
        if not view.unmatched() or is_late(view):
            return True
        return self.best(view, [Choice(PLAY_ON, view.hand), Choice(KNOCK, view.hand)]) > 0


def values_of(view: View, model: Model, choices: list[Choice]) -> list[float]:
    situation = situation_of(view)
    return [model(*features(view, situation, choice)) for choice in choices]


def is_late(view: View) -> bool:
    return view.turn > PATIENCE * view.n_players


def _shortlist(view: View, loose: CardSet, cards: CardSet, size: int) -> CardSet:
    """The likeliest discards among the cards: high ones that cost the loose cards few outs."""
    if len(cards) <= size:
        return cards
    unseen, listed = view.unseen, NO_CARDS
    for _ in range(size):
        listed |= max(
            cards - listed,
            key=lambda card: _POINTS_PER_OUT * len(view.outs(loose - card) & unseen) + view.points(card),
        )
    return listed


def _opened(view: View, play: Meld | LayOff) -> CardSet:
    """The cards that the meld made or grown by this play will accept."""
    cards = play.cards
    if isinstance(play, LayOff):
        meld = play.meld
        cards |= (meld if isinstance(meld, Meld) else view.table[meld]).cards
    return view.outs(cards) - view.lay_offs(view.outs(cards))


def file_content(layers: Layers) -> bytes:
    """A player's file: an `.npz` of `version`, `W0`, `b0`, `W1` and so on. Loading it runs no code."""
    arrays = {
        f"{kind}{n}": array for n, layer in enumerate(layers) for kind, array in zip("Wb", layer, strict=True)
    }
    np.savez(content := io.BytesIO(), version=FEATURES_VERSION, **arrays)  # type: ignore[arg-type]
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
    if (version, model.n_features, model.n_outputs) != (FEATURES_VERSION, N_FEATURES, 1):
        raise InputError(
            f"{path} was trained on the features of another release of rummy-sim. Train it again."
        )
    return model
