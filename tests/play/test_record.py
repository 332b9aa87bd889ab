import re

import pandas as pd
import pytest

import sim
from sim.rules.rules import games

KITCHEN = """\
rules: basic
players: Me, Dad
scores: 20, 45
hand Me: 7h 8h Kc Kd 2c 3c 5s Jd Qs 9c
upcard: 6d
Me: stock 4d, discard Qs
Dad: stock, discard 9s
Me: take 9s, discard Jd
Dad: take Jd, meld Jd Jc Js, discard Ad
Me: stock 9h, meld 7h 8h 9h, discard Kc
"""
STRICT = KITCHEN.replace("7h 8h Kc Kd 2c 3c 5s Jd Qs 9c", "2c 3c 9c Kc Jd Kd 7h 8h 5s Qs").replace(
    "Jd Jc", "Jc Jd"
)
RULES = [*games()["basic"].presets, *games()["gin"].presets]  # test_every_game.py has the other games.
RULES += [{"stock_out": "turn_over", "hand_size": 13}, {"stalemate": "lowest_hand", "max_turns": 9}]


def played(rules, n_games=3):
    game = games()[sim.Game(rules=rules).rules.game]
    lineup = [game.strongest, "random", game.holder or game.baseline][: max(game.table_sizes)]
    run = sim.simulate(lineup, n_games, seed=3, rules=rules, n_jobs=1)
    return [run.replay(game) for game in range(n_games)]


def facts(view):
    names = "seat phase turn hand discard_pile table known hand_sizes stock_size unseen history scores"
    return [getattr(view, name) for name in names.split()]


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_a_record_gives_the_game_back_whole_and_from_each_seat(rules):
    for replay in played(rules):
        whole, after_deal = sim.read_game(replay.record()), "action != 'deal'"
        assert whole.record() == replay.record()
        pd.testing.assert_frame_equal(
            whole.moves.query(after_deal).drop(columns="game"),
            replay.moves.query(after_deal).drop(columns="game"),
            check_dtype=False,
            check_categorical=False,
        )
        assert str(whole).splitlines()[-1] == str(replay).splitlines()[-1]
        for seat in replay.moves.seat.unique():
            seen = sim.read_game(replay.record(seat))
            assert seen.record() == replay.record(seat) == whole.record(seat)
            own = [made for made in replay._steps.decisions if made.view.seat == seat]
            again = [made for made in seen._steps.decisions if made.view.seat == seat]
            assert [(one.move, one.choice, facts(one.view)) for one in again] == [
                (one.move, one.choice, facts(one.view)) for one in own
            ]


@pytest.mark.parametrize("rules", ["basic", "gin", "jokers"])
def test_nothing_is_shown_of_a_card_that_the_record_does_not_name(rules):
    for replay in played(rules):
        lines = replay.record(0).splitlines(keepends=True)
        for record in ("".join(lines), "".join(lines[:9])):
            seen = sim.read_game(record)
            named = set(re.findall(r"\b(?:[2-9TJQKA][cdhs]|X[12])\b", record))
            shown = str(seen) + seen.moves.to_csv() + re.search(r'"texts": ?\[.*', seen.html)[0]
            shown = re.sub("X1 and X2 are jokers.*", "", shown)  # It explains them by an example.
            assert set(re.findall(r"\b(?:[2-9TJQKA][cdhs]|X[12])\b", shown)) <= named


def test_the_kitchen_table_game():
    replay = sim.read_game(KITCHEN)
    assert replay.record() == STRICT
    view = replay.view(len(replay.moves) - 1)
    assert (view.hand, view.scores, view.hand_sizes) == (
        sim.CardSet("Kc Kd 2c 3c 5s 9c 4d 9s"),
        (20, 45),
        (8, 7),
    )
    with pytest.raises(sim.InputError, match="does not name all the cards of Dad"):
        replay.view(23)
    costs = replay.reviewed(strategy="greedy", n_games=20, seed=1).costs
    assert set(costs.seat) == {0} and len(costs) == 7


@pytest.mark.parametrize(
    "typed",
    [
        str.upper,
        str.lower,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace("\n", "  # so it was\n"),
        lambda text: text.replace("7h 8h 9h", "7h8h9h").replace("Jd Jc Js", "[JD, JC, JS]"),
        lambda text: text.replace("Qs", "queen of spades").replace("Ad", "Ace of Diamonds"),
        lambda text: text.replace("7h", "H7").replace("8h", "♥8").replace("Kc", "K♣️"),
        lambda text: text.replace(", discard", "; discards").replace("take", "takes"),
        lambda text: text.replace(", discard", " and then discard"),
    ],
)
def test_a_record_is_read_as_people_type_it(tmp_path, typed):
    (file := tmp_path / "game.txt").write_bytes(typed(KITCHEN).encode())
    for source in (file, str(file), typed(KITCHEN)):
        assert sim.read_game(source).record().lower() == STRICT.lower()


