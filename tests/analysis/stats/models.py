"""Made-up games whose true win rates and scores are known, for testing the statistics."""

import numpy as np
import pandas as pd

# A loser's hand is gamma distributed, and one win in ten is a rummy against hands that count four times.
HAND_SHAPE, HAND_SCALE, RUMMY_RATE, RUMMY_FACTOR = 1.5, 10.0, 0.1, 4
# Rounding up adds a half.
MEAN_PAYMENT = (HAND_SHAPE * HAND_SCALE + 0.5) * (1 + RUMMY_RATE * (RUMMY_FACTOR - 1))


def play(rng, chances, n_games, luck=0.0, streak=0.0):
    """The winner (-1 in a stalemate), the rummy flag and each player's net points of every game.

    Player i wins with `chances[i]`. In a share `luck` of the deals the cards decide, so the winner rotates
    with the seats; in a share `streak` one player wins every game.
    """
    n = len(chances)
    n_deals = -(-n_games // n)
    kind = rng.random((n_deals, 1))
    rotating = (rng.random((n_deals, 1)) + np.arange(n) / n) % 1
    draws = np.where(kind < luck, rotating, rng.random((n_deals, n)))
    draws = np.where(kind > 1 - streak, draws[:, :1], draws).ravel()[:n_games]
    winner = np.searchsorted(np.cumsum(chances), draws)
    winner[winner == n] = -1
    rummy = (rng.random(n_games) < RUMMY_RATE) & (winner >= 0)
    hands = np.ceil(rng.gamma(HAND_SHAPE, HAND_SCALE, (n_games, n))).T.astype(np.int64, order="C")
    won = winner == np.arange(n)[:, None]  # A row for each player, since NumPy is slow over short rows.
    paid = hands * np.where(rummy, RUMMY_FACTOR, 1) * ~won * (winner >= 0)
    return winner, rummy, (won * paid.sum(axis=0) - paid).T


def truth(chances):
    """The first player's true win rate, points and net points."""
    points = chances[0] * (len(chances) - 1) * MEAN_PAYMENT
    return {"win_rate": chances[0], "points": points, "net_points": points - sum(chances[1:]) * MEAN_PAYMENT}


def tables(labels, winner, rummy, net):
    """`games` and `players` for the result of `play`."""
    n_games, n = net.shape
    game = np.arange(n_games)
    outcome = np.where(winner < 0, "blocked", np.where(rummy, "rummy", "out"))
    games = pd.DataFrame(
        {
            "game": game,
            "deal": game // n,
            "outcome": pd.Categorical(outcome, ["out", "rummy", "blocked", "turn_limit"]),
            "winner": pd.Categorical.from_codes(winner, labels),
            "points": net.max(axis=1),
        }
    )
    seated = (np.arange(n) + game[:, None]) % n
    net_points = np.take_along_axis(net, seated, axis=1).ravel()
    players = pd.DataFrame(
        {
            "game": np.repeat(game, n),
            "deal": np.repeat(game // n, n),
            "strategy": pd.Categorical.from_codes(seated.ravel(), labels),
            "won": (seated == winner[:, None]).ravel(),
            "points": np.maximum(net_points, 0),
            "net_points": net_points,
        }
    )
    return games, players
