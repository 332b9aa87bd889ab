import copy
import random

import pytest

import sim


@pytest.mark.parametrize("rules", ["basic", "jokers", "block", "gin", "oklahoma"])
def test_any_choice_can_be_stepped_as_itself_or_as_its_text(rules):
    rng = random.Random(1)
    for seed in range(4):
        game, twin = (sim.Game(2, rules={"preset": rules, "max_turns": 80}, seed=seed) for _ in range(2))
        while not game.is_over:
            choice = rng.choice(game.choices[:3])
            twin.step(game.text(choice))
            game.step(choice)
            assert twin.hands == game.hands
        assert sum(game.net_points) == 0 and game.choices == []
        assert sim.read_game(game.replay().record()).record() == twin.replay().record()
        with pytest.raises(sim.InputError, match="over"):
            game.step(True)


@pytest.mark.parametrize(
    ("lineup", "rules"), [(["expert", "random", "greedy"], "basic"), (["master"] * 2, "gin")]
)
def test_strategies_play_the_game_that_a_run_of_that_seed_begins_with(lineup, rules):
    run = sim.simulate(dict(zip("abc", lineup, strict=False)), 1, rules=rules, seed=5, duplicate=False)
    seated = {label: lineup["abc".index(label)] for label in run.players.strategy}
    game = sim.Game(seated, rules=rules, seed=5)
    assert game.is_over and list(game.net_points) == run.players.net_points.tolist()
    assert game.replay().record() == run.replay(0).record()


@pytest.mark.parametrize(
    ("before", "step", "message"),
    [
        ([], "Kc", "'Kc' does not name one of the choices here: take"),
        ([], "fold", "does not name one of the choices here: take 7d, draw from the stock"),
        ([], 7, "draw phase needs"),
        (["take"], "7d", "may not be discarded in the same turn"),
        (["take"], sim.Card("Ac"), "Ac is not in the hand"),
        (["take"], "meld 8d 8s Jh", "is not a meld"),
        (["take", "meld Kc Kh Ks"], "meld 2d 3d 4d", "Only one meld"),
        (["take"], sim.GoRummy(), "Rummy may be declared only"),
        (["take"], "go rummy", "Rummy may be declared only"),
        (["take", "meld Kc Kh Ks"], "lay off 8d", "does not fit"),
        (["take"], "stock", "does not name one of the choices"),
    ],
)
def test_an_illegal_step_names_the_rule_and_changes_nothing(before, step, message):
    game = sim.Game([None, "greedy"], seed=1)
    for one in before:
        game.step(one)
    was = repr(game), game.replay().record()
    with pytest.raises(sim.InputError, match=message):
        game.step(step)
    assert (repr(game), game.replay().record()) == was


@pytest.mark.parametrize("copier", [sim.Game.copy, copy.copy, copy.deepcopy])
def test_a_copy_is_independent_and_has_the_same_future(copier):
    def finish(game):
        while not game.is_over:
            game.step(game.choices[0] if game.phase != "draw" else False)
        return game.replay().record()

    game = sim.Game([None, "random", "counter"], seed=2)
    game.step("stock")
    twin, was = copier(game), repr(game)
    record = finish(twin)
    assert repr(game) == was and finish(game) == record


def test_a_view_and_the_drawn_table_hide_the_other_hands():
    game = sim.Game({"me": None, "<b>": "greedy"}, seed=1)
    view, hidden = game.view(), game.hands[1]
    assert hidden <= view.unseen and not any(str(card) in repr(game) for card in hidden)
    game.step("stock")
    assert (len(view.hand), len(game.view().hand), game.view(1).hand) == (10, 11, hidden)
    assert "<b>" not in sim.Game({"<b>": None, "it": "greedy"})._repr_html_().replace("<b>Seat", "")


@pytest.mark.parametrize("players", [1, 7, [None], "greedy", [None, "nobody"], 2.5])
def test_bad_players_are_refused(players):
    with pytest.raises(sim.InputError):
        sim.Game(players)


def test_a_knock_is_one_step_as_in_a_record_or_a_discard_and_a_yes():
    game = sim.Game([None, "random"], rules="gin", seed=3)
    while game.phase != "knock":
        view, before = game.view(), game.copy()
        game.step(view.fits(view.top_discard) if game.phase == "draw" else view.best_discard)
    before.step(f"knock {view.best_discard}")
    game.step("yes")
    assert game.is_over and game.replay().record() == before.replay().record()
