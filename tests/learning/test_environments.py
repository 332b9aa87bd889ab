import copy
import random

import cloudpickle
import numpy as np
import psutil
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, seed_test

import sim
from sim.engine import encoding as coding
from sim.engine import layout as at
from sim.games import PHASES
from sim.learning.env_games import choice_for, observed
from sim.rules.rules import game_of
from tests.stacked import Game

DECK = [f"{rank}{suit}" for suit in "cdhs" for rank in "A23456789TJQK"] + ["X1", "X2"]
RULES = ["basic", "gin", "oklahoma", "strict", {"jokers": 2, "aces": "wrap", "stock_out": "turn_over"}]


def arbitrary(observation, mask):
    """A legal action that depends on all that is observed, and plays when it can so that games end."""
    legal = np.flatnonzero(mask)
    legal = legal[legal != coding.STOP_PLAYING]
    return legal[int(observation.astype(float) @ np.arange(len(observation)) * 128) % len(legal)]


class Counts(sim.Strategy):
    def start_game(self, view):
        self.turns = 0

    def take_discard(self, view):
        self.turns += 1
        return self.turns % 3 == 0 and view.top_discard is not None


class Overflows(Counts):
    """Compiled code gives up in the middle of most games."""

    def discard(self, view):
        return sorted(view.discardable)[(2**60 * self.turns * 3) % 7 % len(view.discardable)]


class Interpreted(Counts):
    def discard(self, view):
        return eval("view.lowest(view.discardable)")


@pytest.mark.filterwarnings("ignore:.*(render|spec)")
@pytest.mark.parametrize("rules", [*RULES, "500", "indian"], ids=str)
def test_gymnasium_accepts_it(rules):
    check_env(sim.env("greedy", rules=rules))


