import html
import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import sim
from sim.report.study import folder as report_folder
from sim.report.study.api import study_of_field, write_report
from sim.report.study.crib import crib_sheet
from sim.report.study.field import Field
from sim.runs.plan import Options
from tests.browser import browser, open_page  # noqa: F401
from tests.report.charts.layout import LONG_LABELS, faults

QUESTIONS = [
    "match",
    "wins most",
    "does not",
    "holding out",
    "luck",
    "deal size",
    "seat",
    "house rule",
    "end",
]


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def page_text(report):
    return html.unescape(re.sub(r"<style>.*</style>|<[^>]+>", "", report.page.read_text("utf-8"), flags=re.S))


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A report on seven strategies with awkward labels, and what is wrong with each of its charts."""
    names = ["greedy", "counter", "hoarder", "random", "defensive", "high-card", "expert"]
    lineup = dict(zip([*LONG_LABELS, "[a](b) | *c*"], names, strict=True))
    drawn, real = {}, report_folder._draw

    def draw(chart, colours):
        axes = []
        picture = real(
            chart._replace(draw=lambda ax, **look: (chart.draw(ax, **look), axes.append(ax))), colours
        )
        drawn[chart.name] = faults(axes[0])
        return picture

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report_folder, "_draw", draw)
        report = write_report(lineup, out=tmp_path_factory.mktemp("crowded"), seed=5, n_games=120)
    return report, drawn


@pytest.fixture
def no_charts(monkeypatch):
    """Drawing takes most of a small report's time."""
    monkeypatch.setattr(
        report_folder, "_draw", lambda chart, _: (b"", report_folder._Picture(chart.name, 1, 1))
    )


def test_the_crib_sheet_lists_its_rules_and_places_them_between_plain_play_and_master():
    section = crib_sheet(Field([], Options(seed=1, rules="gin"), n_games=3000))
    rules, shares = (table.data for table in section.tables)
    assert 1 <= len(rules) <= 8 and rules.rule.str.fullmatch(r"\d\. (When|Always) .*\.").all()
    assert list(shares.index) == ["gin-baseline", "crib sheet", "master"]
    assert shares.match_win_rate.is_monotonic_increasing


def test_every_question_is_answered(crowded):
    report, _ = crowded
    assert len(report.findings) == len(QUESTIONS)
    for words, (question, answer) in zip(QUESTIONS, report.findings.items(), strict=True):
        assert words in question
        assert answer in page_text(report)
    assert not re.search(r"\b(nan|inf|None)\b", page_text(report))


def test_an_answer_is_one_sentence_without_intervals_or_option_names(crowded):
    for answer in crowded[0].findings.values():
        for label in LONG_LABELS:
            answer = answer.replace(label, "it")
        assert not re.search(r"\. |\(\S+ to \S+\)|[=_]|\d\.\d\d", answer)


def test_no_chart_has_text_cut_off_or_overlapping(crowded):
    _, drawn = crowded
    assert len(drawn) >= 15
    assert {name: found for name, found in drawn.items() if found} == {}


def test_the_markdown_says_the_same_and_links_every_file(crowded):
    report, _ = crowded
    rendered = (
        MarkdownIt("commonmark").enable("table").render((report.folder / "README.md").read_text("utf-8"))
    )
    text = html.unescape(re.sub(r"<[^>]+>", "", rendered))
    assert all(
        words in text for words in [*report.findings.values(), *LONG_LABELS, "[a](b) | *c*", report.command]
    )
    links = set(re.findall(r'(?:src|href)="([^"]+)"', rendered))
    assert links == set(files(report.folder)) - {"index.html", "README.md", "report.json"}


def test_labels_are_no_formula_and_pick_no_path(crowded):
    report, _ = crowded
    assert "'=1+1 ../ü" in set(pd.read_csv(report.folder / "tables" / "standings.csv").strategy)
    assert all(
        re.fullmatch(r"((charts|tables)/)?[\w-]+\.\w+", name, re.ASCII) for name in files(report.folder)
    )


