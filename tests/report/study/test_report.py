import html
import os
import re
import shlex

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import sim
from sim.cli import main
from sim.report.study import content, crib, players
from sim.report.study.api import write_report
from sim.report.study.content import Chart, Finding, Picture, Section, Table, bar_chart
from sim.report.study.field import Field
from sim.rules.rules import game_of
from sim.runs.plan import Options
from tests.browser import browser, open_page  # noqa: F401
from tests.compiling import unoptimised
from tests.report.charts.layout import LONG_LABELS, faults, new_axes
from tests.report.study.captions import unfounded

pytestmark = pytest.mark.usefixtures("quick_to_compile")

LABELS = [*LONG_LABELS, "[a](b) | *c*"]
OWN_WORDS = {
    "oklahoma": ["Gin Rummy", "Won by undercut", "must knock", "upcard sets knock limit", "down to 3 cards"],
    "500": ["end by a player going out", "its leads over each other player", "gains points with"],
    "indian": ["Won by a declaration", "Won by a drop", "Each joker dealt is worth +"],
}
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


def written(patch, *strategies, look=None, **options):
    """A report and its Study. Drawing is slow, so it is done only for a `look` at each chart."""
    studies, draw, render = [], content._draw, content.render

    def drawn(chart, colours):
        if look is None:
            return Picture(b"", chart.name, 1, 1)
        return draw(Chart(chart.name, lambda ax, **how: look(chart.name, chart.draw(ax, **how))), colours)

    patch.setattr(content, "_draw", drawn)
    patch.setattr(content, "render", lambda study: studies.append(study) or render(study))
    return write_report(*strategies, n_jobs=1, **options), studies[0]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A report on seven strategies with awkward labels, its Study, and the axes of each chart."""
    names = ["greedy", "greedy", "hoarder", "random", "greedy", "greedy", "expert"]
    lineup, axes = dict(zip(LABELS, names, strict=True)), {}
    with pytest.MonkeyPatch.context() as patch:
        out = tmp_path_factory.mktemp("crowded")
        return *written(patch, lineup, look=axes.__setitem__, out=out, seed=5, n_games=240), axes


@pytest.fixture(scope="module")
def crowded(whole):
    return whole[0], whole[2]


def test_each_figure_of_a_caption_is_in_its_chart_and_its_table(whole):
    assert unfounded(whole[1].sections, LABELS) == []


@pytest.mark.parametrize("text", ["Between, 1.3 points.", "It is 0.9 points (0.5 to 2.1).", "Off it, 7.7."])
def test_a_figure_that_the_chart_lacks_is_noticed(text):
    table = pd.DataFrame({"x": [0.9, 1.7], "x_low": [0.5, 1.4], "x_high": [1.2, 2.1], "other": 7.7})
    finding = Finding(text, bar_chart("a", table, "x", "", ""))
    assert len(unfounded([Section("", "", [finding], "", [Table("", table)])])) == 1


@pytest.mark.parametrize("rules", ["oklahoma", "500", "indian"])
def test_each_game_is_spoken_of_truly_and_in_its_own_words(rules, tmp_path, monkeypatch):
    game = game_of(Options(rules=rules).rules)
    pair = [game.baseline, game.holder or game.strongest]
    report, study = written(monkeypatch, pair, out=tmp_path, rules=rules, n_games=240)
    text = page_text(report)
    assert unfounded(study.sections) == []
    assert {question.words for question in game.questions} < set(report.findings)
    assert not re.search(r"\b(nan|inf|None)\b|\brummy\b(?!-sim)", text)
    assert all(words in text for words in OWN_WORDS[rules])
    if game.holding:
        assert "--rules gin --rule knock_limit=upcard" in report.command
        # Only the seeker ever holds out, so only it can differ from a copy that must knock.
        worth = pd.read_csv(tmp_path / "tables" / "holding-worth.csv", index_col="strategy").net_points
        assert worth["gin-baseline"] == 0 and worth["gin-seeker"] != 0
        assert "gin-seeker" in report.findings["Does holding out for gin pay, and when?"]


class Small(Field):
    def size(self, budget, lineups):
        return 2000


def one_round(field):
    """Runs in the other process, where nothing is patched. hoarder is quicker to compile than master."""
    crib._ROUNDS, crib._BEST = 1, "hoarder"
    with unoptimised(level=1):
        return crib.crib_sheet(field), os.getpid()


def test_the_crib_sheet_is_found_in_another_process_and_improves_on_plain_play(monkeypatch):
    monkeypatch.setattr(crib, "local_threads", lambda n_jobs: 2)
    monkeypatch.setattr(crib, "crib_sheet", one_round)
    field = Small(["greedy", "expert"], Options(seed=1))
    field.named = []
    with crib.begun(field) as result:
        (section, n_games), process = result()
    assert process != os.getpid() and n_games > 2000
    rules, shares = (table.data for table in section.tables)
    assert len(rules) and rules.index.str.match(r"\d\. \w").all()
    shares = shares.xs("expert", level="opponent").match_win_rate
    assert shares["greedy"] < shares["crib sheet"]
    assert unfounded([section]) == []
    # The same pair has the same figure wherever it stands.
    matches = players.match_play(field, ("hoarder", "expert")).tables[0].data
    assert shares["hoarder"] == matches.match_win_rate["hoarder"]


def test_every_question_is_answered(crowded):
    report, _ = crowded
    assert len(report.findings) == len(QUESTIONS)
    for words, (question, answer) in zip(QUESTIONS, report.findings.items(), strict=True):
        assert words in question
        assert answer in page_text(report)
    assert not re.search(r"\b(nan|inf|None)\b", page_text(report))


def test_an_answer_has_an_interval_or_claims_nothing_and_names_no_option(crowded):
    for answer in crowded[0].findings.values():
        for label in LABELS:
            answer = answer.replace(label, "it")
        assert re.search(r"\(\S+ to \S+\)|no clear|No rule clearly|do not settle", answer)
        assert not re.search(r"[=_]", answer)


def test_the_two_measures_of_the_first_seat_name_who_played(whole):
    findings = {one.chart.name: one for section in whole[1].sections for one in section.findings if one.chart}
    for name, who in ("seats", "copies of"), ("deal-size-first-seat-edge", "against greedy"):
        assert who in findings[name].text and who in " ".join(whole[2][name].get_title().split())


def test_no_chart_has_text_cut_off_or_overlapping(crowded):
    _, drawn = crowded
    assert len(drawn) >= 15
    assert {name: found for name, ax in drawn.items() if (found := faults(ax))} == {}
    assert files(crowded[0].folder)["charts/match-win-rates.png"].startswith(b"\x89PNG")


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
    assert page.locator("table").first.bounding_box()["y"] < 1600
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


def test_the_command_on_the_page_writes_the_same_report_on_two_cores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rules = {"aces": "either", "multiple_melds": True, "hand_size": 10}
    report, _ = written(monkeypatch, ["hoarder", "greedy"], rules=rules, n_games=24)
    assert report.folder.resolve() == tmp_path.resolve() / "reports" / "latest"
    assert report.command in page_text(report) and report.seed == 1
    assert "cannot be dealt to six players" in page_text(report)
    before = files(report.folder)
    report.page.unlink()
    assert main([*shlex.split(report.command)[1:], "--jobs", "2"]) == 0
    assert files(report.folder) == before


class Mine(sim.Strategy):
    """Throws its lowest card."""

    unused: int = 0

    def discard(self, view):
        return view.lowest(view.discardable)


def test_a_class_is_named_in_python_and_one_game_claims_nothing(tmp_path, monkeypatch):
    report, _ = written(monkeypatch, [Mine(unused=2), "greedy"], out=tmp_path, seed=1, n_games=1)
    assert report.command == "sim.write_report([Mine(unused=2), 'greedy'], n_games=1, seed=1)"
    text = page_text(report)
    assert all(words in text for words in ("Throws its lowest card.", "Plain play: take"))
    assert not re.search(r"\b(nan|inf)\b", text)
    *claims, _endings = report.findings.values()
    assert [claim for claim in claims if not re.search("no.* clear|not settle|skill", claim, re.I)] == []


def test_rules_under_which_nobody_wins(tmp_path, monkeypatch):
    rules = {"max_turns": 1, "hand_size": 1}
    _, study = written(monkeypatch, ["greedy", "hoarder"], out=tmp_path, rules=rules, n_games=2)
    assert unfounded(study.sections) == []
    texts = [finding.text for section in study.sections for finding in section.findings]
    assert "Nobody went out in these games." in texts
    assert not re.search(r"\b(nan|inf)\b", " ".join(texts))


def test_a_saved_run_is_reported_without_its_moves_or_a_game_played(tmp_path, monkeypatch):
    run = sim.play_matches(
        [Mine(), "greedy", "hoarder"], 90, seed=3, rules={"jokers": 1}, out=tmp_path / "run"
    )
    monkeypatch.setattr("sim.runs.simulation._run", None)
    report, _ = written(monkeypatch, run=tmp_path / "run", out=tmp_path / "report")
    assert (report.seed, shlex.split(report.command)[-2:]) == (3, ["--run", str(tmp_path / "run")])
    assert "“one joker”" in page_text(report)
    assert "Who wins a match to 100 points?" in report.findings
    table = pd.read_csv(report.folder / "tables" / "standings.csv", index_col="strategy")
    for column in "win_rate", "win_rate_low", "points_high", "net_points":
        assert dict(table[column]) == pytest.approx(dict(run.summary()[column]), abs=1e-6)


def test_the_report_on_a_run_gives_what_rummy_scored(tmp_path, monkeypatch):
    run = sim.simulate(["greedy", "hoarder"], 200, seed=1, record=False)
    written(monkeypatch, run=run, out=tmp_path)
    table = pd.read_csv(tmp_path / "tables" / "endings.csv", index_col=0)
    scores = (
        run.players.groupby("game")["points"]
        .max()
        .groupby(run.games.set_index("game")["outcome"], observed=True)
    )
    for ending, outcome in ("went rummy", "rummy"), ("went out without rummy", "out"):
        assert round(table.loc[ending, "rate"] * run.n_games) == scores.size()[outcome]
        assert table.loc[ending, "score"] == pytest.approx(scores.mean()[outcome])


def test_where_every_seat_scores_a_win_counts_only_its_own_points_even_below_zero(tmp_path, monkeypatch):
    run = sim.simulate(["greedy", "random"], 300, seed=1, rules={"game": "500", "max_turns": 4}, record=False)
    written(monkeypatch, run=run, out=tmp_path)
    wins, scores = (
        pd.read_csv(tmp_path / "tables" / f"{name}.csv", index_col=0) for name in ("wins", "scores")
    )
    points = run.games.groupby("winner", observed=True).points
    assert dict(wins.winner_points) == pytest.approx(dict(points.mean()), abs=1e-5)
    assert scores.points.min() == points.min().min() < 0
    assert run.plot.scores(new_axes()).get_xlim()[0] <= scores.points.min()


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
