"""Checks `what_if` against real games: is a predicted win rate the rate at which such positions are won?

    python tests/benchmarks/calibration.py                       # the manual's line-ups
    python tests/benchmarks/calibration.py expert greedy greedy --games 2000
    python tests/benchmarks/calibration.py expert expert --rollouts   # the default of `Rollouts.value`

Decisions are picked by chance from real games, each as likely as any other. The choice that was made there is
valued as `what_if` values it, with the real strategies named. Each line-up takes a few minutes.
"""

import argparse
import time

import numpy as np
import pandas as pd

import sim
from sim.analysis.positions.determinization import Imagined
from sim.analysis.stats.intervals import mean_interval
from sim.loading.names import resolve
from sim.runs.plan import Options
from sim.runs.replay import Steps, record_of

#: The rules, the line-up and the number of real games.
LINEUPS = [
    ("basic", ["expert", "expert"], 3000),
    ("basic", ["hoarder", "hoarder"], 3000),
    ("basic", ["greedy", "greedy"], 3000),
    ("basic", ["expert", "greedy"], 3000),
    ("basic", ["expert", "hoarder", "greedy"], 1500),
    ("basic", ["master", "master"], 1200),
    ("gin", ["gin-expert", "gin-baseline"], 3000),
]
#: Later decisions are left out: between two greedy players, the rare game of 1,000 turns would hold a sixth.
LAST_TURN = 100


def predictions(lineup, rules, n_games, each, n_imagined, seed, rollouts=False):
    """A row for each of about `each` decisions a game: the predicted and the real result."""
    strategies = dict(zip(map(str, range(len(lineup))), map(resolve, lineup), strict=True))
    run = sim.simulate(strategies, n_games, seed=seed, rules=rules, duplicate=False, n_jobs=1, progress=False)
    chance, tables, rows = np.random.default_rng(seed), {}, []
    share = each / (2 * run.games.turns.clip(upper=LAST_TURN).mean())
    seated = run.players.strategy.to_numpy().reshape(n_games, -1)
    won = run.players.won.to_numpy().reshape(n_games, -1)
    points = run.players.net_points.to_numpy().reshape(n_games, -1)
    for game in range(n_games):
        for _, view, choice in Steps.of(record_of(run, range(game, game + 1))).decisions:
            if view.turn > LAST_TURN or chance.random() > share:
                continue
            order = tuple(np.roll(seated[game], -view.seat))
            if order not in tables:
                own, *others = (strategies[name] for name in order)
                plan = Options(rules=run.rules).plan([own, *others])
                tables[order] = sim.Rollouts(own, others[0]) if rollouts else Imagined(plan)
            if rollouts:
                value = tables[order].value(view, choice, n_imagined, len(rows))
            else:
                winners, nets, *_ = tables[order].play(view, [choice], n_imagined, len(rows))
                value = (winners == view.seat).mean(), nets[..., view.seat].mean()
            real = won[game, view.seat], points[game, view.seat]
            rows.append((game, order[0], view.turn, *value, *real))
    return pd.DataFrame(rows, columns=["game", "who", "turn", "win_rate", "points", "won", "net_points"])


def gap(rows):
    """Predicted less real, in percentage points, with half the width of its 95% interval."""
    value, low, high = mean_interval(100 * (rows.win_rate - rows.won), rows.game)
    return f"{value:+.1f} ±{(high - low) / 2:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lineup", nargs="*")
    parser.add_argument("--rules", default="basic")
    parser.add_argument("--games", type=int, default=3000, help="real games of the line-up that you name")
    parser.add_argument("--each", type=float, default=4, help="positions from each game, on average")
    parser.add_argument("--imagined", type=int, default=200, help="imagined games for each position")
    parser.add_argument("--rollouts", action="store_true", help="check Rollouts in place of what_if")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    for rules, lineup, n_games in [(given.rules, given.lineup, given.games)] if given.lineup else LINEUPS:
        began = time.process_time()
        rows = predictions(lineup, rules, n_games, given.each, given.imagined, given.seed, given.rollouts)
        fifths = rows.groupby(pd.qcut(rows.win_rate.rank(method="first"), 5, labels=False))
        print(f"{', '.join(lineup)}: {len(rows):,} positions, {time.process_time() - began:.0f} s")
        print(f"  all        {gap(rows)}; net points {(rows.points - rows.net_points).mean():+.1f}")
        print("  predicted ", *(f"{100 * part.win_rate.mean():9.0f}" for _, part in fifths))
        print("  by fifth  ", *(gap(part) for _, part in fifths))
        print("  by player ", *(gap(part) for _, part in rows.groupby("who")))
        stages = rows.groupby(pd.qcut(rows.turn.rank(method="first"), 3, labels=False))
        print("  early, middle, late", *(gap(part) for _, part in stages))


if __name__ == "__main__":
    main()
