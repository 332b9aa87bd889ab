"""Two decks and Rummy 500: whole games before the referee, and each View against brute force."""

import random
from collections import Counter

import pytest

import sim
from sim import CardSet, GoRummy, LayOff, Meld, Rules, Strategy
from sim.runs.plan import MatchRules
from tests.referee import rows_by_game
from tests.referee.melds import as_meld, bare, deck, melds_in, points, ways_to_lay_off
from tests.referee.tables import REFEREES
from tests.runs.support import AnyChoice, OnlyRummy, random_card_points, random_rules, refereed


def test_a_card_set_counts_as_a_counter_does():
    rng, pack = random.Random(1), ["7h", "8h", "Ks", "X1"] * 2
    for _ in range(200):
        a, b = (rng.sample(pack, rng.randint(0, 8)) for _ in range(2))
        x, y, p, q = CardSet(a), CardSet(" ".join(b)), Counter(a), Counter(b)
        for ours, theirs in [(x & y, p & q), (x | y, p | q), (x - y, p - q), (x + y, p + q & Counter(pack))]:
            assert Counter(map(str, ours)) == theirs and len(ours) == theirs.total()
        assert Counter(map(str, x ^ y)) == (p - q) + (q - p)
        assert (x <= y, x < y, x >= y, x > y, x == y) == (p <= q, p < q, p >= q, p > q, p == q)
        assert (
            x.count("7h") == p["7h"] and x.points == sum(card.points for card in x) and CardSet(str(x)) == x
        )
    with pytest.raises(sim.InputError, match="three times"):
        CardSet("7h 7h 7h")


@pytest.mark.parametrize(
    "text", ["X1=4h 5h X1=6h 7h", "X1 X1 7h 7s", "7s 8s 9d=9s", "9d=Qs Ks 9d=As", "9d 9d Kh"]
)
def test_a_meld_keeps_its_doubled_and_wild_cards(text):
    meld = Meld(text)
    assert sorted(str(meld).split()) == sorted(text.split()) and len(meld) == len(text.split())
    assert Meld(str(meld)) == meld and meld.cards == CardSet([bare(card) for card in text.split()])


