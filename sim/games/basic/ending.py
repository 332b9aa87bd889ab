"""How a game of Basic Rummy ends, and what it scores."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.legal import may_go_rummy
from sim.engine.melds import meldable
from sim.engine.points import points
from sim.games.basic.spec import BASIC
from sim.native.kernel import Words, choose, count, kernel, rarely, routine

OUT, RUMMY, BLOCKED, TURN_LIMIT = map(BASIC.outcomes.index, ("out", "rummy", "blocked", "turn_limit"))

#: More cards than this hold three of one rank, and so a meld.
_MOST_WITHOUT_MELD = 26


@routine
def end_game(game: Words, outcome: int) -> None:
    """Scores the game. A winner is paid the difference between each other hand and their own."""
    n_players = game[at.N_PLAYERS]
    for seat in range(n_players):
        game[at.HAND_POINTS + seat] = points(game, game[at.HANDS + seat])
    winner = game[at.SEAT] if outcome <= RUMMY else stalemate_winner(game)
    factor = choose(outcome == RUMMY, game[at.RUMMY_MULTIPLIER], winner >= 0)
    own = game[at.HAND_POINTS + choose(winner < 0, 0, winner)]
    total = 0
    for seat in range(n_players):
        paid = factor * (game[at.HAND_POINTS + seat] - own)
        game[at.NET_POINTS + seat] = -paid
        total += paid
    if winner >= 0:
        game[at.NET_POINTS + winner] = total
    game[at.WINNER] = winner
    game[at.OUTCOME] = outcome
    game[at.PHASE] = at.OVER


@kernel
def stalemate_winner(game: Words) -> int:
    if game[at.STALEMATE] == at.VOID:
        return -1
    winner, least = 0, game[at.HAND_POINTS]
    for seat in range(1, game[at.N_PLAYERS]):
        held = game[at.HAND_POINTS + seat]
        if held <= least:
            winner, least = choose(held == least, -1, seat), held
    return winner


@kernel
def go_out(game: Words) -> None:
    end_game(game, choose(may_go_rummy(game), RUMMY, OUT))


@routine
def no_meld_to_come(game: Words, off_table: int) -> bool:
    """Whether no hand is large enough to meld after a draw, or no meld is left to be had."""
    largest = 0
    for seat in range(game[at.N_PLAYERS]):
        largest = choose(game[at.HAND_SIZES + seat] > largest, game[at.HAND_SIZES + seat], largest)
    return largest <= 1 + game[at.DISCARD_TO_GO_OUT] or not meldable(game, off_table)


@kernel
def is_blocked(game: Words) -> bool:
    off_table = game[at.DECK] & ~game[at.TABLE_CARDS]
    # One test that nearly always fails is quicker than several that often pass.
    suspect = (count(game[at.HAND]) <= 2) | (count(off_table) <= _MOST_WITHOUT_MELD)
    if rarely(choose(game[at.TABLE_OPEN], 0, suspect)):
        return no_meld_to_come(game, off_table)
    return False
