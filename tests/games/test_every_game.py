"""One list of all that a user can do, run over every game."""

import sys

import numpy as np
import pytest
from matplotlib import pyplot as plt

import sim
from sim.cli import main
from sim.rules.rules import as_rules, game_of
from sim.rules.spec import games
from sim.strategy.notation import legal_choices
from tests.compiling import unoptimised
from tests.frames import assert_frame_equal
from tests.referee import check_run

RULES = {name: {"game": name} for name in games()} | {"two decks": {"decks": 2, "jokers": 4}}
BOT = """
import json, sys
for line in sys.stdin:
    if "ask" in (said := json.loads(line)):
        print(json.dumps(said["choices"][-(said["ask"] == "drop")]), flush=True)
"""


#: For what is slow, and has tests of its own in Basic Rummy and Gin.
in_the_others = pytest.mark.parametrize(
    "shared", [name for name in RULES if name not in ("basic", "gin")], indirect=True
)


class Mine(sim.Strategy):
    """Counts copies and reads the history, and now and then makes a choice of its own."""

    whim: float = 0.2

    def discard(self, view):
        thrown = sum(len(event.cards) for event in view.history if event.action in ("meld", "discard"))
        if view.rng.random() < self.whim:
            return max(view.discardable, key=lambda card: (view.hand.count(card), (thrown + card.rank) % 5))
        return super().discard(view)


@pytest.fixture(scope="module", params=RULES)
def shared(request):
    return {"rules": as_rules(RULES[request.param]), "seed": 1, "n_jobs": 1}


@pytest.fixture(scope="module")
def game(shared):
    return game_of(shared["rules"])


@pytest.fixture(scope="module")
def run(shared, game):
    return sim.simulate([Mine(), game.strongest], 60, **shared)


def longest(run):
    return run.replay(int(run.games.turns.clip(upper=30).idxmax()))


def test_a_class_compiles_and_plays_as_the_interpreter_does(run, shared, game):
    assert all(run.compiled.values())
    interpreted = sim.simulate([Mine(), game.strongest], 60, compile=False, **shared)
    assert_frame_equal(run.moves, interpreted.moves)
    assert sim.check_strategy(Mine(), n_games=20, seed=1, rules=shared["rules"]).ok


def test_master_and_random_play_legal_matches_that_are_saved_and_resumed(shared, game, tmp_path):
    lineup = ["master", "random", game.baseline][: game.table_sizes[:2][-1]]
    options = shared | {"target": 40, "rules": shared["rules"].replace(max_turns=60)}
    whole = sim.play_matches(lineup, 6, **options)
    check_run(whole)
    sim.play_matches(lineup, len(lineup), out=tmp_path, **options)
    sim.play_matches(lineup, 6, out=tmp_path, resume=True, **options)
    saved, unrecorded = sim.load(tmp_path), sim.play_matches(lineup, 6, record=False, **options)
    for table in ("games", "players", "moves", "matches"):
        assert_frame_equal(saved.read(table), whole.read(table))
    for other in (saved, unrecorded):
        assert_frame_equal(other.game_moves(2), whole.game_moves(2))


@unoptimised()
def test_decisions(run, game):
    for kind in game.decisions:
        made = run.decisions(kind, hand_columns=True, hidden=True)
        every = run.decisions(kind, candidates=True, features={"n": lambda view: len(view.hand)})
        assert every[every.chosen].choice.astype(str).tolist() == made.choice.astype(str).tolist() != []
        assert made.filter(regex="^has_..$").sum(axis=1).tolist() == made.held.tolist()
        assert (every.hand.str.count(" ") + 1).tolist() == every.n.tolist()


@in_the_others
@unoptimised()
def test_compare_and_its_kin(shared, game):
    pair = game.strongest, "random"
    quick = shared | {"rules": shared["rules"].replace(max_turns=60), "n_games": 200}
    results = [
        sim.compare(*pair, **quick),
        sim.explain(*pair, **quick | {"n_games": 20}),
        sim.tournament([*pair, game.baseline], **quick),
        sim.sweep([Mine(), game.baseline], {"hand_size": [7, 9]}, **quick),
        sim.tune(Mine(), {"whim": (0.0, 1.0)}, against=game.baseline, n_trials=4, **quick),
        sim.deal_sizes(n_players=[2], hand_sizes=[7, 9], **quick),
        sim.skill_and_luck(*pair, **quick),
    ]
    assert results[0].metric == game.aim and results[0].winner == game.strongest
    for result in results:
        assert len(result.table) and repr(result) and result._repr_html_()
        assert result.plot().has_data()
        plt.close("all")


@pytest.mark.usefixtures("small_samples")
def test_what_if_beliefs_and_rollouts(run, game):
    replay = longest(run)
    for _, view, made in replay._steps.decisions[4:8]:
        advice = sim.what_if(view, strategy=game.baseline, n_games=40, seed=1)
        assert len(advice.table) == len(legal_choices(view)) and advice.best in legal_choices(view)
        assert 0 <= sim.Rollouts(game.baseline).value(view, made, 10, 1, draws=2).win_rate <= 1
    found = sim.beliefs(view, opponents=game.baseline)
    assert list(found.table.index) == list(map(str, view.unseen)) and np.allclose(found.table.sum(axis=1), 1)
    assert found.table["stock"].sum() == pytest.approx(view.stock_size) and found.plot().has_data()
    dealt = sim.position(replay._steps.after[0].hands[0], rules=run.rules, wild=view.cut)
    assert len(sim.what_if(dealt, strategy=game.baseline, n_games=40, seed=1).table) == 1


