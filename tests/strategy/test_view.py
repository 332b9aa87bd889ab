"""A View against the referee's own account of the game, and its helpers against brute force."""

import pickle
import random
from collections import Counter

import pytest

from sim import Card, InputError, LayOff, Meld, Rules, View, position
from sim.runs.plan import MatchRules
from tests.engine.support import as_text, crowded_situation, steps_of, texts, view_of
from tests.referee import Replay, melds, rows_by_game, search
from tests.runs.support import AnyChoice, play, random_rules
from tests.stacked import Game

ATTRIBUTES = [name for name, member in vars(View).items() if isinstance(member, property) and name != "rng"]


def everything(view):
    return {name: getattr(view, name) for name in ATTRIBUTES}


class Onlooker(Replay):
    """A referee that also notes what the whole table has seen."""

    def __init__(self, n_players, rules):
        super().__init__(n_players, rules)
        self.known = [Counter() for _ in self.hands]
        self.discarded = [set() for _ in self.hands]
        self.could_hold = [set(self.stock) for _ in self.hands]
        self.could_be_in_stock = set(self.stock)

    def apply(self, turn, seat, action, cards, meld):
        if action == "draw_discard":
            self.known[seat][cards] += 1
        elif action == "discard":
            self.discarded[seat].add(cards)
        elif action == "draw_stock":
            self.could_hold[seat] |= self.could_be_in_stock
        elif action == "reshuffle":
            self.could_be_in_stock = set(self.pile)
            gone = set(self.pile) if self.rules.decks == 1 else set()
            self.could_hold = [cards - gone for cards in self.could_hold]
        super().apply(turn, seat, action, cards, meld)
        if action in ("discard", "meld", "lay_off"):  # The copy that leaves may be the known one.
            self.known[seat] -= Counter(card[:2] for card in cards.split())

    def unseen(self):
        hidden = [Counter(hand) - known for hand, known in zip(self.hands, self.known, strict=True)]
        return sum(hidden, Counter(self.stock)) - hidden[self.seat], hidden


def counted(cards):
    return Counter(map(str, cards))


def check_view(view, truth):
    assert (view.seat, view.turn, view.next_seat) == (
        truth.seat,
        truth.turn,
        (truth.seat + 1) % truth.n_players,
    )
    assert counted(view.hand) == counted(truth.hands[truth.seat])
    assert view.hand_sizes == tuple(map(len, truth.hands))
    assert [str(card) for card in view.discard_pile] == truth.pile
    assert view.top_discard == (Card(truth.pile[-1]) if truth.pile else None)
    assert [as_text(meld)[0] for meld in view.table] == truth.table
    assert (view.stock_size, view.reshuffles) == (len(truth.stock), truth.reshuffles)
    assert list(map(counted, view.known)) == truth.known
    assert list(map(texts, view.discarded)) == truth.discarded
    assert list(view.has_played) == truth.played_before
    assert view.taken == (truth.taken and Card(truth.taken))
    if view.phase != "draw":
        assert texts(view.discardable) == truth.discardable()
    unseen, hidden = truth.unseen()
    assert counted(view.unseen) == unseen
    assert counted(truth.stock) <= counted(view.maybe_in_stock) <= unseen
    assert texts(view.maybe_in_stock) <= truth.could_be_in_stock
    for seat, maybe in enumerate(view.maybe_held):
        assert seat == view.seat or hidden[seat] <= counted(maybe) <= unseen
        assert texts(maybe) <= truth.could_hold[seat]


