"""Replays a recorded game of Gin in OpenSpiel, a referee that somebody else wrote.

Its rules differ from ours in these ways, which are all that is allowed for here. It scores a tie 0. It offers
one more knock at the wall. It ends a game at the fiftieth draw from the pile. It takes a run of over five
cards as several melds, and the defender's lay-offs before the defender's melds.

It also has a fault. To judge a knock it melds all eleven cards and then drops the highest loose one, which
now and then is not the best way. Such a game is followed only as far as the knock.
"""

import pyspiel
from pyspiel import gin_rummy

from tests.referee.game import require

_UTILS = gin_rummy.GinRummyUtils(13, 4, 10)


def load(rules):
    oklahoma = rules.knock_limit == "upcard"
    options = {
        "oklahoma": oklahoma,
        "knock_card": 10 if oklahoma else rules.knock_limit,
        "gin_bonus": rules.gin_bonus,
        "undercut_bonus": rules.undercut_bonus,
    }
    return pyspiel.load_game("gin_rummy", options)


def _melds(text):
    cards = list(map(_UTILS.card_int, text.split()))
    while cards:
        size = 3 if len(cards) > 5 else len(cards)
        yield gin_rummy.MELD_ACTION_BASE + _UTILS.meld_to_int(sorted(cards[:size]))
        cards = cards[size:]


def _actions(moves):
    """OpenSpiel's actions for our rows, each with the seat that must be to move, or None for chance."""

    def cards(action, seat):
        return [move["cards"] for move in moves if (move["action"], move["seat"]) == (action, seat)]

    for card in cards("deal", 0) + cards("deal", 1) + cards("upcard", 1):
        yield None, _UTILS.card_int(card)
    for move in moves:
        seat, action = move["seat"], move["action"]
        if action == "pass":
            yield seat, gin_rummy.PASS_ACTION
        elif action == "draw_discard":
            yield seat, gin_rummy.DRAW_UPCARD_ACTION
        elif action == "draw_stock":
            yield seat, gin_rummy.DRAW_STOCK_ACTION
            yield None, _UTILS.card_int(move["cards"])
        elif action == "discard":
            yield seat, _UTILS.card_int(move["cards"])
        elif action == "knock":
            own = [meld for text in cards("meld", seat) for meld in _melds(text)]
            steps = [gin_rummy.KNOCK_ACTION, _UTILS.card_int(move["cards"]), *own, gin_rummy.PASS_ACTION]
            yield from ((seat, step) for step in steps)
            is_gin = len(" ".join(cards("meld", seat)).split()) == 10
            steps = (
                [] if is_gin else [*map(_UTILS.card_int, cards("lay_off", 1 - seat)), gin_rummy.PASS_ACTION]
            )
            steps += [meld for text in cards("meld", 1 - seat) for meld in _melds(text)]
            yield from ((1 - seat, step) for step in [*steps, gin_rummy.PASS_ACTION])


def check_game(game, players, moves):
    """Raise `Foul` unless OpenSpiel's `game` accepts every move and gives the same score.

    Returns False if OpenSpiel misjudged the knock, so that the game could not be scored.
    """
    state = game.new_initial_state()
    for seat, action in _actions(moves):
        require(not state.is_terminal(), "OpenSpiel's game is over")
        require(state.is_chance_node() if seat is None else state.current_player() == seat, "another's turn")
        if action == gin_rummy.KNOCK_ACTION and _misjudges(state, moves):
            return False
        require(
            action in state.legal_actions(), f"{state.action_to_string(0, action)} is illegal in\n{state}"
        )
        state.apply_action(action)
    if state.current_phase() == gin_rummy.Phase.WALL:
        state.apply_action(gin_rummy.PASS_ACTION)
    require(state.is_terminal(), "OpenSpiel's game is not over")
    is_tie = players[0]["hand_points"] == players[1]["hand_points"] > 0
    expected = [0 if is_tie else row["net_points"] for row in players]
    require(state.returns() == expected, f"OpenSpiel scores {state.returns()}, not {expected}")
    return True


def _misjudges(state, moves):
    """Whether it forbids the knock, though by its own count the ten cards that are kept allow one."""
    (discard,) = (_UTILS.card_int(move["cards"]) for move in moves if move["action"] == "knock")
    kept = [card for card in state.hands()[state.current_player()] if card != discard]
    is_allowed = gin_rummy.KNOCK_ACTION in state.legal_actions()
    return not is_allowed and _UTILS.min_deadwood(kept) <= state.knock_card()
