"""Steps many games at once, in each of which an outside agent has the first binding."""

from sim.engine import layout as at
from sim.engine.batch import begin_game
from sim.engine.encoding import observe, reply_for, write_mask
from sim.engine.loop import play_on, step
from sim.engine.move_generation import look_from
from sim.native.kernel import Words, exported_kernel, exported_routine
from sim.native.primitives import choose, int8s, int16s, int32s, int64s

#: In place of an action: go on to the next game, or only let the opponents play.
NEXT_GAME, NO_ACTION = -1, -2
#: What became of a game in a step. Anything else is a status of the engine, for Python to handle.
AGENT_IS_DUE, ENDED = -100, -101
#: The rows of `rows`, which have a number for each game. The last lists the games that need Python.
ADDRESSES, ACTIONS, STATUSES, REWARDS, LENGTHS, UNSETTLED = ROWS = range(6)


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
    observe(game, game[at.PHASE], observations + 4 * game[at.OBSERVATION_SIZE] * number)
    mask = masks + game[at.N_ACTIONS] * number
    write_mask(game, game[at.PHASE], mask)
    int8s(mask)[0] |= game[at.PHASE] == at.OVER  # It is ignored, but a sampler needs one.
    return reward


@exported_routine
def advance_all(n_games: int, rows: Words, history: int, observations: int, masks: int) -> int:
    """Takes each game's action, or begins the next if it had ended. Returns how many games need Python.

    `history` gets the actions, in a row of `n_games` 16-bit numbers for each step of a game.
    """
    unsettled = 0
    for number in range(n_games):
        game, length = int64s(rows[ADDRESSES * n_games + number]), rows[LENGTHS * n_games + number]
        begins = rows[STATUSES * n_games + number] == ENDED
        action = choose(begins, NEXT_GAME, rows[ACTIONS * n_games + number])
        int16s(history)[length * n_games + number] = action
        status = advance(game, action, n_games)
        is_settled = (status == AGENT_IS_DUE) | (status == ENDED) & (not begins)
        rows[LENGTHS * n_games + number] = choose(begins, 0, length + 1)
        rows[STATUSES * n_games + number] = status
        rows[UNSETTLED * n_games + unsettled] = number
        rows[REWARDS * n_games + number] = show_agent(game, number, observations, masks)
        unsettled += not is_settled
    return unsettled


#: A tape of 32-bit numbers, on which learning keeps its positions, begins with its next place and its length.
TAPE_NEXT, TAPE_LENGTH, TAPE_HEAD = range(3)


@exported_kernel
def write_to_tape(tape: int, number: int) -> None:
    """A full tape takes no more."""
    numbers = int32s(tape)
    place = numbers[TAPE_NEXT]
    if place < numbers[TAPE_LENGTH]:
        numbers[place] = number
        numbers[TAPE_NEXT] = place + 1


@exported_kernel
def write_place_to_tape(game: Words, tape: int) -> None:
    """Writes who is choosing: the unit, the game in its match, and the seat."""
    write_to_tape(tape, game[at.UNIT])
    write_to_tape(tape, game[at.GAME_IN_MATCH])
    write_to_tape(tape, game[at.SEAT])
