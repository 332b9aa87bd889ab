import functools
import warnings

import pytest

import sim
from sim.games.basic import GAME as BASIC
from sim.loading.methods import warn_of_uncalled
from sim.loading.names import builtins, resolve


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


def test_draw_is_a_misspelling_only_where_the_game_does_not_call_it():
    cls = having(draw=lambda self, view: 0)
    with pytest.raises(sim.InputError, match=r"draw would never be called in Basic .* 'take_discard'"):
        sim.simulate([cls, "greedy"], 1)
    assert "draw_discard" not in set(sim.simulate([cls] * 2, 2, rules="500", compile=False).moves.action)


def test_a_parameter_may_be_named_as_the_method_of_another_game():
    cls = having(__annotations__={"drop": int}, drop=3, discard=lambda self, view: view.best_discard)
    assert sim.simulate([cls(drop=4), "greedy"], 2, compile=False).n_games == 2
    with pytest.raises(sim.InputError, match="drop must be a method"):
        sim.simulate([cls, "greedy"], 1, rules="indian")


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


def lowest(self, view):
    return view.lowest(view.discardable)


def idle(self, view):
    pass


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (having(pick_card=lowest), "Mine.pick_card, so Mine plays exactly as greedy"),
        (having(discard=lowest, end_game=idle), "Mine.end_game. The engine"),
        (type("Child", (having(discard=lowest, end_game=idle),), {}), "Child.end_game"),
    ],
)
@pytest.mark.parametrize(
    "call",
    [
        lambda cls: sim.simulate([cls, cls], 2, compile=False),
        lambda cls: sim.sweep([cls, "greedy"], {"hand_size": [5, 6]}, n_games=2, compile=False),
    ],
)
def test_a_method_that_nothing_calls_warns_once_at_the_users_line(cls, message, call):
    with pytest.warns(sim.SimWarning, match=f"Nothing calls {message}") as caught:
        call(cls)
    assert [warning.filename for warning in caught] == [__file__]


def test_the_check_warns_once_too():
    with pytest.warns(sim.SimWarning, match="Nothing calls") as caught:
        sim.check_strategy(having(pick_card=lowest), n_games=5)
    assert len(caught) == 1


class Toolbox:
    def danger(self, view):
        return 0


class Planner:
    def ask(self, strategy, view):
        return strategy.worst(view)


@pytest.mark.parametrize(
    "cls",
    [
        having(worst=lowest, discard=lambda self, view: self.worst(view)),
        having(worst=lowest, discard=lambda self, view: Planner().ask(self, view)),
        having(worst=lowest, planner=Planner(), discard=lambda self, view: self.planner.ask(self, view)),
        having(by_low=lowest, how="low", discard=lambda self, view: getattr(self, f"by_{self.how}")(view)),
        having(worst=lowest, steps=[lowest], discard=lambda self, view: self.steps[0](self, view)),
        having(_spare=idle, score=lambda self, card: 0),
        type("Mixed", (Toolbox, sim.Strategy), {"discard": lowest}),
        type("Child", (having(spare=idle),), {"discard": lowest}),
        *(cls for name, cls in builtins().items() if name in (*BASIC.field, *BASIC.guests)),
    ],
)
def test_helpers_mixins_and_built_ins_do_not_warn(cls):
    with warnings.catch_warnings(action="error"):
        warn_of_uncalled([resolve(cls)])
