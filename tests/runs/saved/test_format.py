import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sim
from tests.runs.parallel.support import LINEUP, Lowest, assert_same, contents, manifest, small_parts

DATA = Path(__file__).parents[2] / "data"
TABLES = ["games", "players", "moves", "matches"]
PART = "part-00000001.parquet"


@pytest.fixture(scope="module")
def run():
    lineup = {"../a": "greedy", "=1+1": "random", "<b>ü</b>": "greedy", "NA": "random"}
    return sim.play_matches(lineup, 25, match_games=4, seed=1, rules={"jokers": 2, "stock_out": "turn_over"})


@pytest.fixture(scope="module")
def saved(run, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        small_parts(patch)
        return run.save(tmp_path_factory.mktemp("saved") / "run")


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "run")


def edit(folder, change):
    document = manifest(folder)
    change(document)
    (folder / "run.json").write_text(json.dumps(document))


def test_a_loaded_run_equals_the_one_saved(run, saved, tmp_path):
    for loaded in (sim.load(saved), sim.load(sim.load(saved).save(tmp_path))):
        assert_same(loaded, run)
        for name in (
            "seed",
            "rules",
            "labels",
            "compiled",
            "duplicate",
            "match_rules",
            "n_games",
            "complete",
        ):
            assert getattr(loaded, name) == getattr(run, name)


def test_labels_pick_no_path(saved):
    names = {str(path.relative_to(saved.parent)) for path in contents(saved.parent)}
    assert names == {"run/run.json", *(f"run/{t}/part-0000000{n}.parquet" for t in TABLES for n in range(3))}


@pytest.mark.parametrize("table", TABLES)
def test_every_part_has_one_schema(saved, table):
    first, *others = map(pq.read_schema, sorted((saved / table).iterdir()))
    assert others == [first, first]
    assert {kind.index_type for kind in first.types if pa.types.is_dictionary(kind)} == {pa.int32()}


@pytest.mark.parametrize("table", TABLES)
def test_pandas_duckdb_and_polars_read_the_folder(run, folder, table):
    duckdb = pytest.importorskip("duckdb")
    expected = getattr(run, table)
    pd.testing.assert_frame_equal(pd.read_parquet(folder / table), expected, check_categorical=False)
    rows = duckdb.execute("select * from read_parquet(?)", [str(folder / table / "*.parquet")]).fetchall()
    assert rows == list(map(tuple, expected.astype(object).where(expected.notna(), None).to_numpy()))
    assert pytest.importorskip("polars").read_parquet(folder / table).rows() == rows


def test_a_saved_run_or_other_files_are_never_overwritten(run, folder):
    (folder.parent / "run.json").write_text('{"mine": 1}')
    before = contents(folder.parent)
    for place, message in [(folder, "already holds a saved run"), (folder.parent, "holds other files")]:
        with pytest.raises(sim.InputError, match=message):
            run.save(place)
        with pytest.raises(sim.InputError, match=message):
            sim.simulate(LINEUP, 10, out=place)
    with pytest.raises(sim.InputError, match="holds other files"):
        sim.simulate(LINEUP, 10, out=folder.parent, resume=True)
    assert contents(folder.parent) == before


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "is missing": Path.unlink,
    "is cut short": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "was altered": flip,
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("fault", DAMAGE)
def test_a_damaged_part_is_named(folder, table, fault):
    opened = sim.load(folder)
    DAMAGE[fault](folder / table / PART)
    for use in (lambda: sim.load(folder), lambda: opened.read(table), opened.verify):
        with pytest.raises(sim.StorageError, match=f"{table}/{PART}' {fault}"):
            use()


def test_a_damaged_run_is_not_resumed(tmp_path):
    sim.simulate(LINEUP, 1, out=tmp_path)
    flip(tmp_path / "moves" / "part-00000000.parquet")
    with pytest.raises(sim.StorageError, match="was altered"):
        sim.simulate(LINEUP, 2, out=tmp_path, resume=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format_version=4, parts=None), "format version 4.*Upgrade"),
        (lambda d: d.pop("seed"), "'seed' is missing"),
        (lambda d: d.update(record="yes"), "'record' has a wrong value"),
        (lambda d: d["rules"].update(aces="high"), "damaged.*aces"),
        (lambda d: d["parts"].pop(1), f"lacks {PART}"),
        (lambda d: d["parts"].pop(), "of 25"),
        (lambda d: d["parts"][1].update(name="../other.parquet"), f"lacks {PART}"),
        (lambda d: d["parts"][1]["files"].pop("moves"), "'moves' is missing"),
        (lambda d: d["lineup"][0].update(label="other"), "unknown value '../a'"),
    ],
)
def test_a_wrong_manifest_is_refused(folder, change, message):
    edit(folder, change)
    with pytest.raises(sim.StorageError, match=message):
        sim.load(folder).summary()


