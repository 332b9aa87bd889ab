import pandas as pd
import pytest

import sim
from sim.analysis.aim import Aim
from sim.cli.app import execute
from sim.report.replay.stepper import Replay
from sim.report.replay.words import verdicts
from tests.report.replay.games import game_of, reviewed_game


@pytest.fixture(scope="module")
def replay():
    run, game = game_of("plain")
    return run.replay(game)


def first(replay, action):
    return int(replay.moves.query("action == @action").index[0])


def test_the_transcript_has_a_line_for_each_move_after_the_deal(replay):
    lines = str(replay).splitlines()
    moves = replay.moves.query("action != 'deal'")
    for line, row in zip(lines[4:-3], moves.itertuples(), strict=True):
        assert line.split()[:3] == [str(row.Index), str(row.turn), row.strategy]
        assert row.cards in line


@pytest.mark.parametrize(
    ("kind", "ending"),
    [
        ("plain", "{winner} goes out and scores {points}."),
        ("rummy", "{winner} goes rummy and scores {points}."),
        ("blocked", "The game is blocked. Nobody scores."),
        ("lowest_hand", "The turn limit is reached. {winner} has the lowest hand and scores {points}."),
        ("gin", "{winner} goes gin and scores {points}."),
        ("knock", "{winner} knocks and scores {points}."),
        ("undercut", "{winner} undercuts the knock and scores {points}."),
        ("wall", "Only two cards are left in the stock. Nobody scores."),
        ("endless", "The turn limit is reached. Nobody scores."),
    ],
)
def test_the_transcript_ends_with_the_result(kind, ending):
    run, game = game_of(kind)
    assert str(run.replay(game)).splitlines()[-1] == ending.format(**run.games.iloc[game])


@pytest.mark.parametrize(
    ("kind", "bonus"),
    [
        ("six", ""),
        ("lowest_hand", ""),
        ("rummy", "doubled for going rummy"),
        ("knock", ""),
        ("gin", "plus 25 for gin"),
        ("undercut", "plus 25 for the undercut"),
    ],
)
def test_the_sum_that_is_shown_gives_the_score(kind, bonus):
    run, game = game_of(kind)
    line = str(run.replay(game)).splitlines()[-2]
    steps = line.removeprefix("The score: ").rstrip(".").split(", ")[0].replace("−", "-").split(" = ")
    (total,) = set(map(eval, steps))
    total = 2 * total if "doubled" in bonus else total + 25 * bool(bonus)
    assert total == run.games.points[game] and line.endswith(
        f"{bonus}, makes {total}." if bonus else f" {total}."
    )


def test_only_the_last_game_of_a_match_announces_its_winner():
    run = sim.play_matches(["greedy", "high-card"], 2, seed=1, n_jobs=1, compile=False)
    ends = {game: str(run.replay(game)).splitlines()[-1] for game in range(run.n_games)}
    announced = {game: line for game, line in ends.items() if line.startswith("The match is over")}
    assert list(announced) == (run.matches.n_games.cumsum() - 1).tolist()
    for line, match in zip(announced.values(), run.matches.itertuples(), strict=True):
        score = run.players.query("match == @match.match and strategy == @match.winner").points.sum()
        assert f"after {match.n_games} games, and {match.winner} wins it: {match.winner} has {score}," in line


def test_in_gin_a_strategy_is_asked_about_passes_discards_and_knocks():
    run = sim.simulate({"a": "gin-seeker", "b": "greedy"}, 6, seed=1, rules="gin", n_jobs=1, compile=False)
    replay = run.replay(run.games.query("winner == 'b'").game.iloc[0])
    names, knock = {"a": "gin-seeker", "b": "greedy"}, first(replay, "knock")
    for row in replay.moves[: knock + 1].query("action in ['pass', 'discard', 'knock']").itertuples():
        assert replay.ask(names[row.strategy], row.Index) == (row.action != "pass" and sim.Card(row.cards))
    assert [replay.ask(name, knock, "knock") for name in names.values()] == [False, True]
    advice = replay.what_if(knock, "knock", strategy="greedy", n_games=20)
    assert set(advice.table.choice) == {"knock", "play on"}
    with pytest.raises(sim.InputError, match=f"nobody's choice. The nearest is move {knock}"):
        replay.ask("greedy", knock + 1)
    with pytest.raises(sim.InputError, match="no decision 'knock', only 'draw'"):
        replay.ask("greedy", 21, "knock")


