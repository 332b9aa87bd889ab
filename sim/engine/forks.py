"""What an analysis needs to play a real game again with one thing changed. No View offers these."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.rng import seed_seats, stream_for
from sim.native.kernel import Words, exported_kernel, exported_routine


@exported_kernel
def game_number(game: Words) -> int:
    """Its number in a run of single games."""
    return game[at.UNIT]


@exported_routine
def change_luck(game: Words) -> None:
    """Keeps the hands and the upcard, and changes all the chance that is still to come."""
    game[at.CARD_STREAM] = stream_for(game[at.CARD_STREAM], 1)
    game[at.SHUFFLE_STREAM] = stream_for(game[at.SHUFFLE_STREAM], 1)
    seed_seats(game, stream_for(game[at.SEAT_STREAMS], 1))