@in_the_others
@unoptimised(level=1)
def test_review(shared, game):
    found = sim.review(Mine(whim=0.6), against=game.baseline, n_games=1500, n_mistakes=1, **shared)
    assert len(found.leaks) and found.together.gain[game.aim] > 0
    exec(found.code, {"Mine": Mine})


@in_the_others
@unoptimised()
def test_learn(shared, game, tmp_path):
    learnt = sim.learn(game.baseline, n_games=200, test_games=20, metric="net_points", **shared)
    assert sim.simulate([learnt.save(tmp_path / "it.npz"), game.baseline], 4, **shared).n_games == 4
    other = "gin" if game.tutor else "500"
    with pytest.raises(sim.InputError, match="was trained for"):
        sim.simulate([tmp_path / "it.npz", "random"], 1, rules=other)


def test_environments(shared, game):
    rules, rng = shared["rules"].replace(max_turns=40), np.random.default_rng(1)
    envs, ended = sim.vector_env(4, game.baseline, rules=rules), 0
    observations, info = envs.reset(seed=1)
    for _ in range(200):
        assert envs.observation_space.contains(observations)
        observations, _, over, _, info = envs.step(
            (rng.random(info["action_mask"].shape) * info["action_mask"]).argmax(axis=1)
        )
        ended += over.sum()
    table = sim.aec_env(rules=rules)
    table.reset(seed=1)
    for _ in table.agent_iter():
        seen, _, is_over, _, _ = table.last()
        table.step(None if is_over else rng.choice(np.flatnonzero(seen["action_mask"])))
    first_legal = sim.Policy(lambda observation, mask: mask.argmax())
    assert ended and sim.simulate([first_legal, game.baseline], 2, **shared | {"rules": rules}).n_games == 2


def test_the_record(run):
    for number in range(0, 24, 3):
        replay = run.replay(number)
        again = sim.read_game(replay.record())
        columns = replay.moves.columns.drop("game")
        moved = replay.moves.action != "deal"
        assert again.moves[moved][columns].astype(str).equals(replay.moves[moved][columns].astype(str))
        assert again.record() == replay.record() and again._ending.result == replay._ending.result
        one_seat = sim.read_game(replay.record(seat=0))
        assert one_seat.record() == replay.record(seat=0) and one_seat._ending.scored == replay._ending.scored
        seen, true = (
            [repr(view) for _, view, _ in one._steps.decisions if view.seat == 0]
            for one in (one_seat, replay)
        )
        assert seen == true


def test_a_game_is_stepped_by_the_texts_of_its_choices(shared, game, tmp_path):
    (tmp_path / "bot.py").write_text(BOT)
    rules, rng = shared["rules"].replace(max_turns=30), np.random.default_rng(1)
    table = sim.Game([None, sim.Program([sys.executable, tmp_path / "bot.py"])], rules=rules, seed=1)
    while not table.is_over:
        texts = [table.text(choice) for choice in table.choices]
        assert len(set(texts)) == len(texts)
        table.step(rng.choice([text for text in texts if text != "drop"]))
    assert sum(table.net_points) == 0 and table.replay().moves.turn.max() == table.turn > 2


@pytest.mark.usefixtures("small_samples")
def test_play(shared, game, tmp_path, monkeypatch, capsys):
    rules = shared["rules"]
    flags = ["--rules", rules.game, "--rule", "max_turns=4", *["--rule", "decks=2"] * (rules.decks == 2)]
    typed = iter(
        [
            "stay",
            "stock",
            "pass",
            "stop",
            "play on",
            "cards",
            *(rank + suit for rank in "KQJT98" for suit in "cdhs"),
        ]
        * 20
    )
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
    monkeypatch.setattr("sim.cli.sitting._REVIEW_GAMES", 4)
    monkeypatch.setattr("sim.cli.sitting.DEFAULT_STRATEGY", game.baseline)
    monkeypatch.setattr(
        sys, "argv", ["rummy-sim", "play", game.baseline, *flags, "--seed", "3", "--out", str(tmp_path)]
    )
    assert not main()
    assert "Your decisions cost" in " ".join(capsys.readouterr().out.split())
    assert (
        sim.read_game(tmp_path / "game-1.txt").moves.turn.max() == 4 and (tmp_path / "game-1.html").exists()
    )


@pytest.mark.usefixtures("small_samples")
def test_replays_and_charts(run, game):
    replay = longest(run)
    reviewed = replay.reviewed(strategy=game.baseline, n_games=4, seed=1).with_beliefs(game.baseline)
    assert len(reviewed.costs) == len(replay._steps.decisions) and game.title in reviewed.html
    for move, view, made in replay._steps.decisions[:8]:
        if run.replay(replay.game).moves.strategy[move] == game.strongest:
            assert replay.ask(game.strongest, move, view.phase) == made
        assert str(view.stock_size) in view._repr_html_()
    for name in ("win_rates", "net_points", "points", "scores", "endings", "seats"):
        assert getattr(run.plot, name)().has_data()
        plt.close("all")