def test_what_if_of_a_move_is_that_of_its_view(replay):
    move, options = first(replay, "discard"), {"strategy": "greedy", "n_games": 30, "seed": 1}
    table = replay.what_if(move, **options).table
    assert table.equals(sim.what_if(replay.view(move), **options).table)
    assert replay.moves.cards[move] in set(table.choice)


def test_a_review_blames_the_careless_player_and_leaves_the_plain_replay_alone(replay):
    reviewed = reviewed_game()
    costs, moves = reviewed.costs, reviewed.moves
    assert costs.move.tolist() == moves.query("turn > 0 and action != 'reshuffle'").index.tolist()
    lost = costs.groupby(moves.strategy[costs.move].to_numpy()).loss.sum()
    assert lost["random"] > 0.15 > lost["greedy"]
    assert (costs.query("better == choice").loss == 0).all()
    assert str(reviewed).count("Better: ") == (costs.loss_low > 0).sum() > 0
    assert not hasattr(replay, "costs")


def test_decisions_that_share_a_move_have_one_verdict_with_the_last_ones_chance():
    run, game = game_of("knock")
    replay = run.replay(game)
    made = [one for one in replay._steps.decisions if one.move == first(replay, "knock")]
    costs = pd.DataFrame(
        {"choice": [str(made[0].choice), "knock"], "better": [str(made[0].choice), "play on"]}
    )
    costs[["win_rate", "win_rate_low", "win_rate_high"]] = [[0.42] * 3, [0.71] * 3]

    def verdict(*losses):
        costs[["loss", "loss_low", "loss_high"]] = [(loss, loss - 3, loss + 3) for loss in losses]
        (only,) = verdicts(made, costs, Aim.of("net_points", None, run.rules), sim.Strategy()).values()
        assert only.chance == [0.71] * 3
        return only.loss, only.words

    assert verdict(0, -2.7) == (0, "No better choice was found.")
    assert verdict(0, 2.7) == (0, "Too close to call. Perhaps better: play on.")
    assert verdict(0, 4) == (4, "To knock cost 4.0 net points (1.0 to 7.0). Better: play on.")
    loss, words = verdict(5, 4)
    assert loss == 9 and f"Better: discard {made[0].choice} and knock. To knock cost" in words


def test_one_seats_transcript_hides_the_others_cards():
    run, game = game_of("plain")
    replay = Replay(run, game, seat=0)
    lines = str(replay).splitlines()
    assert lines[2].endswith(": hidden")
    draws = replay.moves.query("action == 'draw_stock'")
    assert sum("draws a card" in line for line in lines) == (draws.seat == 1).sum() > 0


def test_an_unrecorded_game_gives_the_same_page():
    recorded, unrecorded = (
        sim.simulate(["greedy", "random"], 6, seed=2, record=record, n_jobs=1, compile=False)
        for record in (True, False)
    )
    assert unrecorded.replay(5).html == recorded.replay(5).html != recorded.replay(4).html


def test_the_view_is_from_before_the_move(replay):
    move = first(replay, "discard")
    row, view = replay.moves.loc[move], replay.view(move)
    assert (view.seat, view.turn, len(view.hand)) == (row.seat, row.turn, row.held + 1)
    assert row.cards in view.hand


