"""How a game of Gin ends. After a knock, the engine lays both hands down as well as they can be."""

from sim.engine import layout as at
from sim.engine.bits import down, in_runs, lowest_card, lowest_row, points, same_rank
from sim.engine.loop import end_with, lay_off_from_hand, meld_from_hand
from sim.engine.melds import accepted_by, run_span, usual_meldable
from sim.engine.move_generation import look_from, seat_after
from sim.engine.solver import points_left, solve
from sim.native.kernel import Words, kernel, routine
from sim.native.primitives import choose, count

GIN_BONUS, UNDERCUT_BONUS = at.RULE_WORDS["gin_bonus"], at.RULE_WORDS["undercut_bonus"]
GIN, KNOCK, UNDERCUT, WALL, TURN_LIMIT = range(5)

# The knocker's melds as the search has them, and the best found.
TRIAL_MELDS = at.own_hidden_words(at.MAX_MELDS // 4)
SHOWN_MELDS = at.own_hidden_words(at.MAX_MELDS // 4)
N_SHOWN = at.own_hidden_words(1)
SHOWN_COST = at.own_hidden_words(1)


@kernel
def add_to_trial(game: Words, meld: int, todo: int, spare: int, exposed: int, size: int) -> None:
    game[TRIAL_MELDS + size] = meld
    arrange(game, todo ^ meld, spare, exposed | accepted_by(game, meld, 0), size + 1)


@routine
def arrange(game: Words, todo: int, spare: int, exposed: int, size: int) -> None:
    """Tries each way of melding `todo` that leaves at most `spare` points, and keeps the best in SHOWN_MELDS.

    `size` melds have been made so far, and they accept the cards `exposed`. The best way exposes the fewest
    cards that the defender may hold, and then has the fewest melds.
    """
    cost = count(exposed & ~game[at.HAND] & ~game[at.PILE_CARDS]) * at.MAX_MELDS + size
    if cost >= game[SHOWN_COST] or points_left(game, todo, 0) > spare:
        return
    candidates = usual_meldable(game, todo)
    if not candidates:
        game[SHOWN_COST], game[N_SHOWN] = cost, size
        for meld in range(size):
            game[SHOWN_MELDS + meld] = game[TRIAL_MELDS + meld]
        return
    card = start = lowest_card(candidates)
    for _ in range(13):
        for length in range(3, 14):
            run = run_span(game, start, length)
            if not run or run & ~todo:
                break
            if run & card:
                add_to_trial(game, run, todo, spare, exposed, size)
        start = down(start)
        if not start & todo:
            break
    group = todo & same_rank(card)
    if count(group) >= 3:
        add_to_trial(game, group, todo, spare, exposed, size)
    others = choose(count(group) == 4, group ^ card, 0)
    while others:
        add_to_trial(game, group ^ lowest_card(others), todo, spare, exposed, size)
        others &= others - 1
    arrange(game, todo ^ card, spare - points(game, card), exposed, size)


@routine
def show_meld(game: Words, cards: int) -> None:
    meld_from_hand(game, cards, 0)


@kernel
def show_knocker(game: Words) -> None:
    hand = game[at.HAND]
    game[SHOWN_COST] = 64 * at.MAX_MELDS
    arrange(game, hand, points_left(game, hand, 0), 0, 0)
    for meld in range(game[N_SHOWN]):
        show_meld(game, game[SHOWN_MELDS + meld])


@kernel
def show_defender(game: Words, is_gin: int) -> None:
    """Carries out the solver's plan: the new melds, then each lay-off once its meld accepts it."""
    hand, shown = game[at.HAND], game[at.N_MELDS]
    usable = game[at.N_MELDS] = choose(is_gin, 0, shown)  # On gin the solver sees no melds to lay off on.
    left = solve(game, hand, 0, at.MAX_MELDS, 0, 0)
    game[at.N_MELDS] = shown
    if left == hand:
        return
    for meld in range(usable, game[at.PLAN_SIZE]):
        show_meld(game, game[at.PLAN_CARDS + meld])
    for meld in range(choose(game[at.EXOTIC], 0, usable)):
        # A chain of three lay-offs is shown as the run that it is. OpenSpiel takes only chains of two.
        chains = in_runs(game[at.PLAN_CARDS + meld] & hand)
        while chains:
            show_meld(game, lowest_row(chains))
            chains ^= lowest_row(chains)
    for meld in range(usable):
        while game[at.PLAN_CARDS + meld] & game[at.MELD_OPEN + meld] & game[at.HAND]:
            card = lowest_card(game[at.PLAN_CARDS + meld] & game[at.MELD_OPEN + meld] & game[at.HAND])
            lay_off_from_hand(game, meld, card, 0)


@kernel
def settle(game: Words, outcome: int, winner: int, score: int) -> None:
    for seat in range(game[at.N_PLAYERS]):
        game[at.HAND_POINTS + seat] = points(game, game[at.HANDS + seat])
        game[at.NET_POINTS + seat] = choose(seat == winner, score, -score)
    end_with(game, outcome, winner)


@routine
def end_void(game: Words, outcome: int) -> None:
    settle(game, outcome, -1, 0)


@routine
def show_down(game: Words) -> None:
    knocker = game[at.SEAT]
    defender = seat_after(game, knocker)
    show_knocker(game)
    deadwood = points(game, game[at.HAND])
    look_from(game, defender)
    show_defender(game, deadwood == 0)
    lead = points(game, game[at.HAND]) - deadwood
    look_from(game, knocker)
    if deadwood == 0:
        settle(game, GIN, knocker, lead + game[GIN_BONUS])
    elif lead > 0:
        settle(game, KNOCK, knocker, lead)
    else:
        settle(game, UNDERCUT, defender, game[UNDERCUT_BONUS] - lead)