def test_the_standings_add_up(crowded):
    report, _ = crowded
    table, pairs = (pd.read_csv(report.folder / "tables" / f"{n}.csv") for n in ("standings", "head-to-head"))
    by_size = table.groupby("n_players")
    assert list(by_size.n_games.nunique()) == [1, 1, 1]
    assert list(by_size.net_points.sum()) == pytest.approx([0, 0, 0], abs=1e-4)
    assert len(pairs) == 7 * 6
    two = table[table.n_players == 2].set_index("strategy")
    assert dict(two.win_rate) == pytest.approx(dict(pairs.groupby("strategy").win_rate.mean()), abs=1e-5)
    assert two.win_rate.idxmin() == r"$\frac$ <b>x</b>"  # random


@pytest.mark.parametrize("width, dark", [(1200, False), (360, True)])
def test_the_page_in_a_browser(crowded, open_page, width, dark):  # noqa: F811
    report, drawn = crowded
    page = open_page(report.page, width=width, dark=dark)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("img").first.bounding_box()["y"] < 800
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth > 0).length") == len(drawn)
    assert set(page.locator("#strategies dt").all_inner_texts()) == {*LONG_LABELS, "[a](b) | *c*"}
    assert page.evaluate(
        "[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)"
    )
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(re.search(r"\d+", paper)[0]) < 128) == dark
    for target in page.evaluate("[...document.links].map(link => link.getAttribute('href'))"):
        assert page.locator(target).count() == 1 if target[0] == "#" else (report.folder / target).is_file()
    page.get_by_role("link", name="Seats", exact=True).click()
    assert 0 <= page.locator("#seats h2").bounding_box()["y"] < 100


