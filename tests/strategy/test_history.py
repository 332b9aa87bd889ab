import pickle
import zlib

import pytest

import sim
from sim.analysis.positions.determinization import Imagined
from sim.engine import layout as at
from sim.play.game import Game
from sim.runs.chunks import BatchDriver
from sim.runs.plan import Options
from tests.runs.support import AnyChoice, make_plan

RULES = [
    {},
    {"jokers": 2, "aces": "wrap", "multiple_melds": True, "max_turns": 90},
    {"stock_out": "turn_over", "max_turns": 90},
    "gin",
]


class Reads(sim.Strategy):
    """Every field of every event bears on its discard."""

    def discard(self, view):
        total = len(view.history) + view.history[-1].turn + view.history[0].seat
        for event in view.history:
            total += event.turn * (event.seat + 1) + view.points(event.cards) + len(event.action)
        for turn, seat, action, cards in reversed(view.history):
            if action == "draw_discard" and seat != view.seat:
                total += turn + len(cards)
                break
        total += len([event for event in view.history[-6:] if event.action in ("discard", "pass")])
        loose = list(view.unmatched() & view.discardable or view.discardable)
        return loose[total % len(loose)]


class KeepsViews(sim.Strategy):
    def start_game(self, view):
        self.last = view

    def discard(self, view):
        seen = sum(view.points(event.cards) for event in self.last.history)
        self.last = view
        return view.best_discard if seen % 3 else view.highest(view.discardable)


class GivesUp(Reads):
    def take_discard(self, view):
        return 2**59 * view.turn % 7 == 0


def checksum(view):
    return zlib.crc32(repr(view.history).encode())


def seen_in(moves, seat):
    rows = moves[moves.action != "deal"].astype({"cards": object}).fillna({"cards": ""})
    return [
        (row.turn, row.seat, row.action, sim.CardSet(sim.Meld(cards)) if cards else sim.CardSet())
        for row in rows.itertuples()
        for cards in ["" if row.action == "draw_stock" and row.seat != seat else row.cards]
    ]


@pytest.mark.parametrize("rules", RULES)
def test_the_history_is_the_moves_that_the_seat_saw(rules):
    lineup = [AnyChoice, "random"] if rules != "gin" else ["gin-baseline", "gin-seeker"]
    run = sim.simulate(lineup, 3, seed=1, rules=rules, n_jobs=1)
    for game in range(3):
        replay, moves = run.replay(game), run.moves[run.moves.game == game]
        draws = moves.reset_index().query("action in ('draw_stock', 'draw_discard', 'meld')")
        for move in draws.index[::5]:
            view = replay.view(move)
            wanted = seen_in(moves[:move], view.seat)
            assert list(view.history) == wanted[: len(view.history)]
            assert len(view.history) == len(wanted) or wanted[-1][2] not in ("discard", "draw_stock")


@pytest.mark.filterwarnings("ignore::sim.CompileWarning")
@pytest.mark.parametrize(
    ("player", "rules"), [*((Reads, rules) for rules in RULES), (KeepsViews, {}), (GivesUp, {})]
)
def test_it_is_the_same_compiled_and_interpreted(player, rules):
    compiled, interpreted = (
        sim.play_matches([player, sim.Strategy], 2, seed=1, rules=rules, n_jobs=1, compile=mode, record=mode)
        for mode in (True, False)
    )
    assert compiled.compiled[player.__name__] or player is GivesUp
    assert compiled.games.equals(interpreted.games)


def test_only_a_line_up_that_reads_it_keeps_it():
    for player, is_kept in (("greedy", False), (Reads, True)):
        driver = BatchDriver(make_plan([player, "random"], seed=1))
        driver.play(0, 2)
        assert bool(driver.words[at.HISTORY_SIZE]) == is_kept


def test_a_game_that_reaches_the_turn_limit_has_all_of_it():
    class Counts(sim.Strategy):
        def play(self, view):
            return None

        def discard(self, view):
            assert view.history[-1].turn == view.turn
            assert len(view.history) == 2 * view.turn + view.reshuffles
            return view.lowest(view.discardable)

    run = sim.simulate([Counts, Counts], 2, seed=1, rules={"max_turns": 5000}, n_jobs=1)
    assert (run.games.turns == 5000).all()


def test_a_copy_holds_no_card_that_the_seat_did_not_see():
    game = Game(seed=1)
    for _ in range(6):
        game.step(False)
        game.step(game.view().best_discard)
    view = pickle.loads(pickle.dumps(game.view()))
    assert view.history == game.view().history
    view._block.words[at.SEAT] = 1
    assert [len(event.cards) for event in view.history if event.action == "draw_stock"] == [0] * 6


def test_features_and_the_environments_opponents_see_it():
    run = sim.simulate([Reads, "greedy"], 4, seed=1, n_jobs=1)
    with pytest.warns(sim.CompileWarning):
        slow = run.decisions("discard", features={"sum": checksum})
    quick = run.decisions("discard", features={"size": lambda view: len(view.history)})
    assert (quick["size"] == quick.move - 20).all()
    assert slow["sum"].tolist() == [
        checksum(run.replay(one.game).view(one.move)) for one in slow.itertuples()
    ]


class Audits(sim.Strategy):
    """Fails unless its own moves lead to its hand, and the others' draws are hidden."""

    def take_discard(self, view):
        held, gone = sim.CardSet(), sim.CardSet()
        for event in view.history:
            if event.seat != view.seat:
                assert event.action != "draw_stock" or not event.cards
            elif event.action in ("draw_stock", "draw_discard"):
                assert len(event.cards - held) == 1
                held, gone = held | event.cards, gone - event.cards
            elif event.action in ("discard", "meld", "lay_off"):
                assert not event.cards & gone
                held, gone = held - event.cards, gone | event.cards
        assert not held - view.hand
        assert not gone & view.hand
        assert view.history[0].action == "upcard"
        return view.fits(view.top_discard)


@pytest.mark.parametrize("n_players", [2, 4])
def test_each_seat_of_an_imagined_game_sees_a_history_that_fits_its_hand(n_players):
    run = sim.simulate([Audits] * n_players, 12, seed=1, n_jobs=1, duplicate=False)
    table = Imagined(Options(rules=run.rules).plan([Audits] * n_players))
    for row in run.decisions("discard").iloc[::7].itertuples():
        view = run.replay(row.game).view(row.move)
        if not view.reshuffles:
            assert table.play(view, [view.best_discard], 20, 1).winners.shape == (1, 20)
            assert 0 <= sim.Rollouts(Audits).value(view, view.best_discard, 20, 1).win_rate <= 1
