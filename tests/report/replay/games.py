"""Games of every kind that a replay must show."""

import functools

import sim

AWKWARD = ["<b>x</b>", "</script><!--", '"$x$" & {y}', "ü'\\", "../a", "a very long label " * 4]


class AlwaysTakes(sim.Strategy):
    def take_discard(self, view):
        return True

    def play(self, view):
        return None


# For each kind: the line-up, the rules, and what the chosen game must have.
KINDS = {
    "plain": (["greedy", "random"], {}, "outcome == 'out'"),
    "rummy": (["hoarder", "greedy"], {}, "outcome == 'rummy'"),
    "jokers": (["greedy"] * 3, {"jokers": 2, "aces": "wrap", "ace_points": 15}, "game in @with_joker_runs"),
    "shuffle": (["random", "greedy"], {"hand_size": 20}, "reshuffles > 0 and turns < 40"),
    "turn_over": (
        ["random", "greedy"],
        {"hand_size": 20, "stock_out": "turn_over"},
        "reshuffles > 0 and turns < 40",
    ),
    "blocked": (["random", "greedy"], {"hand_size": 24, "stock_out": "block"}, "outcome == 'blocked'"),
    "lowest_hand": (["random", "greedy"], {"max_turns": 3, "stalemate": "lowest_hand"}, "points > 0"),
    "six": (dict.fromkeys(AWKWARD, "greedy"), {}, "12 < turns < 20"),
    "gin": (["gin-seeker", "greedy"], {"game": "gin"}, "outcome == 'gin'"),
    "knock": (["greedy", "counter"], {"game": "gin"}, "outcome == 'knock' and game in @with_lay_offs"),
    "undercut": (["greedy", "gin-seeker"], {"game": "gin"}, "outcome == 'undercut'"),
    "wall": (["random", "random"], {"game": "gin"}, "outcome == 'wall'"),
    "endless": ([AlwaysTakes, AlwaysTakes], {}, "turns == 1000"),
}


@functools.cache
def game_of(kind):
    """A run, and the number of a game of that kind."""
    lineup, rules, condition = KINDS[kind]
    n_games = 1 if kind == "endless" else 60
    run = sim.simulate(lineup, n_games, seed=1, rules=sim.Rules(**rules), n_jobs=1, compile=False)
    found = {
        "with_joker_runs": run.moves.game[run.moves.cards.str.contains("=", na=False)].tolist(),
        "with_lay_offs": run.moves.game[run.moves.action == "lay_off"].tolist(),
    }
    return run, int(run.games.query(condition, local_dict=found).game.iloc[0])


@functools.cache
def reviewed_game():
    """A game between a careless player and a sound one, reviewed."""
    run = sim.simulate(["random", "greedy"], 20, seed=1, n_jobs=1, compile=False)
    return run.replay(run.games.turns.idxmin()).reviewed(strategy="greedy", n_games=100, seed=1)


@functools.cache
def of_two_decks(game):
    """A run of one game."""
    rules = {"game": game, "decks": 2, "jokers": 2}
    return sim.simulate(["greedy"] * 3, 1, seed=1, rules=rules, n_jobs=1, compile=False)
