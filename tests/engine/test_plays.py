"""The plays that the engine lists, accepts and recommends, against brute force."""

import random
from collections import Counter

import pytest

from sim import GoRummy, LayOff, Meld, Rules
from tests.engine.support import (
    accepts,
    as_play,
    as_text,
    crowded_situation,
    dealt,
    take_turn,
    texts,
    view_of,
)
from tests.referee import melds, search
from tests.runs.support import random_rules
from tests.stacked import Game


def situations(seed, n):
    rng = random.Random(seed)
    for _ in range(n):
        # The default game has shortcuts of its own, which random rules would seldom reach.
        rules = Rules() if rng.random() < 0.3 else random_rules(rng, hand_size=None)
        hand, table = crowded_situation(rng, rules, most=10 - 2 * rules.jokers)
        has_meld = bool(table) and rng.random() < 0.5
        melded_now = has_meld and rng.random() < 0.5
        played_before = (has_meld and not melded_now) or (bool(table) and rng.random() < 0.3)
        yield hand, table, rules, {"has_meld": has_meld, "melded_now": melded_now}, played_before


def test_the_list_of_plays_is_every_legal_play_once():
    rummies = 0
    for hand, table, rules, turn, before in situations(1, 600):
        view = view_of(hand, table, rules, **turn, played_before=before)
        listed = Counter(as_text(play) for play in view.plays if play != GoRummy())
        assert listed == Counter(search.legal_plays(hand, table, rules, **turn)), (view, rules)
        can = search.can_go_rummy(hand, table, rules, has_meld=turn["has_meld"], played_before=before)
        # A last card that can only be discarded needs no declaration, so `play` is not called for it.
        can = can and bool(len(hand) > 1 or listed)
        assert view.can_go_rummy == (GoRummy() in view.plays) == can, (view, rules)
        rummies += can
    assert 50 < rummies < 550


def test_best_play_goes_out_if_it_can_and_else_leaves_the_fewest_points():
    endings = Counter()
    for hand, table, rules, turn, before in situations(2, 600):
        start = view_of(hand, table, rules, **turn, played_before=before)
        reachable = search.reachable_hands(hand, table, rules, **turn)
        rummy = search.can_go_rummy(hand, table, rules, has_meld=turn["has_meld"], played_before=before)
        play = start.best_play
        while play not in (None, GoRummy()):
            made = search.with_joker_placed(as_text(play), table, rules.aces)
            assert made in search.legal_plays(hand, table, rules, **turn), (start, rules)
            hand, table = search.after(hand, table, made)
            turn = {"has_meld": True, "melded_now": True} if isinstance(play, Meld) else turn
            play = view_of(hand, table, rules, **turn, played_before=before).best_play if hand else None
        if play == GoRummy():
            assert search.can_go_rummy(hand, table, rules, has_meld=turn["has_meld"], played_before=before)
            endings["declares"] += 1
        elif rummy or min(map(len, reachable)) <= 1:
            assert len(hand) <= 1, (start, rules)
            endings["goes out"] += 1
        else:
            assert melds.points(hand, rules) == min(melds.points(left, rules) for left in reachable), (
                start,
                rules,
            )
            endings["stays in"] += 1
    assert len(endings) == 3


def near_misses(rng, hand, table, rules):
    """Melds and lay-offs, legal or not, with every joker in a run told what it stands for."""
    anything = Rules(aces="wrap", multiple_melds=True)
    wild = melds.deck(Rules())
    plays = search.legal_plays(hand | {rng.choice(wild)}, table, anything, has_meld=True, melded_now=False)
    naturals = sorted(card for card in hand if not melds.is_joker(card))
    for _ in range(4 if naturals else 0):
        plays.add((frozenset(rng.sample(naturals, rng.randint(1, min(4, len(naturals))))), None))
        plays.add((frozenset([rng.choice(naturals)]), rng.randrange(len(table) + 1)))
    for joker in sorted(hand - set(naturals)):
        stand_in = f"{joker}={rng.choice(wild)}"
        if len({card[0] for card in naturals[:2]}) == 2:
            plays.add((frozenset([stand_in, *naturals[:2]]), None))
        plays |= {(frozenset([stand_in]), n) for n, meld in enumerate(table) if not melds.is_set(meld)}
    return sorted(plays, key=lambda play: (sorted(play[0]), str(play[1])))