def test_a_cut_manifest_and_a_wrong_folder_are_refused(folder):
    (folder / "run.json").write_text((folder / "run.json").read_text()[:200])
    with pytest.raises(sim.StorageError, match=r"run\.json' is damaged"):
        sim.load(folder)
    with pytest.raises(sim.InputError, match=r"it has no run\.json"):
        sim.load(folder.parent)
    with pytest.raises(sim.InputError, match="no such folder"):
        sim.load(folder / "gone")


def test_another_version_of_play_loads_but_plays_no_more(tmp_path):
    sim.simulate(LINEUP, 4, record=False, out=tmp_path)
    edit(tmp_path, lambda d: d.update(play_version=0))
    assert len(sim.load(tmp_path).games) == 4
    with pytest.raises(sim.InputError, match="version of play is 0"):
        sim.load(tmp_path).game_moves(0)
    with pytest.raises(sim.InputError, match="version of play was 0"):
        sim.simulate(LINEUP, 8, record=False, out=tmp_path, resume=True)


def test_a_saved_name_is_never_imported(tmp_path):
    (tmp_path / "bot.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n")
    folder = sim.simulate(LINEUP, 4, record=False).save(tmp_path / "run")
    edit(folder, lambda d: d["lineup"][0].update(builtin=f"{tmp_path}/bot.py:Bot"))
    with pytest.raises(sim.InputError, match="needs the class"):
        sim.load(folder).game_moves(0)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [b"", b"\0" * 500, b'{\n "for'])
def test_a_blank_manifest_is_called_damaged(folder, content):
    (folder / "run.json").write_bytes(content)
    for use in (lambda: sim.load(folder), lambda: sim.simulate(LINEUP, 9, out=folder, resume=True)):
        with pytest.raises(sim.StorageError, match=r"run\.json' is damaged"):
            use()