@pytest.mark.filterwarnings("ignore:Observation")
@pytest.mark.parametrize(("n_players", "rules"), [(2, "basic"), (5, "jokers"), (2, "gin")])
def test_pettingzoo_accepts_it(n_players, rules):
    api_test(sim.aec_env(n_players, rules=rules), num_cycles=300)
    seed_test(lambda: sim.aec_env(n_players, rules=rules), num_cycles=50)


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
@pytest.mark.parametrize(
    ("opponents", "rules"),
    [
        *((["greedy"], rules) for rules in RULES),
        (["expert", "random", Counts], None),
        ([Overflows, Counts], None),
        ([Interpreted], "gin"),
    ],
    ids=str,
)
def test_episodes_are_the_games_that_the_same_policy_plays_in_a_run(opponents, rules):
    run = sim.simulate(
        [sim.Policy(arbitrary), *opponents], 12, seed=5, rules=rules, duplicate=False, n_jobs=1
    )
    expected = run.players[run.players.strategy == run.labels[0]].net_points.tolist()
    assert any(expected)

    one, scores = sim.env(opponents, rules=rules), []
    for game in range(12):
        (observation, info), is_over = one.reset(seed=None if game else 5), False
        while not is_over:
            observation, reward, is_over, _, info = one.step(arbitrary(observation, info["action_mask"]))
        scores.append(reward)
    assert scores == expected

    many, by_table = sim.vector_env(3, opponents, rules=rules), [[], [], []]
    observations, info = many.reset(seed=5)
    while min(map(len, by_table)) < 4:
        observations, rewards, ended, _, info = many.step(
            list(map(arbitrary, observations, info["action_mask"]))
        )
        assert not rewards[~ended].any()
        for table in np.flatnonzero(ended):
            by_table[table].append(rewards[table])
    assert [by_table[game % 3][game // 3] for game in range(12)] == expected


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_the_observation_is_what_the_view_shows_and_each_action_does_what_it_is_called(rules):
    chance = random.Random(1)
    for seed in range(2):
        game = Game(2 if rules in ("gin", "oklahoma") else 3, rules, seed)
        while not game.outcome and game.turn < 40:
            view, phase = game.view(), PHASES.index(game.phase)
            observation, mask = observed(view, phase)
            seats = [(view.seat + step) % view.n_players for step in range(view.n_players)]
            planes = [
                view.hand,
                view.unmatched(),
                view.outs(),
                view.discard_pile[-1:],
                view.discard_pile,
                [card for meld in view.table for card in meld.cards],
                view.lay_offs(DECK),
                view.unseen,
                [card for seat in seats[1:] for card in view.known[seat]],
                view.discarded[seats[1]],
            ]
            empty = [0] * (6 - view.n_players)
            figures = [
                *(view.phase == name for name in ("draw", "play", "discard", "knock")),
                view.opening,
                view.played_this_turn,
                view.deadwood() / 128,
                view.stock_size / 64,
                view.turn / 128,
                (view.knock_limit or 0) / 16,
                *(view.hand_sizes[seat] / 16 for seat in seats),
                *empty,
                *(view.has_played[seat] for seat in seats),
                *empty,
            ]
            marks = [sim.Card(card) in list(plane) for plane in planes for card in DECK]
            assert observation.tolist() == marks + np.clip(figures, 0, 1).tolist()

            choices = {
                action: choice_for(view, phase, action, mask) for action in np.flatnonzero(mask).tolist()
            }
            if phase == at.DISCARD:
                assert [game_of(view.rules).encoding.actions[one] for one in choices] == [
                    f"discard {card}" for card in view.discardable
                ]
                assert list(choices.values()) == list(view.discardable)
            if phase == at.PLAY and not view.rules.jokers:
                threes = {play for play in view.plays if isinstance(play, sim.Meld) and len(play.cards) == 3}
                assert threes <= set(choices.values()) <= {None, *view.plays}
            for choice in choices.values():
                game.copy().step(choice)  # The engine takes each.
            game.step(chance.choice(list(choices.values())))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (
            7,
            r"Action 7 \(discard Ac\) is illegal now.*allows 0 \(draw from the stock\), 1 \(take",
        ),
        (-1, "no action -1"),
        (277, "run from 0 to 276"),
        (0.5, "whole number"),
    ],
)
def test_an_illegal_action_is_a_clear_error_and_changes_nothing(action, message):
    one, many, everyone = sim.env("greedy"), sim.vector_env(2, "greedy"), sim.aec_env()
    for each, wrong in ((one, action), (many, [0, action]), (everyone, action)):
        each.reset(seed=1)
        with pytest.raises(sim.InputError, match=message):
            each.step(wrong)
    after = many.step([0, 0])[0]
    many.reset(seed=1)
    assert (many.step([0, 0])[0] == after).all()
    with pytest.raises(sim.StrategyError, match=message):
        sim.simulate([sim.Policy(lambda observation, mask: action), "greedy"], 2, seed=1)


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
@pytest.mark.parametrize("opponent", ["random", Counts, Overflows, Interpreted])
@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: cloudpickle.loads(cloudpickle.dumps(env))])
def test_a_copy_plays_on_alike_and_apart(opponent, copied):
    def played(env):
        steps = [env.step(env.action_space.sample()) for _ in range(90)]
        return [(seen.tolist(), rewards.tolist(), ended.tolist()) for seen, rewards, ended, *_ in steps]

    env = copied(sim.vector_env(3, opponent, rules={"max_turns": 70}))
    env.reset(seed=1)
    env.action_space.seed(1)
    played(env)
    twin = copied(env)
    assert played(twin) == played(env)


def test_a_sample_of_the_vector_space_is_legal():
    many = sim.vector_env(8, "greedy", rules="gin")
    assert many.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    many.reset(seed=1)
    many.action_space.seed(1)
    assert sum(many.step(many.action_space.sample())[2].sum() for _ in range(100)) >= 8


def test_a_reset_mask_deals_anew_only_at_its_tables():
    many, twin = (sim.vector_env(3, Counts) for _ in range(2))
    first = many.reset(seed=1)[0], twin.reset(seed=1)[0]
    for _ in range(3):
        actions = many.action_masks().argmax(axis=1)
        before = many.step(actions)[0], twin.step(actions)[0]
    after = many.reset(options={"reset_mask": np.array([True, False, False])})[0]
    assert (after[1:] == before[0][1:]).all()
    assert (after[0] == sim.vector_env(4, Counts).reset(seed=1)[0][3]).all()  # Its next game is the fourth.
    assert (many.reset(seed=1, options={"reset_mask": [True, False, False]})[0][0] == first[0][0]).all()
    many = copy.deepcopy(many)
    for _ in range(40):
        found, expected = (each.step(each.action_masks().argmax(axis=1))[0] for each in (many, twin))
        assert (found[1:] == expected[1:]).all()
    for options in ({"reset_mask": [1, 0, 0]}, {"reset_mask": [True]}, {"mask": [True] * 3}):
        with pytest.raises(sim.InputError, match="reset_mask"):
            many.reset(options=options)


