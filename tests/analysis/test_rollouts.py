import signal

import pytest

import sim

VIEW = sim.position("7h 8h Kc Kd 2c 3c 5s 9d Jh Qs Ad", top_discard="4s")
VIEW_LATER = sim.position(VIEW.hand, top_discard="4s", turn=13)


def test_a_seed_gives_the_values_that_it_always_has():
    assert tuple(sim.Rollouts("greedy").value(VIEW, sim.Card("Kc"), 1000, 7, draws=3)) == (0.343, -8.525)


def test_a_card_may_be_text_in_compiled_code_too():
    rollouts = sim.Rollouts("greedy")
    assert rollouts.value(VIEW, "Ad", 50, 1) == rollouts.value(VIEW, sim.Card("Ad"), 50, 1)

    class Asks(sim.Strategy):
        def discard(self, view):
            if "Ad" in view.discardable and rollouts.value(view, "Ad", 20, 1).win_rate > 0.5:
                return sim.Card("Ad")
            return super().discard(view)

    runs = [sim.simulate([Asks, "greedy"], 10, seed=1, n_jobs=1, compile=way) for way in (True, False)]
    assert all(runs[0].compiled.values()) and runs[0].moves.equals(runs[1].moves)


@pytest.mark.parametrize(
    ("choice", "message"), [("Zz", "not a card"), (3, "3 is not a choice"), ("As", "As is not in the hand")]
)
def test_a_bad_choice_is_named(choice, message):
    with pytest.raises(sim.InputError, match=message):
        sim.Rollouts("greedy").value(VIEW, choice, 1, 1)


def test_in_gin_a_bool_answers_the_knock():
    view = sim.position("2h 3h 4h 7c 7d 7s Js Qs Ks As", top_discard="9d", rules="gin", phase="knock")
    rollouts = sim.Rollouts("gin-seeker")
    knock, wait = (rollouts.value(view, choice, 500, 1) for choice in (True, False))
    assert knock.win_rate > 0.99 > wait.win_rate > 0.5


def test_ctrl_c_stops_a_long_call():
    rollouts = sim.Rollouts("greedy")
    rollouts.value(VIEW, "Kc", 1, 1)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            rollouts.value(VIEW, "Kc", 10**12, 1)
    finally:
        signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize(("name", "rules"), [("expert", "basic"), ("greedy", "basic"), ("gin-expert", "gin")])
def test_by_default_equal_players_in_mid_game_have_even_odds(name, rules):
    """Each real game is valued from both seats, on turns 11 and 12, and so the luck of the cards cancels."""
    run, views = sim.simulate([name, name], 600, seed=1, rules=rules, n_jobs=1, duplicate=False), []
    keep = {"kept": lambda view: views.append(view.copy() if view.turn in (11, 12) else None)}
    rows = run.decisions("draw", features=keep, compile=False).query("turn in (11, 12)")
    rollouts = sim.Rollouts(name)
    values = [rollouts.value(views[row], took, 20, row).win_rate for row, took in rows.took.items()]
    assert abs(sum(values) / len(values) - rows.won.mean()) < 0.05


def test_a_value_owes_nothing_to_the_calls_before_it():
    rollouts = sim.Rollouts("greedy")
    first = rollouts.value(VIEW_LATER, "Kc", 40, 1)
    rollouts.value(sim.position("7h 8h Kc", n_players=3, turn=7, rules={"jokers": 2}), "Kc", 5, 1)
    assert (
        rollouts.value(VIEW_LATER, "Kc", 40, 1) == first != rollouts.value(VIEW_LATER, "Kc", 40, 1, draws=0)
    )


class Hashing(sim.Strategy):
    """The size of `key` never changes what it does, but compiled code gives up at one past 64 bits."""

    steps: int = 70

    def discard(self, view):
        if view.turn == 15 and len(view.hand.of_rank(2)) == 2:
            key = view.turn
            for _ in range(self.steps):
                key *= 3
            return list(view.discardable)[key % 2 // (self.steps >= 0) - 1]
        return view.best_discard


@pytest.mark.parametrize("draws", [None, 2])
def test_games_that_a_policys_compiled_code_gives_up_are_the_same_games(draws):
    values = [sim.Rollouts(Hashing(steps=n)).value(VIEW_LATER, "Kc", 300, 1, draws) for n in (5, 70)]
    assert values[0] == values[1]


def test_a_policy_that_fails_shows_its_own_error():
    with pytest.raises(sim.StrategyError, match=r"Hashing.*imagined game.\n.*ZeroDivisionError"):
        sim.Rollouts("greedy", Hashing(steps=-1)).value(VIEW_LATER, "Kc", 300, 1)


@pytest.mark.parametrize("given", [{"n": 2.5}, {"seed": 2**70}, {"seed": None}, {"draws": 10**12}])
def test_a_number_that_the_engine_cannot_take_is_named(given):
    with pytest.raises(ValueError, match=rf"\b{next(iter(given))}\b"):
        sim.Rollouts().value(VIEW, "Kc", **{"n": 1, "seed": 1} | given)