def test_the_command_on_the_page_writes_the_same_report(tmp_path, monkeypatch, no_charts):
    monkeypatch.chdir(tmp_path)
    rules = {"aces": "either", "multiple_melds": True, "hand_size": 10}
    report = write_report(["high-card", "counter"], rules=rules, n_games=24, n_jobs=1)
    assert report.folder.resolve() == tmp_path.resolve() / "reports" / "latest"
    assert report.command in page_text(report) and report.seed == 1
    assert "cannot be dealt to six players" in page_text(report)
    before = files(report.folder)

    command = [sys.executable, "-m", "sim", *shlex.split(report.command)[1:], "--jobs", "2"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    after = files(report.folder)
    assert before.keys() == after.keys()
    assert all(after[name] == before[name] for name in before if name.endswith(".csv"))
    assert after["charts/win-rates.png"].startswith(b"\x89PNG")


class Mine(sim.Strategy):
    """Throws its lowest card."""

    unused: int = 0

    def discard(self, view):
        return view.lowest(view.discardable)


def test_one_strategy_meets_the_built_ins_and_one_game_claims_nothing(tmp_path, no_charts):
    report = write_report(Mine(unused=2), out=tmp_path, seed=1, n_games=1)
    assert report.command == "sim.write_report([Mine(unused=2)], n_games=1, seed=1)"
    text = page_text(report)
    assert all(words in text for words in ("Throws its lowest card.", "hoarder", "Copies of Mine(unused=2)"))
    assert not re.search(r"\b(nan|inf)\b", text)
    *claims, _endings = report.findings.values()
    assert [claim for claim in claims if not re.search("no.* clear|not settle|luck", claim, re.I)] == []


def test_rules_under_which_nobody_wins(tmp_path):
    options = Options(rules={"max_turns": 1, "hand_size": 1}, seed=1, n_jobs=1)
    study = study_of_field(Field(["greedy", "random"], options, n_games=2), "", progress=False)
    texts = [finding.text for section in study.sections for finding in section.findings]
    assert "Nobody went out in these games." in texts
    assert not re.search(r"\b(nan|inf)\b", " ".join(texts))


def test_gin_is_spoken_of_in_its_own_words(tmp_path, no_charts):
    report = write_report(
        ["gin-baseline", "gin-seeker"], out=tmp_path, rules="oklahoma", n_games=400, n_jobs=1
    )
    text = page_text(report)
    assert all(
        words in text for words in ("Gin Rummy", "Won by undercut", "must knock", "upcard sets knock limit")
    )
    assert not re.search(r"(?<!Gin )\b[Rr]ummy(?!-sim)", text)
    assert "--rules gin --rule knock_limit=upcard" in report.command
    # Only the seeker ever holds out, so only it can differ from a copy that must knock.
    worth = pd.read_csv(tmp_path / "tables" / "holding-worth.csv", index_col="strategy").net_points
    assert worth["gin-baseline"] == 0 and worth["gin-seeker"] != 0
    assert "gin-seeker" in report.findings["Does holding out for gin pay, and when?"]


def test_a_saved_run_is_reported_without_its_moves_or_a_game_played(tmp_path, monkeypatch):
    run = sim.play_matches(
        [Mine(), "greedy", "hoarder"], 90, seed=3, rules={"jokers": 1}, out=tmp_path / "run"
    )
    monkeypatch.setattr("sim.runs.simulation._run", None)
    report = write_report(run=tmp_path / "run", out=tmp_path / "report")
    assert (report.seed, shlex.split(report.command)[-2:]) == (3, ["--run", str(tmp_path / "run")])
    assert "“one joker”" in page_text(report)
    assert "Who wins a match to 100 points?" in report.findings
    table = pd.read_csv(report.folder / "tables" / "standings.csv", index_col="strategy")
    for column in "win_rate", "win_rate_low", "points_high", "net_points":
        assert dict(table[column]) == pytest.approx(dict(run.summary()[column]), abs=1e-6)


def test_the_report_on_a_run_gives_what_rummy_scored(tmp_path, no_charts):
    run = sim.simulate(["greedy", "hoarder"], 200, seed=1, record=False)
    table = pd.read_csv(write_report(run=run, out=tmp_path).folder / "tables" / "endings.csv", index_col=0)
    scores = (
        run.players.groupby("game")["points"]
        .max()
        .groupby(run.games.set_index("game")["outcome"], observed=True)
    )
    for ending, outcome in ("went rummy", "rummy"), ("went out without rummy", "out"):
        assert round(table.loc[ending, "rate"] * run.n_games) == scores.size()[outcome]
        assert table.loc[ending, "score"] == pytest.approx(scores.mean()[outcome])


class Broken(sim.Strategy):
    def discard(self, view):
        raise ValueError("broken")


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
def test_a_failing_strategy_leaves_the_old_report(crowded):
    report, _ = crowded
    before = files(report.folder)
    with pytest.raises(sim.StrategyError, match="Broken"):
        write_report([Broken, "greedy"], out=report.folder, n_games=2, n_jobs=1)
    assert files(report.folder) == before


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"strategies": ["gredy"]}, "Did you mean 'greedy'"),
        ({"strategies": {"greedy", "random"}}, "no order"),
        ({"rules": {"hand_size": 30}}, "too large"),
        ({"seed": -1}, "seed"),
        ({"n_games": 0}, "n_games"),
        ({"n_games": 10**11}, "n_games"),
        ({"n_games": 5, "full": True}, "Give one"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"full": "yes"}, "True or False"),
        ({"run": "nowhere", "seed": 0}, "takes no 'seed'"),
        ({"run": "nowhere"}, "nowhere"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sim.SimError, match=message):
        write_report(**arguments)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_of_other_files_is_refused_before_any_game(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(sim.InputError, match="holds other files"):
        write_report([Broken, "greedy"], out=tmp_path)
    assert files(tmp_path) == {"index.html": b"mine"}
