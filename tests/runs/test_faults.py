"""An illegal choice, a wrong type or an exception stops the run, and the error states the rule."""

import pytest

from sim import Card, GoRummy, LayOff, Meld, Rules, Strategy, StrategyError
from sim.runs.plan import MatchRules
from tests.runs.support import play

# Compiled code hands a game back to the interpreter to explain a fault, so both routes must agree.
pytestmark = pytest.mark.filterwarnings("ignore::sim.CompileWarning")
both_ways = pytest.mark.parametrize("compile", [False, True], ids=["interpreted", "compiled"])


class DiscardsUnheld(Strategy):
    def discard(self, view):
        return view.highest(view.unseen)


class DiscardsTaken(Strategy):
    def take_discard(self, view):
        return True

    def discard(self, view):
        return view.taken if view.taken in view.hand else view.highest()


class MeldsUnheld(Strategy):
    def play(self, view):
        return view.melds(view.unseen)[0]


class MeldsTheHand(Strategy):
    def play(self, view):
        return Meld(view.hand)


class MeldsTwoCards(Strategy):
    def play(self, view):
        meld = view.melds()[0]
        return Meld(meld.cards - view.highest(meld.cards))


class MeldsHighAce(Strategy):
    def play(self, view):
        return Meld("Qs Ks As") if view.hand >= "Qs Ks As" else None


class MeldsOneNatural(Strategy):
    def play(self, view):
        return Meld(view.hand.of_rank(0) | view.lowest()) if len(view.hand.of_rank(0)) == 2 else None


class MisplacesJoker(Strategy):
    def play(self, view):
        return Meld("7h 8h X1=Jh") if view.hand >= "7h 8h X1" else None


class MeldsTwice(Strategy):
    def play(self, view):
        return view.melds()[0] if view.melds() else view.plays[0]


class LaysOffUnheld(Strategy):
    def play(self, view):
        wanted = view.lay_offs(view.unseen)
        return LayOff(view.highest(wanted), 0) if wanted and len(view.table) == 1 else view.best_play


class LaysOffAnything(Strategy):
    def play(self, view):
        return LayOff(view.highest(), 0) if view.table else view.best_play


class LaysOffOnNothing(Strategy):
    def play(self, view):
        return LayOff(view.highest(), len(view.table))


class LaysOffOnOwnHand(Strategy):
    def play(self, view):
        return LayOff(view.highest(), view.melds()[0]) if view.melds() else None


class LaysOffFirst(Strategy):
    def play(self, view):
        return LayOff(view.highest(view.lay_offs()), 0) if view.lay_offs() and len(view.table) == 1 else None


class MeldsOut(Strategy):
    def play(self, view):
        whole = [meld for meld in view.melds() if meld.cards == view.hand]
        return whole[0] if whole else None


class DeclaresTooSoon(Strategy):
    def play(self, view):
        return GoRummy()


class DeclaresTooLate(Strategy):
    def play(self, view):
        return GoRummy() if view.has_played[view.seat] else view.best_play


ILLEGAL = [
    (DiscardsUnheld, {}, "is not in the hand"),
    (DiscardsTaken, {}, "may not be discarded in the same turn"),
    (MeldsUnheld, {}, "is not in the hand"),
    (MeldsTheHand, {}, "is not a meld. A meld is a set"),
    (MeldsTwoCards, {}, "is not a meld"),
    (MeldsHighAce, {"hand_size": 24}, "Aces are low"),
    (MeldsOneNatural, {"jokers": 2}, "needs two natural cards"),
    (MisplacesJoker, {"jokers": 1, "hand_size": 24}, "is not a meld"),
    (MeldsTwice, {"hand_size": 20}, "Only one meld"),
    (LaysOffUnheld, {}, "is not in the hand"),
    (LaysOffAnything, {}, "does not fit that meld"),
    (LaysOffOnNothing, {}, "no such meld on the table"),
    (LaysOffOnOwnHand, {}, "no such meld on the table"),
    (LaysOffFirst, {"lay_off_needs_meld": True}, "only after a meld of their own"),
    (MeldsOut, {"discard_to_go_out": True, "hand_size": 3}, "may not empty the hand"),
    (DeclaresTooSoon, {}, "can empty the hand now"),
    (DeclaresTooLate, {}, "in an earlier turn"),
]


def failure(strategy, n=500, **options):
    with pytest.raises(StrategyError) as caught:
        play({"culprit": strategy, "other": Strategy}, n, seed=9, **options)
    return caught.value


@pytest.mark.parametrize(("strategy", "options", "rule"), ILLEGAL, ids=[case[0].__name__ for case in ILLEGAL])
def test_an_illegal_choice_states_the_rule(strategy, options, rule):
    error = failure(strategy, rules=Rules(**options))
    assert rule in str(error)
    assert (error.strategy, error.seed) == ("culprit", 9)
    for fact in ("'culprit'", "seed 9", f"game {error.game}", f"turn {error.turn}", "hand:", "table:"):
        assert fact in str(error)
    assert str(failure(strategy, rules=Rules(**options), compile=True)) == str(error)


WRONG_TYPES = {
    "take_discard": ("True or False", [None, 1, "yes", Card("7h")]),
    "play": (
        "Meld(cards), LayOff(card, meld), GoRummy() or None",
        [False, "7h 8h 9h", GoRummy, [], Card("7h")],
    ),
    "discard": ("a Card", [None, 0, "7h", [Card("7h")]]),
}


@both_ways
@pytest.mark.parametrize("method", WRONG_TYPES)
def test_a_wrong_type_says_what_to_return(method, compile):
    wanted, values = WRONG_TYPES[method]
    for value in values:
        wrong = type("Wrong", (Strategy,), {method: lambda self, view, value=value: value})
        message = str(failure(wrong, compile=compile))
        assert f"{method}() returned" in message
        assert f"must return {wanted}" in message


class RarelyDivides(Strategy):
    def take_discard(self, view):
        return 1 / (4 - len(view.hand.of_rank(13))) > 2


@both_ways
def test_a_rare_exception_is_chained_and_names_the_first_game_that_has_it(compile):
    error = failure(RarelyDivides, n=5000, compile=compile)
    assert isinstance(error.__cause__, ZeroDivisionError)
    assert error.game > 10
    assert len(play([RarelyDivides, Strategy], error.game, seed=9, compile=compile)["games"]) == error.game
    assert failure(RarelyDivides, n=error.game + 1, compile=not compile).turn == error.turn


def test_a_fault_in_a_match_names_the_match():
    assert "game 0 of match 0" in str(failure(DiscardsUnheld, match=MatchRules(100)))