def two_decks(rng, n_players):
    rules = random_rules(rng, n_players, jokers=0, rummy_multiplier=2)
    size = rng.choice([None, None, rng.randint(1, 9), 100 // n_players])
    return rules.replace(decks=2, jokers=rng.choice([0, 0, 0, 1, 2, 3, 4]), hand_size=size)


def five_hundred(rng, n_players):
    decks = rng.choice([None, None, 1, 2])
    return Rules(
        game="500",
        decks=decks,
        jokers=rng.choice([0, 0, 1, 2, 4 if decks == 2 else 2]),
        hand_size=rng.choice([None, None, rng.randint(1, 7)]),
        max_turns=rng.choice([rng.randint(1, 30), 200, 200, 200]),
        ace_points=rng.choice([1, 15, 15]),
        discard_to_go_out=rng.random() < 0.3,
        top_card_must_play=rng.random() < 0.3,
        card_points=random_card_points(rng) if rng.random() < 0.3 else None,
    )


def test_the_referee_passes_two_deck_games_under_random_rules(n_runs=50):
    rng, seen = random.Random(2), Counter()
    for seed in range(n_runs):
        n_players = rng.randint(2, 6)
        rules = two_decks(rng, n_players)
        lineup = [rng.choice(["greedy", "expert", "counter", OnlyRummy]) for _ in range(n_players)]
        lineup[0] = AnyChoice if rules.deal_size(n_players) < 12 else "greedy"
        tables = refereed(lineup, 3, rules=rules, seed=seed, compile=True, duplicate=False)
        seen.update([*tables["games"].outcome, *tables["moves"].action])
    assert all(seen[one] for one in ["out", "rummy", "turn_limit", "reshuffle", "lay_off"])


def test_the_referee_passes_games_of_500_under_random_rules(n_runs=50):
    rng, seen = random.Random(3), Counter()
    for seed in range(n_runs):
        n_players = rng.randint(2, 6)
        lineup = [
            rng.choice(["greedy", "random", "five-hundred-expert", AnyChoice]) for _ in range(n_players)
        ]
        tables = refereed(
            lineup, 3, rules=five_hundred(rng, n_players), seed=seed, compile=True, duplicate=False
        )
        seen.update(
            [*tables["games"].outcome, *("negative" for score in tables["players"].points if score < 0)]
        )
    assert all(seen[one] for one in ["out", "stock", "turn_limit", "negative"])


def test_a_match_of_500_adds_every_score_and_needs_a_lone_leader():
    rules = Rules(game="500", hand_size=3, card_points={"A-K": 1}, max_turns=3)
    refereed(["greedy"] * 3, 12, rules=rules.replace(max_turns=99), match=MatchRules(8), compile=True)
    run = sim.play_matches(["greedy"] * 3, 12, rules=rules, target=8, scores=(30, 30, 0), seed=1)
    players = run.players.assign(total=lambda rows: rows.score + rows.points)
    is_tied = players.groupby("game").total.apply(lambda totals: (totals == max(totals.max(), 8)).sum() > 1)
    is_last = ~run.games["match"].duplicated(keep="last").to_numpy()
    assert is_tied.any() and not is_tied[is_last].any()
    assert (
        sim.play_matches(["greedy"] * 2, 2, rules="500", scores=[-40, 10], seed=1).match_rules.target == 500
    )


def plays(hand, table, rules, may_meld=True, may_lay_off=True):
    found = {(meld, None) for meld in melds_in(tuple(sorted(hand)), rules.aces) if may_meld}
    ways = (
        (way, number)
        for card in hand
        for number, meld in enumerate(table)
        for way in ways_to_lay_off(card, meld, rules.aces)
    )
    return found | {(frozenset([way]), number) for way, number in ways if may_lay_off}


def after(hand, table, play):
    cards, number = play
    hand = tuple(sorted((Counter(hand) - Counter(map(bare, cards))).elements()))
    if number is None:
        return hand, (*table, cards)
    return hand, tuple(
        as_meld([*meld, *cards]) if place == number else meld for place, meld in enumerate(table)
    )


def hands_left(states, rules, keep=0):
    """After any melds and lay-offs from these hands and tables."""
    seen, waiting = set(states), list(states)
    while waiting:
        hand, table = waiting.pop()
        for play in plays(hand, table, rules):
            left, grown = after(hand, table, play)
            if len(left) >= keep and (state := (left, tuple(sorted(grown, key=sorted)))) not in seen:
                seen.add(state)
                waiting.append(state)
    return {hand for hand, _ in seen}


def as_play(play):
    if isinstance(play, Meld):
        return as_meld(str(play).split()), None
    return frozenset([repr(play).split("'")[1]]), play.meld


def check_view(view, referee, known):
    rules, hand, table = view.rules, tuple(sorted(referee.hands[view.seat])), tuple(referee.table)
    others = [Counter(cards) - known[seat] for seat, cards in enumerate(referee.hands) if seat != view.seat]
    assert Counter(map(str, view.hand)) == Counter(hand)
    assert Counter(map(str, view.unseen)) == sum(others, Counter(referee.stock))
    assert Counter(map(str, view.maybe_in_stock)) >= Counter(referee.stock)
    assert [Counter(map(str, cards)) for cards in view.known] == known
    if view.phase == "draw" and rules.game == "500":
        assert list(view.draws) == referee.legal_draws()
    if len(hand) > 10 or sum(card[0] == "X" for card in hand) > 2:
        return 0
    assert view.deadwood() == min(points(left, rules) for left in hands_left([(hand, table)], rules))
    if view.phase != "play":
        return 1
    owed = referee.owed() if rules.game == "500" else None
    may_meld, may_lay_off = (
        rules.multiple_melds or not referee.melds_now,
        referee.has_meld[view.seat] or not rules.lay_off_needs_meld,
    )
    legal = {
        play
        for play in plays(hand, table, rules, may_meld, may_lay_off)
        if len(play[0]) <= len(hand) - rules.discard_to_go_out and owed in (None, *map(bare, play[0]))
    }
    offered = [as_play(play) for play in view.plays if not isinstance(play, GoRummy)]
    assert len(offered) == len(legal) and set(offered) == legal
    if rules.multiple_melds and may_lay_off and not view.can_go_rummy:

        def least(plays):
            lefts = hands_left([after(hand, table, play) for play in plays], rules, rules.discard_to_go_out)
            return min((len(left) > 1) * (1 + points(left, rules)) for left in lefts)

        assert least([as_play(view.best_play)]) == least(legal)
    return 1


@pytest.mark.parametrize("make_rules", [two_decks, five_hundred])
def test_each_view_agrees_with_brute_force(make_rules, n_runs=14):
    rng, checked = random.Random(5), 0
    for seed in range(n_runs):
        n_players = rng.randint(2, 5)
        rules = make_rules(rng, n_players).replace(hand_size=rng.randint(3, 8), max_turns=60)
        run = sim.simulate(
            [AnyChoice, "random", "greedy", "greedy", "greedy"][:n_players], 1, rules=rules, seed=seed
        )
        asked = {}
        for move, view, _ in run.replay(0)._steps.asked:
            asked.setdefault(move, view)
        referee, known = REFEREES[rules.game](n_players, rules), [Counter() for _ in range(n_players)]
        for number, move in enumerate(rows_by_game(run.moves)[0]):
            if number in asked and run.moves.action[number - 1] != "reshuffle" and referee.melds_now < 2:
                checked += check_view(asked[number], referee, known)
            referee.apply(move["turn"], move["seat"], move["action"], move["cards"], move["meld"])
            cards = Counter(map(bare, (move["cards"] or "").split()))
            if move["action"] == "draw_discard":
                known[move["seat"]] += cards
            elif move["action"] in ("meld", "lay_off", "discard"):
                known[move["seat"]] -= cards
    assert checked > 300


def test_the_card_just_taken_may_go_if_its_other_copy_is_held():
    assert str(sim.position("7h 7h Kc", taken="7h", rules={"decks": 2}).discardable) == "Kc 7h"
    assert str(sim.position("7h 8h Kc", taken="7h", rules={"decks": 2}).discardable) == "Kc 8h"


def test_a_second_copy_serves_a_second_meld():
    assert sim.deadwood("7h 7h 8h 9h 7c 7d", rules={"decks": 2}) == 0
    assert sim.deadwood("7h 7h 7c", rules={"decks": 2}) == 21
    assert sim.deadwood("5h 9h X1 X1 X2", rules={"decks": 2, "jokers": 4}) == 0
    view = sim.position("7h 7h 7c 7d", rules={"decks": 2})
    with pytest.raises(sim.InputError, match="No meld holds a natural card twice"):
        sim.what_if(view, choices=[Meld("7h 7h 7c")])


def test_a_deal_can_give_both_copies():
    run = sim.simulate(
        {"me": "greedy", "you": "greedy"},
        20,
        seed=1,
        rules={"decks": 2},
        deal={"me": "7h 7h Kc", "you": "Kc"},
    )
    dealt = run.moves.query("action == 'deal'").groupby(["strategy", "cards"], observed=True).size()
    assert (dealt["me", "7h"], dealt["me", "Kc"], dealt["you", "Kc"]) == (40, 20, 20)


class Declines(Strategy):
    def take_discard(self, view):
        return False

    def play(self, view):
        return None


@pytest.mark.parametrize("compile", [True, False])
def test_a_class_for_basic_rummy_digs_and_pays_what_it_owes(compile):
    tables = refereed([Declines, Declines], 6, rules=Rules(game="500"), compile=compile)
    taken = tables["moves"].query("action == 'draw_discard'").groupby(["game", "turn"]).size()
    assert len(taken) and taken.min() >= 2


def test_the_default_draw_weighs_what_it_puts_down_against_what_it_keeps():
    def view(pile):
        return sim.position("7h 7c 2d Ks", discard_pile=pile, rules="500", phase="draw")

    cheap, dear = view("7s 3c 4d"), view("7s Kc Qd Jh")
    assert (cheap.draws, cheap.dig_gain(3), Strategy().draw(cheap)) == ((0, 1, 3), 21 - 7 + 14, 3)
    assert (dear.best_dig, dear.dig_gain(4), Strategy().draw(dear)) == (4, 21 - 30 + 14, 4)
    assert Strategy().draw(view("7s Kc Qd Jh Ts")) == 0


def test_an_ace_scores_1_only_below_a_two():
    run = sim.simulate(
        {"me": "greedy", "you": "greedy"}, 2, seed=1, rules="500", deal={"me": "Ah 2h 3h Qs Ks As"}
    )
    scores = run.moves.query("strategy == 'me' and action == 'meld'").set_index("cards").card_points
    assert set(scores.filter(like="Ah 2h 3h")) <= {6, 10, 15} and set(scores.filter(like="Qs Ks As")) <= {
        35,
        45,
    }
    view = sim.position("Ah 9c 9d", ["2h 3h 4h", "Ac Ad As"], rules="500")
    assert view.best_play == LayOff("Ah", 1)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Rules(decks=3), "from 1 to 2"),
        (lambda: Rules(jokers=3), "decks=2 allows 4"),
        (lambda: Rules(game="gin", decks=2), "decks is a rule of Basic Rummy"),
        (lambda: Rules(game="500", stock_out="block"), "stock_out is a rule of Basic Rummy"),
        (lambda: Rules(game="500", jokers=4).deal_size(4), "4 players have one deck"),
        (lambda: Rules(game="500", hand_size=13).deal_size(4), "or decks=2"),
        (lambda: Rules(decks=2, hand_size=51).deal_size(2), "from 1 to 50"),
        (lambda: sim.position("7h 7h"), "the deck has one of each card"),
        (lambda: sim.position("7h 7h", top_discard="7h", rules={"decks": 2}), "three places"),
        (lambda: sim.position("7h", owed="7h"), "owed is for Rummy 500"),
        (lambda: sim.play_matches(["greedy"] * 2, 1, scores=[-5, 0]), "A score must be"),
    ],
)
def test_what_does_not_fit_is_refused_by_name(call, words):
    with pytest.raises(sim.InputError, match=words):
        call()


def test_the_table_decides_the_decks_of_500():
    assert [len(deck(Rules(game="500"), n)) for n in (4, 5)] == [52, 104]
    assert [sim.Game(n, rules=500, seed=1).view().stock_size for n in (2, 4, 5)] == [25, 23, 68]
