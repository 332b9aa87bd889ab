import functools

import pytest

import sim
from sim.strategy.names import resolve


def having(**members):
    return type("Mine", (sim.Strategy,), members)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("discrad", "discard"),
        ("dicard", "discard"),
        ("Discard", "discard"),
        ("discards", "discard"),
        ("choose_discard", "discard"),
        ("takeDiscard", "take_discard"),
        ("take_dicsard", "take_discard"),
        ("draw", "take_discard"),
        ("paly", "play"),
        ("plays", "play"),
        ("startgame", "start_game"),
        ("new_game", "start_game"),
    ],
)
def test_a_misspelt_method_is_caught_in_the_class_and_its_children(typed, meant):
    cls = having(**{typed: lambda self, view: None})
    for each in (cls, type("Mine", (cls,), {})):
        with pytest.raises(sim.InputError, match=rf"Mine\.{typed} would never .* Did you mean '{meant}'"):
            resolve(each)


def test_calling_super_does_not_excuse_a_misspelling():
    class Mine(sim.Strategy):
        def discrad(self, view):
            return super().discrad(view)

    with pytest.raises(sim.InputError, match="discrad"):
        resolve(Mine)


@pytest.mark.parametrize("name", ["discard_score", "_play", "_discrad", "display", "playable", "start_turn"])
def test_an_honest_helper_passes_even_if_unused(name):
    assert isinstance(resolve(having(**{name: lambda self, view: None})), sim.Strategy)


def ask_plan(strategy, view):
    return strategy.plan(view)


@pytest.mark.parametrize(
    "caller", [lambda self, view: self.plan(view), lambda self, view: ask_plan(self, view)]
)
def test_a_helper_with_a_near_name_passes_if_it_is_used(caller):
    assert isinstance(resolve(having(plan=lambda self, view: None, discard=caller)), sim.Strategy)


def yielding(self, view):
    yield view.best_play


@pytest.mark.parametrize(
    ("member", "message"),
    [
        (lambda self: None, "one argument"),
        (lambda self, hand, view: None, "one argument"),
        (lambda self, view, *, depth: None, "one argument"),
        (yielding, "without yield"),
        (True, "must be a method"),
    ],
)
def test_a_method_that_cannot_be_called_is_caught(member, message):
    with pytest.raises(sim.InputError, match=message):
        resolve(having(play=member))


@pytest.mark.parametrize(
    "member",
    [
        lambda self, v, depth=2: None,
        lambda *anything: None,
        staticmethod(lambda view: None),
        functools.partialmethod(lambda self, view, depth: None, depth=2),
    ],
)
def test_any_method_that_takes_a_view_passes(member):
    assert resolve(having(play=member)).play(None) is None
