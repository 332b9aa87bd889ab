"""What our speed is set against. Each gives a measure of turns a second, or None if it is not at hand."""

import importlib.util
import time

_SECONDS = 0.5
# In OpenSpiel's gin rummy, the actions that draw the upcard and from the stock.
_SPIEL_DRAWS = (52, 53)


def _rate(play_game):
    """`play_game` gives its seconds and its turns."""
    seconds = turns = 0
    while seconds < _SECONDS:
        spent, played = play_game()
        seconds += spent
        turns += played
    return turns / seconds


def spiel(simple=False, clock=time.perf_counter):
    """Random or simple bots in OpenSpiel's C++ loop. A draw is a turn, and counting them is off the clock."""
    if not importlib.util.find_spec("pyspiel"):
        return None
    import pyspiel

    game = pyspiel.load_game("gin_rummy")
    bots = [pyspiel.make_uniform_random_bot(player, player) for player in range(2)]
    if simple:
        bots = [pyspiel.make_simple_gin_rummy_bot(game.get_parameters(), player) for player in range(2)]
    seeds = iter(range(10**9))

    def play_game():
        began = clock()
        state = game.new_initial_state()
        pyspiel.evaluate_bots(state, bots, next(seeds))
        seconds = clock() - began
        return seconds, sum(step.player >= 0 and step.action in _SPIEL_DRAWS for step in state.full_history())

    return lambda: _rate(play_game)


def rlcard(simple=False, clock=time.perf_counter):
    """Random or novice agents in RLCard's gin rummy. A draw is a turn."""
    if not importlib.util.find_spec("rlcard"):
        return None
    import random

    import rlcard
    from rlcard.games.gin_rummy.utils.action_event import draw_card_action_id, pick_up_discard_action_id
    from rlcard.models.gin_rummy_rule_models import GinRummyNoviceRuleAgent

    table = rlcard.make("gin-rummy", config={"seed": 1})
    chance = random.Random(1)

    def play_game():
        began, turns = clock(), 0
        state, _ = table.reset()
        while not table.is_over():
            action = (
                GinRummyNoviceRuleAgent.step(state) if simple else chance.choice(list(state["legal_actions"]))
            )
            turns += action in (draw_card_action_id, pick_up_discard_action_id)
            state, _ = table.step(action)
        return clock() - began, turns

    return lambda: _rate(play_game)
