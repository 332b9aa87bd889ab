"""`run.plot`: the charts of one run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim.analysis.measures import Measures, mean_race, one_race
from sim.checks import whole_number
from sim.errors import InputError
from sim.report.charts import scores, standings, style
from sim.report.charts import seat_edge as seats
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.runs.run import Run


class Plots:
    """The charts of a run. Each draws on `ax`, or on a new figure, and returns the axes.

    None reads the moves, and a saved run is read one part at a time.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._colours = style.colours(run.labels)

    def __call__(self, ax: Axes | None = None) -> Axes:
        """The main chart: win rates, of matches too if the run has any."""
        return self.win_rates(ax) if self._run.match_rules is None else self.match_win_rates(ax)

    def win_rates(self, ax: Axes | None = None) -> Axes:
        """Each strategy's share of all games."""
        run = self._played()
        return standings.win_rates(run.summary(), run.n_games, run.n_players, self._colours, ax)

    def points(self, ax: Axes | None = None) -> Axes:
        """The points that each strategy scores, a game."""
        run = self._played()
        return standings.points(run.summary(), "points", run.n_games, run.n_players, self._colours, ax)

    def net_points(self, ax: Axes | None = None) -> Axes:
        """The points that each strategy scores less those that it pays, a game."""
        run = self._played()
        return standings.points(run.summary(), "net_points", run.n_games, run.n_players, self._colours, ax)

    def scores(self, ax: Axes | None = None) -> Axes:
        """The distribution of each strategy's winning scores."""
        measures = Measures(self._played())
        return scores.score_distribution(measures.scores, measures.n_games, self._colours, ax)

    def seats(self, ax: Axes | None = None) -> Axes:
        """Each seat's share of the games that had a winner."""
        measures = Measures(self._played())
        return seats.seat_advantage(measures.seat_table(), measures.n_games, ax)

    def match_win_rates(self, ax: Axes | None = None) -> Axes:
        """Each strategy's share of the matches, beside its share of the games."""
        return standings.match_win_rates(self._matches().summary(), self._colours, ax)

    def score_race(self, ax: Axes | None = None, *, match: int | None = None) -> Axes:
        """Running scores, game by game: the mean of all matches, or those of the one numbered `match`."""
        run = self._matches()
        target = getattr(run.match_rules, "target", None)
        n_matches = int(run.summary()["n_matches"].iloc[0])
        if match is None:
            title = f"Score race, mean of {count(n_matches, 'match')}"
            return standings.score_race(mean_race(run), title, run.n_games, target, self._colours, ax)
        race = one_race(run, whole_number("match", match, 0, n_matches - 1))
        title = f"Score race, match {match}"
        return standings.score_race(race, title, int(race["games"].max()), target, self._colours, ax)

    def __repr__(self) -> str:
        names = ["win_rates", "points", "net_points", "scores", "seats"]
        if self._run.match_rules is not None:
            names += ["match_win_rates", "score_race"]
        return f"Charts of a run: run.plot(), or run.plot.NAME() with {', '.join(names)}"

    def _played(self) -> Run:
        if not self._run.n_games:
            raise InputError("This run holds no games yet, so there is nothing to draw. Resume it first.")
        return self._run

    def _matches(self) -> Run:
        if self._run.match_rules is None:
            raise InputError("This chart needs matches, and this run has single games. Use sim.play_matches.")
        return self._played()
