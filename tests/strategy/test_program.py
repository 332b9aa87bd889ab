import json
import re
import shutil
import sys
from pathlib import Path

import psutil
import pytest

import sim
from tests.frames import assert_frame_equal

pytestmark = pytest.mark.usefixtures("quick_to_compile")

BOT = """
import json, os, random, subprocess, sys, time
fault, log = sys.argv[1], open(f"log-{os.getpid()}", "w", buffering=1)
n_games = 0
for line in sys.stdin:
    log.write(line)
    message = json.loads(line)
    if message.get("notice") == "game_start":
        rng, n_games = random.Random(message["seed"]), n_games + 1
    if "ask" in message and n_games == 3 and fault != "none":
        print("last words", file=sys.stderr, flush=True)
        exec(fault)
    if "ask" in message:
        keen = [one for one in message["choices"] if one.startswith(("meld", "lay", "knock", "draw"))]
        print(json.dumps(keen[0] if keen else rng.choice(message["choices"])), flush=True)
"""
SHORT = {"seed": 1, "rules": {"max_turns": 30}}


@pytest.fixture(autouse=True)
def no_process_is_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(BOT)
    yield
    assert [one for one in psutil.Process().children(True) if "bot.py" in one.cmdline()] == []


def bot(fault="none", **options):
    return sim.Program([sys.executable, "-S", "bot.py", fault], **options)


def logs():
    return [list(map(json.loads, file.read_text().splitlines())) for file in Path().glob("log-*")]


@pytest.mark.parametrize("rules", ["basic", "gin"])
def test_one_process_hears_every_game_and_match_and_nothing_hidden(rules):
    run = sim.play_matches({"bot": bot(), "greedy": "greedy"}, 4, seed=1, rules=rules, n_jobs=1)
    (log,) = logs()
    notices = "".join(line["notice"][0] + line["notice"][-1] for line in log if "notice" in line)
    assert notices == "".join("mt" + "gtgd" * n + "md" for n in run.matches.n_games)
    own = run.players.query("strategy == 'bot'")
    ends = [line for line in log if line.get("notice") == "game_end"]
    assert [
        end["net_points"][seat] for end, seat in zip(ends, own.seat, strict=True)
    ] == own.net_points.tolist()
    last_seats = own.seat.to_numpy()[run.matches.n_games.cumsum() - 1]
    winners = [line["winner"] for line in log if line.get("notice") == "match_end"]
    assert list(winners == last_seats) == list(run.matches.winner == "bot")

    moves = run.moves.query("action != 'deal'")
    is_hidden = (moves.action == "draw_stock") & (moves.strategy != "bot")
    told = [(one["action"], " ".join(one["cards"])) for line in log for one in line.get("events", ())]
    assert told == list(zip(moves.action, moves.cards.astype(object).mask(is_hidden).fillna(""), strict=True))


def test_the_games_do_not_depend_on_workers_and_each_seat_has_its_process():
    one = sim.simulate([bot(), bot()], 60, n_jobs=1, **SHORT)
    assert len(logs()) == 2
    assert_frame_equal(one.moves, sim.simulate([bot(), bot()], 60, n_jobs=2, **SHORT).moves)
    assert len(logs()) <= 6


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("sys.exit(3)", "ended without an answer. Its exit code was 3"),
        ("print('Kc', flush=True)", "wrote 'Kc', which is no JSON string"),
        ("print('[1]', flush=True)", r"answered \[1\], which is not one of"),
        ("print('x' * 2**21, flush=True)", "a line of over 1 MB"),
        (
            "subprocess.run([sys.executable, '-c', 'import time; time.sleep(60)', 'bot.py'])",
            "time_limit of 2 s",
        ),
    ],
)
def test_a_failure_is_named_and_finished_games_are_kept(fault, message):
    with pytest.raises(sim.StrategyError, match=message) as caught:
        sim.simulate([bot(fault, time_limit=2), "greedy"], 10, seed=1, n_jobs=1, duplicate=False)
    assert (
        "last words" in str(caught.value)
        and len(caught.value.run.games) == 2 == caught.value.run.moves.game.nunique()
    )
    assert len(logs()) == 1


def test_finished_matches_are_kept_in_a_folder_and_the_run_resumes():
    options = {"match_games": 2, "seed": 1, "n_jobs": 1, "duplicate": False}
    mended = {"bot": bot("os.path.exists('mended') or sys.exit()"), "it": "greedy"}
    with pytest.raises(sim.StrategyError):
        sim.play_matches(mended, 5, out="run", **options)
    with pytest.warns(sim.SimWarning, match="holds 1 of 5"):
        assert len(sim.load("run").games) == 2
    Path("mended").touch()
    resumed = sim.play_matches(mended, 5, out="run", resume=True, **options)
    assert_frame_equal(resumed.moves, sim.play_matches(mended, 5, **options).moves)


def test_a_saved_run_starts_no_program():
    name = f"program:{sys.executable} -S bot.py none"
    sim.simulate([name, "greedy"], 4, seed=1, record=False, out="run", n_jobs=1)
    with pytest.raises(sim.InputError, match="needs the class"):
        sim.load("run").replay(1)
    assert len(sim.load("run").summary()) == 2 and len(logs()) == 1
    assert len(sim.load("run", [name, "greedy"]).replay(1).moves)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "analysis",
    [
        lambda it: sim.compare(it, "greedy", n_games=40, seed=1),
        lambda it: sim.tournament([it, "greedy", "random"], n_games=20, seed=1),
        lambda it: sim.sweep([it, "greedy"], {"hand_size": [5, 7]}, n_games=20, seed=1),
        lambda it: sim.explain(it, "greedy", n_games=20, seed=1, metric="net_points"),
        lambda it: sim.review(
            it, n_games=10, n_mistakes=0, seed=1, metric="net_points", rules={"max_turns": 6}
        ),
        lambda it: sim.skill_and_luck(it, "greedy", n_games=12, seed=1, metric="net_points"),
        lambda it: sim.check_strategy(it, n_games=10),
        lambda it: sim.Game([it, "greedy"], seed=1),
        lambda it: sim.Game([it, None], seed=1).view(),
    ],
)
def test_a_program_takes_part_in_analyses(analysis):
    assert str(analysis(bot()))
    assert any("ask" in line for log in logs() for line in log)


@pytest.mark.parametrize("command", ["", "no-such-program x", "'open", 7])
def test_a_command_that_cannot_run_is_refused_at_once(command):
    with pytest.raises(sim.InputError):
        sim.Program(command)


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
@pytest.mark.parametrize("rules", ["basic", "gin"])
def test_the_manuals_bot_beats_random_play(rules):
    page = (Path(__file__).parents[2] / "docs" / "programs.md").read_text(encoding="utf-8")
    Path("bot.js").write_text(re.search(r"```javascript\n(.*?)```", page, re.DOTALL)[1])
    run = sim.simulate({"bot": "program:node bot.js", "random": "random"}, 200, seed=1, rules=rules)
    assert run.summary().loc["bot", "net_points_low"] > 0
