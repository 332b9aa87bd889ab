import operator
import pickle
import random

import pytest

from sim import Card, CardSet, GoRummy, InputError, LayOff, Meld, Rules
from tests.referee import melds

DECK = melds.deck(Rules(jokers=2))


def test_every_card_knows_its_rank_suit_and_points():
    for text in DECK:
        card = Card(text)
        rank, suit = (0, "") if text[0] == "X" else (melds.RANKS.index(text[0]) + 1, text[1])
        assert (str(card), card.rank, card.suit, card.is_joker) == (text, rank, suit, rank == 0)
        assert card.points == melds.points([text], Rules())
        assert card.is_joker or Card.of(rank, suit) == card


@pytest.mark.parametrize("text", ["Th", "TH", "th", "10H", "10h", "10♥", "T♡", "10♥\ufe0f", " Th\n"])
def test_a_card_is_read_kindly(text):
    assert Card(text) == Card.of(10, "h")


@pytest.mark.parametrize("text", ["", "7", "h", "1h", "11h", "7x", "X3", "7h 8h", 7, None])
def test_what_is_no_card_is_refused_with_an_example(text):
    with pytest.raises(InputError, match=r"is not a card.*'7h'"):
        Card(text)


def test_a_set_is_read_kindly_and_iterates_by_suit_then_rank():
    assert str(CardSet("x1, 10♥,2S\tKC  ac")) == "Ac Kc Th 2s X1"
    assert [str(card) for card in CardSet(reversed(DECK))] == DECK
    with pytest.raises(InputError, match="7h is listed three times"):
        CardSet("7h 8h 7H 7h")


def test_a_card_set_behaves_like_a_frozenset():
    rng = random.Random(1)
    operations = [operator.and_, operator.or_, operator.xor, operator.sub]
    operations += [operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt]
    for _ in range(200):
        pool = [Card(text) for text in rng.sample(DECK, rng.choice([3, 54]))]
        a, b = (frozenset(rng.sample(pool, rng.randint(0, len(pool)))) for _ in range(2))
        cards = CardSet(a)
        for operation in operations:
            assert (
                operation(cards, CardSet(b))
                == operation(cards, b)
                == operation(a, CardSet(b))
                == operation(a, b)
            )
        for method in ("union", "intersection", "difference", "isdisjoint", "issubset", "issuperset"):
            assert getattr(cards, method)(CardSet(b)) == getattr(a, method)(b)
        assert (len(cards), bool(cards), hash(cards), pool[0] in cards) == (
            len(a),
            bool(a),
            hash(a),
            pool[0] in a,
        )
        assert cards.points == sum(card.points for card in a)
        assert cards.of_rank(pool[0].rank) == {card for card in a if card.rank == pool[0].rank}
        assert cards.of_suit(pool[0].suit) == {card for card in a if card.suit == pool[0].suit}


@pytest.mark.parametrize(
    "value",
    [Card("X2"), CardSet(""), CardSet("7h X1"), Meld("7h X1=8h 9h"), LayOff("X1=8h", 2), GoRummy()],
    ids=repr,
)
def test_values_survive_repr_and_pickle(value):
    assert {value, eval(repr(value)), pickle.loads(pickle.dumps(value))} == {value}


@pytest.mark.parametrize("text", ["7c 7h X1", "7h X1=8h 9h", "Qs Ks As", "Ks X2=As 2s 3s", "As 2s 3s"])
def test_a_meld_is_written_in_table_order(text):
    meld = Meld(" ".join(reversed(text.split())))
    assert (str(meld), len(meld)) == (text, len(text.split()))
    assert meld.is_set == (not meld.is_run) == melds.is_set(text.split())


def test_only_a_joker_stands_for_a_card_and_a_lay_off_is_one_card():
    for make in (lambda: LayOff("7h=8h", 0), lambda: Meld("X1=X2 9h Th"), lambda: LayOff("7h 8h", 0)):
        with pytest.raises(InputError):
            make()
