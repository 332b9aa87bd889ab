import pytest

import sim
from sim.cli.app import execute
from tests.runs.support import AnyChoice

VERBS = {"draw_stock": "stock", "draw_discard": "take", "lay_off": "lay off"}
SHOWN = (
    "hand", "seat", "turn", "phase", "taken", "discard_pile", "table", "known", "discarded", "hand_sizes",
    "stock_size", "has_played", "maybe_held", "maybe_in_stock", "plays", "history", "opening", "knock_limit",
)  # fmt: skip
HAND = "7h 8h Kc Kd 2c 3c 5s Jd 4d 9c"
BEGUN = "upcard 6d; stock 4d, discard Qs; "


def told(replay, stop, seat):
    texts = []
    for move, row in replay.moves[:stop].query("action != 'deal'").iterrows():
        is_secret = row.action == "draw_stock" and row.seat != seat
        cards = "" if is_secret or not isinstance(row.cards, str) else row.cards
        on = f" on {replay.view(move).table[row.meld]}" if row.action == "lay_off" else ""
        texts.append(f"{VERBS.get(row.action, row.action)} {cards}{on}")
    return texts


@pytest.mark.parametrize(
    ("lineup", "rules"),
    [
        ([AnyChoice] * 3, {"jokers": 2, "max_turns": 70}),
        ([AnyChoice] * 2, {"stock_out": "turn_over", "max_turns": 70}),
        (["gin-baseline", "gin-seeker"], "oklahoma"),
    ],
)
def test_the_moves_of_a_real_game_lead_to_its_view(lineup, rules):
    run = sim.simulate(lineup, 4, seed=1, rules=rules, n_jobs=1, duplicate=False)
    rows = [*run.decisions("draw")[::17].itertuples(), *run.decisions("discard")[::17].itertuples()]
    replays = [run.replay(game) for game in range(4)]
    for row in rows:
        real = replays[row.game].view(row.move)
        moves = told(replays[row.game], row.move, real.seat)[: len(real.history)]
        view = sim.position(real.hand, moves=moves, rules=rules, n_players=len(lineup), phase=real.phase)
        assert {name: getattr(view, name) for name in SHOWN} == {name: getattr(real, name) for name in SHOWN}


def test_it_is_read_loosely():
    view = sim.position(
        "Kc Kd 2c 3c 5s 4d 9s 9c",
        moves="""
        upcard: 6d
        Me: stock 4d, discard Qs
        Dad: Stock 2h, discard 9s  # what he drew is not shown
        Me: take, discard Jd; Dad: take Jd, meld Jd, Jc, Js, discard Ad
        Me: stock, meld 7h 8h 9h""",
    )
    assert (view.seat, view.turn, view.phase, view.hand_sizes) == (0, 5, "discard", (8, 7))
    assert [str(event.cards) for event in view.history if event.action == "draw_stock"] == ["4d", "", ""]
    assert sim.what_if(view, strategy="greedy", n_games=20, seed=1, metric="win_rate").best in view.hand


def test_in_gin_the_last_discard_may_wait_for_a_knock():
    hand, moves = "2h 3h 4h 7c 7d 7s Js Qs Ks As", "upcard 6d; pass; pass; stock, discard 9d"
    view = sim.position(hand, moves=moves, rules="gin", phase="knock")
    assert (view.seat, view.phase, str(view.top_discard)) == (0, "knock", "9d")
    assert sim.position(hand, moves="upcard 6d; pass", rules="gin").opening


@pytest.mark.parametrize(
    ("moves", "given", "message"),
    [
        ("stock, discard Qs", {}, "must begin with the first upcard"),
        (3, {}, "moves must be text"),
        (BEGUN + "throw 9s", {}, "'throw 9s' is not a move"),
        (BEGUN + "stock, discard Zz", {}, "Cannot read the move 'discard Zz'"),
        (BEGUN + "stock, discard", {}, "must name one card"),
        (BEGUN + "take 6d", {}, "'take 6d' by seat 1 in turn 2 cannot be. 6d is not on top of the pile: Qs"),
        (BEGUN + "discard 9s", {}, "A turn is a draw"),
        (BEGUN + "stock, discard 6d", {}, "Seat 1 cannot hold 6d"),
        (BEGUN + "stock, discard 4d", {}, "Seat 1 cannot hold 4d"),
        (BEGUN + "stock, discard Kc", {}, "Seat 0 cannot hold Kc"),
        (BEGUN + "stock Qs", {}, "Qs is not in the stock"),
        (BEGUN + "take Qs, discard Qs", {}, "may not be discarded in the same turn"),
        (BEGUN + "stock, meld 2h 5d 9s", {}, "not a meld"),
        (BEGUN + "stock, lay off 2h", {}, "No such meld"),
        (BEGUN + "stock, discard 9s; take 9s", {}, "holds 9s, which the hand lacks"),
        (BEGUN + "stock, discard 9s; stock", {}, "holds 11 cards, not 10"),
        (BEGUN + "stock, discard 9s", {"seat": 1}, "seat 0 is to move"),
        (BEGUN + "stock, discard 9s", {"phase": "discard"}, "lead to seat 0's draw"),
        (BEGUN + "stock, discard 9s", {"top_discard": "9s"}, "already settle top_discard"),
        ("upcard 6d; stock 4d", {"rules": "gin"}, "goes on with 'pass' here"),
        ("upcard 6d; take, knock 2d", {"rules": "gin"}, "does not lead to a decision"),
    ],
)
def test_a_contradiction_is_named(moves, given, message):
    with pytest.raises(sim.InputError, match=message):
        sim.position(HAND, moves=moves, **given)


def test_advise_takes_the_moves_and_finds_the_seat(capsys):
    moves, quick = "upcard 6d; take, discard 9h", ["--strategy", "greedy", "--games", "50", "--seed", "1"]
    assert execute(["advise", HAND, "--moves", moves, "--scores", "90,40", *quick]) == 0
    view = sim.position(HAND, moves=moves, scores=[40, 90])
    assert capsys.readouterr().out == f"{sim.what_if(view, strategy='greedy', n_games=50, seed=1)}\n"
