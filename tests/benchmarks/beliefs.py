"""Checks `beliefs` against real games: its Brier score beside an even share's, and its calibration.

    python tests/benchmarks/beliefs.py                           # the manual's line-ups
    python tests/benchmarks/beliefs.py greedy expert expert --games 1000

The first strategy asks about the next seat's hand at its discards, and names its real opponents. Positions
after a reshuffle are left out, since an even share is then too easy to beat.
"""

import argparse
import time

import numpy as np
import pandas as pd

import sim
from sim.analysis.positions.beliefs import reader_of
from sim.loading.names import resolve
from sim.runs.plan import Options

LINEUPS = [
    ("basic", ["expert", "expert"]),
    ("basic", ["master", "master"]),
    ("basic", ["expert", "greedy"]),
    ("basic", ["expert"] * 4),
    ("gin", ["gin-expert", "gin-expert"]),
    ("gin", ["master", "master"]),
    ("gin", ["gin-expert", "gin-baseline"]),
]


def forecasts(lineup, rules, n_games, seed, every=3):
    """A row for each unseen card of each position: its chance, an even share, and whether it was held."""
    strategies = dict(zip(map(str, range(len(lineup))), map(resolve, lineup), strict=True))
    run = sim.simulate(strategies, n_games, seed=seed, rules=rules, duplicate=False, n_jobs=1, progress=False)
    views, seated, parts = [], run.players.strategy.to_numpy().reshape(n_games, -1), []
    keep = {"kept": lambda view: views.append(view.copy())}
    rows = run.decisions("discard", features=keep, hidden=True, compile=False).query("strategy == '0'")
    tables = {}
    for row in rows[::every].itertuples():
        view = views[row.Index]
        if not view.reshuffles:
            order = tuple(np.roll(seated[row.game], -view.seat)[1:])
            if order not in tables:  # As `beliefs` makes it, but once for all the positions.
                tables[order] = reader_of([strategies[name] for name in order], Options(rules=run.rules))
            bits = np.array([card._index for card in view.unseen])
            held = sim.CardSet(row.next_hand)._bits >> bits & 1
            chances = tables[order].chances(view)[view.next_seat, bits]
            parts.append(np.column_stack([chances, np.full(len(bits), held.mean()), held]))
    return pd.DataFrame(np.vstack(parts), columns=["chance", "even", "held"]), len(parts)


def gain(cards):
    """How far the Brier score is below an even share's, as a share of it."""
    return 1 - ((cards.chance - cards.held) ** 2).mean() / ((cards.even - cards.held) ** 2).mean()


def gaps(cards, tenths):
    """The mean chance less the share held, in percentage points."""
    return 100 * (cards.chance - cards.held).groupby(tenths).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lineup", nargs="*")
    parser.add_argument("--rules", default="basic")
    parser.add_argument("--games", type=int, default=8000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    for rules, lineup in [(given.rules, given.lineup)] if given.lineup else LINEUPS:
        view, seconds = sim.position("7h 8h", rules=rules, n_players=len(lineup)), []
        for _ in range(2):
            began = time.process_time()
            sim.beliefs(view, opponents=lineup[1:])
            seconds.append(time.process_time() - began)
        cards, n_positions = forecasts(lineup, rules, given.games, given.seed)
        bands = np.minimum(10 * cards.chance, 9).astype(int)
        print(f"{', '.join(lineup)} ({rules}): {n_positions:,} positions, Brier {gain(cards):.1%} below even")
        print(f"  first call {seconds[0]:.2f} s, then {seconds[1]:.3f} s")
        tenths = pd.qcut(cards.chance, 10, labels=False, duplicates="drop")
        print("  by tenth of the cards ", *(f"{gap:+6.1f}" for gap in gaps(cards, tenths)))
        print("  from 0-10% to 90-100% ", *(f"{gap:+6.1f}" for gap in gaps(cards, bands)))
        print("  cards in those        ", *(f"{n:6}" for n in bands.value_counts().sort_index()))


if __name__ == "__main__":
    main()