@pytest.mark.parametrize(
    "name", ["おじいちゃん", "Аня", "Mary Ann", "<script>x</script>", 'A: "b", #1', "upcard"]
)
def test_a_name_is_any_text_and_stays_text(name):
    replay = sim.simulate({name: "greedy", "other": "greedy"}, 1, seed=1).replay(0)
    again = sim.read_game(replay.record())
    assert set(again.moves.strategy) == {name, "other"}
    assert "<script>x" not in again.html


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("discard Qs", "discard Qh", "line 6: .*Qh is not in the hand of Me"),
        ("stock 4d", "stock Kc", "line 6: .*Kc is not in the stock"),
        ("take 9s", "take 6d", "line 8: .*6d is not on top of the pile: 9s is"),
        ("take 9s, discard Jd", "take 9s, discard 9s", "line 8: .*in the same turn"),
        ("Dad: stock, discard 9s", "Dad: stock, discard Kd", "line 7: .*Dad cannot hold Kd"),
        ("Dad: stock, discard 9s", "Dad: stock", "line 8: .*turn of Dad, who has yet to discard"),
        ("meld 7h 8h 9h", "meld 7h 8h 9c", "line 10: .*meld"),
        ("Dad: take", "Dadd: take", "line 9: .*Did you mean 'Dad'"),
        ("discard Ad", "discard 1d", "line 9: .*not a card"),
        ("discard Ad", "knock Ad", "line 9: "),
        ("Qs 9c", "Qs", "line 4: The hand has 9 cards"),
        ("upcard: 6d", "upcard: 7h", "line 5: .*in a hand"),
        ("20, 45", "20", "line 3: 'scores' needs 2"),
        ("basic", "bridge", "line 1: "),
        ("discard Kc\n", "discard Kc\n" + "Me: take\n" * 50_000, "line 11: .*turn of Dad"),
        ("upcard: 6d\n", "", "needs the first card"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_is_refused_by_its_line(old, new, message):
    with pytest.raises(sim.InputError, match=message):
        sim.read_game(KITCHEN.replace(old, new))


def test_a_file_that_is_no_record_is_refused(tmp_path):
    for content, message in [(b"#" * (2**20 + 1), "over 1 MB"), (KITCHEN.encode("utf-16"), "not UTF-8")]:
        (tmp_path / "game.txt").write_bytes(content)
        with pytest.raises(sim.InputError, match=message):
            sim.read_game(tmp_path / "game.txt")
    with pytest.raises(sim.InputError, match="Cannot read the record"):
        sim.read_game(tmp_path / "none.txt")


def test_a_record_may_stop_after_any_move():
    record = played("gin", 1)[0].record(0).partition("result:")[0]
    ends = [stop.start() for stop in re.finditer(r",|\n", record) if stop.start() > record.index("upcard")]
    for end in ends:
        assert sim.read_game(record[:end]).record().startswith(record[:end])


GIN = (
    "rules: gin\nplayers: Me, Dad\nhand Me: 7h 8h 9h Kc Kd Ks 2c 3c 4c 9c\nupcard: 6d\nMe: pass\nDad: pass\n"
)
DADS_TURN = GIN + "Me: stock Qs, discard Qs\nDad: stock, "


@pytest.mark.parametrize("start", [GIN + "Me: stock Td, ", DADS_TURN])
@pytest.mark.parametrize("knock", ["discard Td, knock", "discards Td and knocks"])
def test_a_knock_may_be_written_after_its_discard(start, knock):
    assert str(sim.read_game(start + knock)) == str(sim.read_game(start + "knock Td"))


def test_the_melds_after_a_knock_are_known_cards():
    melds = "knock Td, meld Ac Ad Ah As, meld 3s 4s 5s"
    assert "The score is not known" in str(sim.read_game(DADS_TURN + melds))
    replay = sim.read_game(DADS_TURN + melds + ", meld Jc Jd Js")
    assert str(replay).endswith("Dad goes gin and scores 34.")
    assert str(sim.read_game(replay.record())).endswith("Dad wins, and scores 34.")


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("knock", "line 7: 'knock' must name the card"),
        ("knock 2c", "line 7: .*That is an illegal choice. A knock needs"),
        ("knock 9c\nDad: meld Kc Kd Ks", "line 8: .*Dad cannot hold"),
        ("knock 9c\nDad: meld 2h 9s Jd", "line 8: .*is not a meld"),
        ("knock 9c, meld 7h 8h 9h\nDad: lay off Jd", "line 8: .*No meld on the table takes it"),
    ],
)
def test_a_showdown_that_cannot_be_is_refused(ending, message):
    with pytest.raises(sim.InputError, match=message):
        sim.read_game(f"{GIN}Me: stock 5d, {ending}")


def test_a_record_may_stop_in_the_middle_of_going_rummy():
    start = "players: Me, Dad\nhand Me: 7h 8h 9h Kc Kd Ks 2c 3c 5s 9c\nupcard: 6d\nMe: stock Qs, "
    replay = sim.read_game(start + "discard Qs\nDad: stock, meld Ac Ad Ah, meld 2d 3d 4d")
    assert str(replay).endswith("with Dad to move.")
    with pytest.raises(sim.InputError, match=r"line 4: .*Only one meld"):
        sim.read_game(start + "meld 7h 8h 9h, meld Kc Kd Ks")
