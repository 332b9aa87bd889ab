"""Steps many games at once, in each of which an outside agent has the first binding."""

from __future__ import annotations

from sim.engine import layout as at
from sim.engine.batch import begin_game
from sim.engine.env_coding import N_ACTIONS, OBSERVATION_SIZE, observe, reply_for, write_mask
from sim.engine.loop import play_on, step
from sim.engine.native.kernel import Words, exported_routine, int64s
from sim.engine.sight import look_from

#: In place of an action: go on to the next game, or only let the opponents play.
NEXT_GAME, NO_ACTION = -1, -2
#: What became of a game in a step. Anything else is a status of the engine, for Python to handle.
AGENT_IS_DUE, ENDED = -100, -101


@exported_routine
def advance(game: Words, action: int, stride: int) -> int:
    """Takes the action and plays on until the agent is due. The next game is `stride` after this one."""
    game[at.FUEL] = 1 << 60
    if action == NEXT_GAME:
        game[at.UNIT] += stride
        if begin_game(game) < 0:
            return at.BAILED_OUT
        if game[at.PAUSE_EACH_GAME]:
            return at.NEW_GAME
    elif action != NO_ACTION:
        step(game, reply_for(game, action))
    status = play_on(game)
    if status == at.FINISHED:
        return ENDED
    is_waiting = at.WAITING <= status < at.FINISHED
    return AGENT_IS_DUE if is_waiting and game[at.STRATEGY_AT + game[at.SEAT]] == 0 else status


@exported_routine
def show_agent(game: Words, number: int, observations: int, masks: int) -> int:
    """Fills row `number` of the two arrays. Returns the agent's net points, or 0 until the game is over."""
    reward = 0
    if game[at.PHASE] == at.OVER:
        for seat in range(game[at.N_PLAYERS]):
            if game[at.STRATEGY_AT + seat] == 0:
                look_from(game, seat)
                reward = game[at.NET_POINTS + seat]
    observe(game, game[at.PHASE], observations + 4 * OBSERVATION_SIZE * number)
    write_mask(game, game[at.PHASE], masks + N_ACTIONS * number)
    return reward


@exported_routine
def advance_all(n_games: int, rows: Words, observations: int, masks: int) -> None:
    """`rows` is four rows of `n_games` numbers: the games' addresses, actions, statuses and rewards."""
    for number in range(n_games):
        game = int64s(rows[number])
        rows[2 * n_games + number] = advance(game, rows[n_games + number], n_games)
        rows[3 * n_games + number] = show_agent(game, number, observations, masks)