def test_asking_the_strategy_that_played_gives_the_moves_that_it_made():
    run = sim.simulate(["greedy", "high-card"], 10, seed=3, n_jobs=1, compile=False)
    replay = run.replay(run.games.turns.idxmax())
    moves = replay.moves.query("turn > 0 and action != 'reshuffle'")
    assert set(moves.action) == {"draw_stock", "draw_discard", "meld", "lay_off", "discard"}
    for row in moves.itertuples():
        answer = replay.ask(row.strategy, row.Index)
        if row.action.startswith("draw"):
            assert answer is (row.action == "draw_discard")
        elif row.action == "meld":
            assert answer == sim.Meld(row.cards)
        elif row.action == "lay_off":
            assert answer == sim.LayOff(row.cards, row.meld)
        else:
            assert answer == sim.Card(row.cards)


def test_the_strategy_asked_has_its_notes_and_is_left_unchanged(replay):
    class Notes(sim.Strategy):
        draws = None

        def start_game(self, view):
            self.draws = 0

        def take_discard(self, view):
            self.draws += 1
            return self.draws == 3

    strategy = Notes()
    draws = replay.moves.query("seat == 1 and action in ['draw_stock', 'draw_discard']").index
    assert [replay.ask(strategy, move) for move in draws[:4]] == [False, False, True, False]
    assert strategy.draws is None


@pytest.mark.parametrize("ending", [{"target": 150}, {"match_games": 4}, {"target": 60, "match_games": 3}])
def test_views_in_a_match_are_the_ones_that_the_strategy_saw(ending):
    run = sim.play_matches([Spy, "greedy", "random"], 2, seed=1, n_jobs=1, compile=False, **ending)
    seen = SEEN[-run.n_games :]
    assert any(any(scores) for scores, _, _ in seen)
    for game, facts in enumerate(seen):
        view = run.replay(game).view(30)
        assert (view.scores, view.target, view.games_left) == facts


SEEN = []


class Spy(sim.Strategy):
    def start_game(self, view):
        SEEN.append((view.scores, view.target, view.games_left))


@pytest.mark.parametrize("move", [-1, 10_000, 1.5, "21", None])
def test_a_move_that_is_not_in_the_game_is_refused(replay, move):
    with pytest.raises(sim.InputError, match=f"from 0 to {len(replay.moves) - 1}"):
        replay.view(move)


def test_asking_about_the_deal_points_to_the_first_choice(replay):
    with pytest.raises(sim.InputError, match=r"Move 3 \(deal\) is nobody's choice. The nearest is move 21"):
        replay.ask("greedy", 3)


def test_a_game_or_seat_that_is_not_in_the_run_is_refused():
    run, _ = game_of("plain")
    with pytest.raises(sim.InputError, match="no game 60"):
        run.replay(60)
    with pytest.raises(sim.InputError, match=r"seat must be .* 0 to 1"):
        Replay(run, 0, seat=2)


def test_saving_makes_folders_and_replaces_an_earlier_replay(replay, tmp_path):
    run, game = game_of("six")
    path = run.replay(game).save(tmp_path / "new" / "game.html")
    assert replay.save(str(path)) == path
    assert path.read_text(encoding="utf-8") == replay.html


@pytest.mark.parametrize("name", ["notes.html", "new/../notes.html", "notes.html/game.html", "."])
def test_saving_never_harms_another_file(replay, tmp_path, name):
    notes = tmp_path / "notes.html"
    notes.write_text("<!DOCTYPE html>mine")
    with pytest.raises(sim.InputError, match="Choose"):
        replay.save(tmp_path / name)
    assert notes.read_text() == "<!DOCTYPE html>mine"
    assert list(tmp_path.iterdir()) == [notes]


@pytest.mark.parametrize("path", ["", None, 3, "a\0b"])
def test_saving_needs_a_path(replay, path):
    with pytest.raises(sim.InputError, match="not the path of a file"):
        replay.save(path)


def test_the_command_says_whose_seat_it_shows(tmp_path, capsys):
    typed = ["replay", "greedy", "random", "--seed", "1", "--seat", "0", "--no-compile"]
    assert execute([*typed, "--out", str(tmp_path / "game.html")]) == 0
    zero, one = game_of("plain")[0].read("players", 0).strategy
    assert capsys.readouterr().out.splitlines()[1] == (
        f"{zero} is in seat 0 and {one} is in seat 1. Only what {zero} saw is shown."
    )
