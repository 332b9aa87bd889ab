"""What the tests of play share: playing in this thread, random rules, and strategies to play them."""

from sim import Rules, Strategy
from sim.runs.chunks import BatchDriver
from sim.runs.plan import Options
from sim.runs.tables import build_tables
from tests.referee import check_tables


def play(lineup, n, *, seed=1, compile=False, **options):
    """The tables of the first `n` games or matches."""
    plan = make_plan(lineup, seed=seed, compile=compile, **options)
    return build_tables(plan, [play_chunk(plan, 0, n)])


def refereed(lineup, n, *, rules=None, duplicate=True, match=None, **options):
    """As `play`, once the referee has passed the tables."""
    rules = rules or Rules()
    tables = play(lineup, n, rules=rules, duplicate=duplicate, match=match, **options)
    check_tables(tables, rules, duplicate=duplicate, match=match)
    return tables


def random_card_points(rng):
    """None half the time, and else odd values for some ranks and cards."""
    keys = rng.sample(
        ["A", "2", "3", "5", "9", "K", "X", "Ac", "2h", "4d", "5s", "Qs", "X1"], rng.randint(1, 6)
    )
    return rng.choice([None, {key: rng.choice([0, 1, 5, 16, 40, 100]) for key in keys}])


def random_rules(rng, n_players=2, **fixed):
    """Any combination of options that can be dealt to `n_players`."""
    jokers = fixed.get("jokers", rng.randrange(3))
    largest = (49 + jokers) // n_players
    options = {
        "hand_size": rng.choice([None, None, rng.randint(1, 4), rng.randint(1, largest), largest]),
        "max_turns": rng.choice([rng.randint(1, 30), 120, 120, 120]),
        "rummy_multiplier": rng.randint(1, 10),
        "multiple_melds": rng.random() < 0.5,
        "lay_off_needs_meld": rng.random() < 0.5,
        "discard_to_go_out": rng.random() < 0.5,
        "allow_rediscard": rng.random() < 0.5,
        "stock_out": rng.choice(["shuffle", "turn_over", "block"]),
        "stalemate": rng.choice(["void", "lowest_hand"]),
        "aces": rng.choice(["low", "either", "wrap"]),
        "ace_points": rng.choice([1, 11, 15, 100]),
        "jokers": jokers,
        "joker_points": rng.choice([0, 15, 100]),
        "card_points": random_card_points(rng),
    }
    return Rules(**options | fixed)


class AnyChoice(Strategy):
    """Makes any legal choice, and fails if it is asked to choose from nothing."""

    def take_discard(self, view):
        return view.rng.random() < 0.3

    def play(self, view):
        choice = view.rng.choice(view.plays)
        return choice if view.rng.random() < 0.8 else None

    def discard(self, view):
        return view.rng.choice(view.discardable)


class AnyKnock(Strategy):
    """For Gin: plays well enough to be asked to knock, and leaves the rest to chance."""

    def take_discard(self, view):
        return view.rng.random() < (0.9 if view.fits(view.top_discard) else 0.1)

    def discard(self, view):
        return view.best_discard if view.rng.random() < 0.9 else view.rng.choice(view.discardable)

    def knock(self, view):
        return view.rng.random() < 0.2


class OnlyRummy(Strategy):
    """Plays nothing until it can go rummy."""

    def play(self, view):
        return view.best_play if view.can_go_rummy else None


class NeverPlays(Strategy):
    """Always draws from the same place, and never melds."""

    takes: bool = False

    def take_discard(self, view):
        return self.takes

    def play(self, view):
        return None


def make_plan(lineup, *, record=True, duplicate=True, match=None, **shared):
    return Options(**shared).plan(lineup, record=record, duplicate=duplicate, match=match)


def play_chunk(plan, start, stop):
    return BatchDriver(plan).play(start, stop)