def test_the_engine_accepts_the_legal_plays_and_no_others():
    rng = random.Random(3)
    verdicts = Counter()
    for seed in range(40):
        rules = random_rules(rng, hand_size=rng.randint(5, 12), max_turns=30)
        game, melders, melded_in = Game(2, rules, seed), set(), 0
        while game.outcome is None:
            view = game.view()
            if game.phase == "draw":
                game.step(False)
                continue
            hand, table = frozenset(texts(view.hand)), tuple(as_text(meld)[0] for meld in view.table)
            turn = {"has_meld": game.seat in melders, "melded_now": melded_in == game.turn}
            legal = search.legal_plays(hand, table, rules, **turn)
            assert (game.phase == "play") == bool(legal or view.can_go_rummy), (view, rules)
            if game.phase == "discard":
                game.step(rng.choice(list(view.discardable)))
                continue
            assert accepts(game.copy(), GoRummy()) == view.can_go_rummy, (view, rules)
            for play in near_misses(rng, hand, table, rules):
                accepted = accepts(game.copy(), as_play(*play))
                assert accepted == (play in legal), (play, view, rules)
                verdicts[accepted] += 1
            choice = rng.choice(view.plays)
            if isinstance(choice, Meld):
                melders, melded_in = melders | {game.seat}, game.turn
            game.step(choice)
    assert min(verdicts[True], verdicts[False]) > 300


@pytest.mark.parametrize(
    ("meld", "aces", "on_table"),
    [
        ("7h 9h X1", "low", "7h X1=8h 9h"),
        ("7h 8h X1", "low", "7h 8h X1=9h"),
        ("Qh Kh X1", "low", "X1=Jh Qh Kh"),
        ("Qh Kh X1", "either", "Qh Kh X1=Ah"),
        ("Qh Kh X1", "wrap", "Qh Kh X1=Ah"),
        ("Kh Ah X1", "either", "X1=Qh Kh Ah"),
        ("Kh Ah X1", "wrap", "Kh Ah X1=2h"),
        ("Ah 2h X1", "either", "Ah 2h X1=3h"),
        ("7h 8h X1=6h", "low", "X1=6h 7h 8h"),
        ("7h 8h X1=6h X2", "low", "X1=6h 7h 8h X2=9h"),
        ("7h 7c X1", "low", "7c 7h X1"),
    ],
)
def test_a_joker_in_a_meld_is_what_the_player_says_or_the_highest_that_fits(meld, aces, on_table):
    cards = [melds.bare(card) for card in meld.split()]
    other = " ".join(["3c", "5d", "9s", "Jc"][: len(cards)])
    game = dealt(" ".join(cards), other, upcard="4s", stock="Td", aces=aces, jokers=2)
    take_turn(game, Meld(meld))
    assert str(game.view().table[0]) == on_table


@pytest.mark.parametrize(
    ("run", "joker", "aces", "on_table"),
    [
        ("4h 5h 6h", "X1", "low", "4h 5h 6h X1=7h"),
        ("4h 5h 6h", "X1=3h", "low", "X1=3h 4h 5h 6h"),
        ("Jh Qh Kh", "X1", "low", "X1=Th Jh Qh Kh"),
        ("Jh Qh Kh", "X1", "either", "Jh Qh Kh X1=Ah"),
        ("Qh Kh Ah", "X1", "either", "X1=Jh Qh Kh Ah"),
        ("Qh Kh Ah", "X1", "wrap", "Qh Kh Ah X1=2h"),
        ("Ah 2h 3h", "X1", "wrap", "Ah 2h 3h X1=4h"),
    ],
)
def test_a_joker_laid_off_is_what_the_player_says_or_the_highest_that_fits(run, joker, aces, on_table):
    game = dealt(f"{run} X1", "3c 5d 9s Jc", upcard="4s", stock="Td", aces=aces, jokers=1)
    take_turn(game, Meld(run), LayOff(joker, 0))
    assert str(game.view().table[0]) == on_table


def test_a_joker_in_a_set_may_name_only_the_rank_of_the_set():
    game = dealt("2c 2h 2s X1", "3c 5d 9s Jc", upcard="4s", stock="Td", jokers=1)
    take_turn(game)
    assert [accepts(game.copy(), Meld(f"2c 2h X1={card}")) for card in ("2d", "9d")] == [True, False]
    game.step(Meld("2c 2h 2s"))
    assert [accepts(game.copy(), LayOff(f"X1={card}", 0)) for card in ("2d", "9d")] == [True, False]