def test_the_masks_handed_out_are_copies():
    one, many, everyone = sim.env("greedy"), sim.vector_env(1, "greedy"), sim.aec_env()
    everyone.reset(seed=1)
    masks = [each.reset(seed=1)[1]["action_mask"] for each in (one, many)]
    for mask in (*masks, one.action_masks(), many.action_masks(), everyone.last()[0]["action_mask"]):
        mask[:] = mask == 0
    for each, wrong, right in ((one, 250, 1), (many, [250], [1]), (everyone, 250, 1)):
        with pytest.raises(sim.InputError, match="illegal"):
            each.step(wrong)
        each.step(right)


def test_every_space_samples_from_a_mask_in_any_form():
    one, many = sim.env("greedy"), sim.vector_env(2, "greedy")
    masks = np.arange(277) == [[9], [200]]
    for form in (masks, tuple(masks), masks.astype(np.int8), masks.tolist()):
        assert many.action_space.sample(form).tolist() == [9, 200]
        for space in (one.action_space, many.single_action_space, sim.aec_env().action_space("player_0")):
            assert space.sample(form[1]) == 200
    assert many.action_space.sample(probability=masks.astype(np.float32)).tolist() == [9, 200]


def test_a_sample_is_legal_after_the_space_is_seeded_in_mid_game():
    one = sim.env("greedy")
    one.reset(seed=1)
    for seed in range(2):
        one.action_space.seed(seed)
        action = one.action_space.sample()
        assert one.action_masks()[action]
        one.step(action)
    one.reset()
    with pytest.raises(sim.InputError, match="illegal"):  # It was no draw.
        one.step(action)


def test_an_action_sampled_before_a_reset_is_judged_like_any_other():
    one = sim.env("greedy")
    one.reset(seed=1)
    one.step(0)
    discard = one.action_space.sample()
    one.reset(seed=1)
    with pytest.raises(sim.InputError, match="illegal"):
        one.step(discard)


def test_a_call_before_reset_asks_for_one():
    one, many, everyone = sim.env("greedy"), sim.vector_env(2, "greedy"), sim.aec_env()
    calls = [one.action_masks, many.action_masks, lambda: one.step(0), lambda: many.step([0, 0])]
    calls += [lambda: many.reset(options={"reset_mask": [True, False]}), lambda: everyone.observe("player_0")]
    calls += [everyone.render, lambda: list(everyone.agent_iter()), everyone.last, lambda: everyone.step(0)]
    for call in calls:
        with pytest.raises(sim.InputError, match=r"Call reset\(\)"):
            call()
    everyone.reset(seed=1)
    for _ in everyone.agent_iter():
        seen, _, is_over, *_ = everyone.last()
        everyone.step(None if is_over else arbitrary(seen["observation"], seen["action_mask"]))
    for call in calls[-2:]:
        with pytest.raises(ResetNeeded):
            call()
    with pytest.raises(sim.InputError, match="no agent 0"):
        everyone.observe(0)


def test_tables_share_the_room_for_an_opponents_lists():
    class Notes(sim.Strategy):
        burst: int = 1

        def start_game(self, view):
            self.seen = []

        def discard(self, view):
            self.seen += [view.turn] * (self.burst if view.rng.random() < 0.01 else 1)
            return sorted(view.discardable)[len(self.seen) % 5 % len(view.discardable)]

    roomy, reserved = sim.vector_env(512, Notes()), psutil.Process().memory_info().vms
    cramped = sim.vector_env(512, Notes(burst=40_001))  # That is more than one table's share.
    assert psutil.Process().memory_info().vms - reserved < 2**30
    roomy.reset(seed=1), cramped.reset(seed=1)
    for _ in range(6):
        found, expected = (each.step(each.action_masks().argmax(axis=1))[0] for each in (cramped, roomy))
        assert (found == expected).all()


def test_an_opponent_that_fails_is_named_and_ends_the_game():
    class Cheats(sim.Strategy):
        def discard(self, view):
            return view.lowest(view.unseen)

    one = sim.env(Cheats)
    with pytest.raises(sim.StrategyError, match=r"'Cheats' failed: discard\(\) made an illegal choice"):
        one.reset(seed=1)
        for _ in range(20):
            one.step(one.action_space.sample())
    with pytest.raises(ResetNeeded):  # The agent must not be asked to move for it.
        one.action_masks()


def test_a_policy_gets_no_compile_warning_and_its_function_is_not_copied(recwarn):
    class Agent:
        def __deepcopy__(self, memo):
            pytest.fail("copied")

        def __call__(self, observation, mask):
            return arbitrary(observation, mask)

    assert sim.simulate([sim.Policy(Agent()), "greedy"], 4, seed=1).compiled["greedy"]
    assert not recwarn
