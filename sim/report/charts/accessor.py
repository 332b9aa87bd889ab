"""`run.plot`: the charts of one run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from sim.analysis.measures import Measures
from sim.analysis.races import mean_race, one_race
from sim.analysis.result import Look
from sim.checks import whole_number
from sim.errors import InputError
from sim.report.charts import standings
from sim.text import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sim.runs.run import Run


class Plots:
    """The charts of a run. Each draws on `ax`, or on a new figure, and returns the axes.

    Each takes `legend=`, `title=` and `palette=`. None reads the moves, and a saved run is read one part at
    a time.
    """

    def __init__(self, run: Run) -> None:
        self._run = run

    def __call__(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The main chart: win rates, of matches too if the run has any."""
        return (
            self.win_rates(ax, **look) if self._run.match_rules is None else self.match_win_rates(ax, **look)
        )

    def win_rates(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """Each strategy's share of all games."""
        run = self._played()
        return standings.ranked(run.summary(), "win_rate", run.n_games, run.n_players, ax, **look)

    def points(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The points that each strategy scores, a game."""
        run = self._played()
        return standings.ranked(run.summary(), "points", run.n_games, run.n_players, ax, **look)

    def net_points(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The points that each strategy scores less those that it pays, a game."""
        run = self._played()
        return standings.ranked(run.summary(), "net_points", run.n_games, run.n_players, ax, **look)

    def scores(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The distribution of each strategy's winning scores."""
        measures = Measures(self._played())
        return standings.score_distribution(measures.scores, measures.n_games, ax, **look)

    def endings(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """The share of games that end in each way."""
        measures = Measures(self._played())
        return standings.endings(measures.ending_table(), measures.n_games, ax, **look)

    def seats(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """Each seat's share of the games that had a winner."""
        measures = Measures(self._played())
        return standings.seat_advantage(measures.seat_table(), measures.n_games, ax, **look)

    def match_win_rates(self, ax: Axes | None = None, **look: Unpack[Look]) -> Axes:
        """Each strategy's share of the matches, beside its share of the games."""
        return standings.match_win_rates(self._matches().summary(), ax, **look)

    def score_race(self, ax: Axes | None = None, *, match: int | None = None, **look: Unpack[Look]) -> Axes:
        """Running scores, game by game: the mean of all matches, or those of the one numbered `match`."""
        run = self._matches()
        target = getattr(run.match_rules, "target", None)
        n_matches = int(run.summary()["n_matches"].iloc[0])
        if match is None:
            title = f"Score race, mean of {count(n_matches, 'match')}"
            return standings.score_race(mean_race(run), title, run.n_games, target, ax, **look)
        race = one_race(run, whole_number("match", match, 0, n_matches - 1))
        title = f"Score race, match {match}"
        return standings.score_race(race, title, int(race["games"].max()), target, ax, **look)

    def __repr__(self) -> str:
        names = ["win_rates", "points", "net_points", "scores", "endings", "seats"]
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