def test_the_view_before_each_move_is_what_the_referee_says_the_seat_knows():
    rng = random.Random(1)
    narrowed = 0
    for seed in range(20):
        n_players = rng.randint(2, 6)
        rules = random_rules(
            rng,
            n_players,
            max_turns=60,
            **{"decks": 2, "hand_size": 90 // n_players} if seed % 4 == 3 else {},
        )
        tables = play([AnyChoice] * n_players, 1, rules=rules, seed=seed)
        truth = Onlooker(n_players, rules)
        for row, view in zip(rows_by_game(tables["moves"])[0], steps_of(tables, rules).views, strict=True):
            if row["turn"] and row["action"] != "reshuffle" and truth.allowed != {"draw_stock"}:
                check_view(view, truth)
                narrowed += bool(view.maybe_in_stock) and view.maybe_in_stock != view.unseen
            truth.apply(row["turn"], row["seat"], row["action"], row["cards"], row["meld"])
    assert narrowed > 100


SEEN = []


class Keeper(AnyChoice):
    """Keeps each View that it draws from, with what it showed then."""

    def take_discard(self, view):
        SEEN.append((view, everything(view)))
        return super().take_discard(view)


@pytest.fixture
def seen():
    SEEN.clear()
    return SEEN


@pytest.mark.parametrize("stock_out", ["shuffle", "turn_over"])
def test_a_strategy_gets_those_views_and_one_that_it_keeps_shows_nothing_later(seen, stock_out):
    rules = Rules(hand_size=14, jokers=2, stock_out=stock_out, max_turns=60)
    tables = play([Keeper] * 3, 1, rules=rules)
    replayed = {view.turn: view for view in steps_of(tables, rules).views if view.phase == "draw"}
    assert len(seen) == tables["moves"].turn.max()
    assert seen[-1][0].reshuffles > 0
    for view, shown in seen:
        assert everything(view) == shown == everything(replayed[view.turn])


@pytest.mark.parametrize(("match", "target"), [(MatchRules(target=150), 150), (MatchRules(games=5), None)])
def test_a_match_shows_its_scores_by_seat_and_how_it_ends(seen, match, target):
    players = play([Keeper] * 3, 1, match=match)["players"]
    openings = [view for view, _ in seen if view.turn == 1]
    totals = Counter()
    for view, (game, rows) in zip(openings, rows_by_game(players).items(), strict=True):
        assert view.scores == tuple(totals[row["strategy"]] for row in rows)
        assert (view.target, view.games_left) == (target, None if target else 4 - game)
        totals.update({row["strategy"]: row["points"] for row in rows})
    assert len(set(openings[-1].scores)) > 1


@pytest.mark.parametrize("n_players", range(2, 7))
def test_deals_that_differ_only_in_hidden_cards_give_the_same_view(n_players):
    rng = random.Random(n_players)
    for _ in range(5):
        rules = random_rules(rng, n_players, hand_size=4, max_turns=100)
        order = rng.sample(melds.deck(rules), 52 + rules.jokers)
        # Seat 0 sees its deal, the upcard, and a round of draws that are thrown straight back.
        n_dealt = 4 * n_players
        hidden = [
            i for i in range(len(order)) if (i < n_dealt and i % n_players) or i > n_dealt + n_players + 1
        ]
        other = list(order)
        for place, source in zip(hidden, rng.sample(hidden, len(hidden)), strict=True):
            other[place] = order[source]
        games = [Game(n_players, rules, deck=deck) for deck in (order, other)]
        assert games[0].hands != games[1].hands
        for card in order[n_dealt + 1 : n_dealt + n_players + 2]:
            for game in games:
                game.step(False)
                game.step(Card(card))
            a, b = (game.view(0) for game in games)
            assert everything(a) == everything(b)
            assert pickle.dumps(a) == pickle.dumps(b)
            assert a.rng.random() == b.rng.random()


def bare_cards(some_melds):
    return {melds.bare(card) for meld in some_melds for card in meld}


def test_the_helpers_agree_with_brute_force():
    rng = random.Random(2)
    for _ in range(60):
        rules = random_rules(rng, hand_size=None)
        hand, table = crowded_situation(rng, rules)
        has_meld = rng.random() < 0.5
        view = view_of(hand, table, rules, has_meld=has_meld)
        loose = set(melds.deck(rules)) - bare_cards(table)
        in_hand = melds.melds_in(hand, rules.aces)
        assert Counter(as_text(meld)[0] for meld in view.melds()) == Counter(in_hand), view
        assert texts(view.meldable()) == bare_cards(in_hand), view

        joins = {card for card in loose if card in bare_cards(melds.melds_in(hand | {card}, rules.aces))}
        fit_table = bare_cards(cards for cards, _ in search.lay_offs(loose, table, rules.aces))
        may_lay_off = fit_table if has_meld or not rules.lay_off_needs_meld else set()
        assert texts(view.outs()) == joins - hand, view
        assert texts(view.lay_offs()) == fit_table & hand, view
        assert texts(view.lay_offs(sorted(loose))) == fit_table, view
        assert set(filter(view.can_lay_off, loose)) == may_lay_off, view
        assert set(filter(view.fits, loose)) == joins | may_lay_off, view

        naturals = {card for card in hand if not melds.is_joker(card)}
        paired = {
            card
            for card in melds.deck(Rules())
            if any(melds.holds_a_meld(frozenset([card, held, "X1"]), rules.aces) for held in naturals)
        }
        assert texts(view.near_melds()) == (paired & hand) | (hand - naturals), view
        assert texts(view.partners()) == paired - hand, view

        by_points = sorted(view.hand, key=lambda card: (melds.points([str(card)], rules), card))
        assert (view.lowest(), view.highest()) == (by_points[0], by_points[-1]), (view, rules)
        assert view.points(view.hand) == sum(map(view.points, view.hand)) == melds.points(hand, rules)


@pytest.mark.filterwarnings("ignore:No real game")
def test_helpers_take_other_cards_than_the_hand():
    view = position("2c 9d", ["4h 5h 6h"])
    other = position("7h 8h Js Qs Ks Kd", ["4h 5h 6h"])
    for name in ("melds", "meldable", "near_melds", "lay_offs", "outs", "unmatched", "deadwood", "highest"):
        assert getattr(view, name)(other.hand) == getattr(other, name)() != getattr(view, name)()


def test_the_random_numbers_are_even():
    rng = position("2c 3c 4c 5c").rng
    hand = position("2c 3c 4c 5c").hand
    for draw in (lambda: rng.randrange(4), lambda: int(4 * rng.random()), lambda: rng.choice(hand)):
        counts = Counter(draw() for _ in range(4000))
        assert len(counts) == 4
        assert all(880 < count < 1120 for count in counts.values())


@pytest.mark.parametrize(
    ("situation", "message"),
    [
        ({"hand": "7h", "table": ["7h 8h 9h"]}, "7h cannot be in two places"),
        ({"hand": "7h", "discard_pile": "7h"}, "7h cannot be in two places"),
        ({"hand": "7h", "table": ["Qs Ks As"]}, "is not a meld"),
        ({"hand": "X1"}, r"jokers=1"),
        ({"hand": "7h", "taken": "8h"}, "in the hand too"),
        ({"hand": "7h", "seat": 2}, "seat must be"),
        ({"hand": "7h", "hand_sizes": [1, 60]}, "hand size of seat 1"),
    ],
)
def test_an_impossible_position_is_refused(situation, message):
    with pytest.raises(InputError, match=message):
        position(**situation)


def test_a_legal_play_is_in_plays_however_it_is_written():
    view = position("7h 8h X1 Th 2c", ["Jh Qh Kh", "3c 3d 3s"], rules={"jokers": 1})
    run, three = view.table
    legal = [
        LayOff("Th", 0),
        LayOff("Th", run),
        LayOff("Th", "Jh Qh Kh"),
        LayOff("X1", run),
        LayOff("X1=Th", 0),
        LayOff("X1", three),
        Meld("7h 8h X1"),
        Meld("X1=6h 7h 8h"),
        view.best_play,
    ]
    illegal = [LayOff("Th", 1), LayOff("Th", three), LayOff("X1=Ah", run), Meld("7h 8h X1=5h")]
    for plays in (view.plays, set(view.plays)):
        assert [play for play in legal + illegal if play in plays] == legal
    assert Meld("X1=6h 7h 8h") != Meld("7h 8h X1=9h")
    assert LayOff("Th", 0).points == 10