def test_some_games_are_read_from_any_row_group(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.runs.saved.parts._ROW_GROUP", dict.fromkeys(TABLES, 1))
    whole = sim.simulate(LINEUP, 600, seed=1)
    loaded = sim.load(whole.save(tmp_path))
    for table in TABLES[:3]:
        assert pq.read_metadata(tmp_path / table / "part-00000000.parquet").num_row_groups > 2
        for games in [*([game] for game in range(0, 600, 23)), [3, 599], range(5, 590, 3)]:
            assert loaded.read(table, games).equals(whole.read(table, games))


def test_a_part_that_changes_after_a_replay_is_checked_again(folder):
    loaded = sim.load(folder)
    loaded.game_moves(50)
    flip(folder / "moves" / PART)
    os.utime(folder / "moves" / PART, (1, 1))
    with pytest.raises(sim.StorageError, match="was altered"):
        loaded.game_moves(50)


OKLAHOMA = {"game": "gin", "knock_limit": "upcard", "card_points": {"Qs": 40}}


@pytest.mark.parametrize(
    ("name", "tables", "seed", "labels", "rules"),
    [
        ("format-1/games", TABLES[:3], 1, ("greedy", "ü"), {"jokers": 1, "max_turns": 24}),
        ("format-1/matches", ["games", "players", "matches"], 2, ("greedy", "high-card", "counter"), {}),
        ("format-2/gin", TABLES, 3, ("gin-expert", "gin-baseline"), OKLAHOMA),
        ("format-2/games", TABLES[:3], 4, ("greedy", "ü"), {"max_turns": 24}),
        ("format-2/matches", ["games", "players", "matches"], 6, ("greedy", "random"), {}),
        ("format-2/learned", TABLES[:2], 6, ("player", "gin-baseline"), {"game": "gin"}),
    ],
)
def test_a_run_of_each_format_opens_whole(name, tables, seed, labels, rules):
    """The folders and their rows as CSV are never made again: every release must read them as they are."""
    run = sim.load(DATA / name)
    assert (run.seed, run.labels, run.rules, run.complete) == (seed, labels, sim.Rules(**rules), True)
    for table in tables:
        expected = (DATA / f"{name}-{table}.csv").read_text(encoding="utf-8")
        stored = run.read(table).drop(columns="score", errors="ignore")
        assert stored.to_csv(index=False, lineterminator="\n") == expected
    assert list(run.summary().n_games) == [len(run.games)] * len(labels)


@pytest.mark.parametrize("name", ["format-1/matches", "format-2/matches"])
def test_an_earlier_format_gets_its_running_scores_from_the_points(name, tmp_path):
    run = sim.load(DATA / name)
    players = run.players
    assert players.score.equals(players.groupby(["match", "strategy"]).points.cumsum() - players.points)
    games = [1, 2, run.n_games - 1]
    assert list(run.read("players", games, "score").score) == list(players.score[players.game.isin(games)])
    assert run.read("players", []).empty and players.score.any()
    assert sim.load(run.save(tmp_path)).players.equals(players)


def test_games_of_format_1_load_into_wide_types_and_resume_with_one_schema(tmp_path):
    folder = shutil.copytree(DATA / "format-1" / "games", tmp_path / "run")
    assert sim.load(folder).moves.dtypes[["held", "card_rank", "meld"]].tolist() == [
        "int16",
        "Int16",
        "Int16",
    ]
    lineup, options = {"greedy": "greedy", "ü": Lowest}, {"seed": 1, "rules": sim.load(folder).rules}
    # The saved fingerprint of a class holds for one version of Python only.
    resumed = sim.simulate(lineup, 30, out=folder, resume=True, same_strategy=True, **options)
    assert_same(resumed, sim.simulate(lineup, 30, **options))
    assert manifest(folder)["format_version"] == 1
    assert len({str(pq.read_schema(part)) for part in (folder / "moves").iterdir()}) == 1


@pytest.mark.parametrize(
    ("name", "lineup", "flags"),
    [
        ("format-1/matches", ["greedy", "high-card", "counter"], {}),
        ("format-2/gin", ["gin-expert", "gin-baseline"], {}),
        ("format-2/matches", LINEUP, {}),
        ("format-2/games", {"greedy": "greedy", "ü": Lowest}, {"same_strategy": True}),
        ("format-2/learned", [DATA / "format-2" / "player.npz", "gin-baseline"], {}),
    ],
)
def test_a_run_of_each_format_resumes(tmp_path, name, lineup, flags):
    """The saved games equal those of a new run, so a saved learned player also plays as it did."""
    folder = shutil.copytree(DATA / name, tmp_path / "run")
    old = sim.load(folder)
    play, options = sim.simulate, {"rules": old.rules, "record": old.recorded, "compile": False}
    if match := old.match_rules:
        play, options = sim.play_matches, options | {"target": match.target, "match_games": match.games}
    resumed = play(lineup, 24, out=folder, resume=True, **options, **flags)
    assert_same(resumed, play(lineup, 24, seed=old.seed, **options))
    for table in manifest(folder)["parts"][0]["files"]:
        first, *others = map(pq.read_schema, sorted((folder / table).iterdir()))
        assert others and all(schema == first for schema in others)
        assert len(pytest.importorskip("polars").read_parquet(folder / table)) == len(resumed.read(table))


def test_a_run_of_an_earlier_master_opens_but_is_not_played_by_this_one(tmp_path):
    folder = shutil.copytree(DATA / "first-master" / "run", tmp_path / "run")
    edit(folder, lambda document: [one.update(compiled=False) for one in document["lineup"]])
    before, lineup = contents(folder), ["master", "expert"]
    assert list(sim.load(folder).summary().n_games) == [20, 20]
    for vouched in (False, True):
        with pytest.raises(sim.InputError, match=r"'master' has been trained anew.*rummy-sim that began it"):
            sim.simulate(
                lineup, 30, record=False, compile=False, out=folder, resume=True, same_strategy=vouched
            )
        with pytest.raises(sim.InputError, match=r"'master' has been trained anew.*rummy-sim that played it"):
            sim.load(folder, lineup if vouched else None, same_strategy=vouched).game_moves(0)
    assert contents(folder) == before
    with_its_weights = sim.load(folder, [DATA / "first-master" / "two.npz", "expert"], same_strategy=True)
    assert len(with_its_weights.game_moves(19))


def test_a_run_of_this_master_resumes_and_replays_on_another_python(tmp_path):
    lineup, options = ["master", "greedy"], {"seed": 1, "record": False, "compile": False}
    sim.simulate(lineup, 4, out=tmp_path, **options)
    edit(tmp_path, lambda document: document["lineup"][0].update(fingerprint="of other bytecode"))
    assert len(sim.load(tmp_path).game_moves(3))
    assert_same(
        sim.simulate(lineup, 6, out=tmp_path, resume=True, **options), sim.simulate(lineup, 6, **options)
    )
