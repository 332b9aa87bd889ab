"""Recursion, large helpers and exceptions, run both ways over many inputs. PYTEST_DONT_REWRITE"""

# The point is to write things in every way that a user might.
# ruff: noqa: RUF005, E722

import itertools

import pytest

import sim
from tests.compiler.harness import assert_bails_out, assert_same_games, assert_same_values

CASES = {}
WORTH = {rank: rank % 5 for rank in range(2, 11)}


def case(function):
    CASES[function.__name__] = function
    return function


def melds_in(cards):
    for size in (3, 4):
        for group in itertools.combinations(sorted(cards, key=lambda card: card.rank), size):
            is_run = all(c.suit == group[0].suit and c.rank == group[0].rank + i for i, c in enumerate(group))
            if is_run or len({card.rank for card in group}) == 1:
                yield list(group)


def best_split(cards):
    best, best_melds = sum(card.points for card in cards), []
    for meld in melds_in(cards):
        points, melds = best_split([card for card in cards if card not in meld])
        if points < best:
            best, best_melds = points, [meld] + melds
    return best, best_melds


@case
def meld_search(v, a, b):
    return best_split(list(v.hand) + list(v.discard_pile[:5]))


@case
def backtracking_in_a_closure(v, a, b):
    cards, chosen, best, best_cards = list(v.hand)[:7], [], -1, None

    def visit(place, total):
        nonlocal best, best_cards
        if place == len(cards):
            if best < total <= 20:
                best, best_cards = total, tuple(chosen)
            return
        chosen.append(cards[place])
        visit(place + 1, total + cards[place].points * a)
        chosen.pop()
        visit(place + 1, total)

    visit(0, 0)
    return best, best_cards


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return None if n == 0 else is_even(n - 1)


@case
def mutual_recursion(v, a, b):
    return is_even(v.turn), is_odd(len(v.hand))


def grown(cards, path=()):
    return grown(cards[1:], path + (cards[0].rank,)) if cards else path


@case
def a_tuple_that_grows(v, a, b):
    return grown(list(v.hand))


def drained(iterator, times):
    first = next(iterator, None)
    return [] if first is None or times <= 0 else [first, *drained(iterator, times - 1)]


@case
def a_generator_as_an_argument(v, a, b):
    ranks = (card.rank * b for card in v.hand)
    return drained(ranks, a), list(ranks)


def counters(n):
    count = n

    def step():
        nonlocal count
        count += 1
        return count

    return step if n <= 0 else counters(n - 2)


@case
def a_closure_as_a_result(v, a, b):
    first, second = counters(a % 50), counters(b % 50)
    return first(), first(), second()


class Node:
    def __init__(self, rank):
        self.rank, self.left, self.right = rank, None, None

    def add(self, rank):
        if rank < self.rank:
            self.left = self.left.add(rank) if self.left else Node(rank)
        else:
            self.right = self.right.add(rank) if self.right else Node(rank)
        return self

    def listed(self):
        return (
            (self.left.listed() if self.left else [])
            + [self.rank]
            + (self.right.listed() if self.right else [])
        )


@case
def a_tree(v, a, b):
    tree = Node(a)
    for card in v.hand:
        tree.add(card.rank)
    return tree.listed()


def either(items, others, depth):
    return either(others, items, depth - 1) if depth > 0 else items


@case
def lists_keep_their_identity(v, a, b):
    ranks, cards = [1], [v.top_discard]
    found = either(ranks, cards, a)
    found.append(2.5)
    return found is ranks, found is cards, ranks, cards


def tally(suits, depth, into):
    if depth:
        return tally(suits, depth - 1, into)
    into.append(suits)
    return 1


@case
def effects_of_a_call_over_a_set(v, a, b):
    met = []
    return sum(tally(card, 2, met) for card in set(v.hand)), met


def suit_count(cards, suit):
    return suit_count(cards[1:], suit) + (cards[0].suit == suit) if cards else 0


@case
def a_pure_call_over_a_set_of_strings(v, a, b):
    return sum(suit_count(list(v.hand), suit) ** 2 for suit in {card.suit for card in v.hand})


@case
def the_common_exceptions(v, a, b):
    found, ranks = [], [card.rank for card in v.hand]
    for attempt in range(9):
        try:
            if attempt == 0:
                found.append(ranks[v.turn])
            elif attempt == 1:
                ranks.remove(7)
            elif attempt == 2:
                found.append(WORTH[ranks[0]])
            elif attempt == 3:
                found.append(a / b + a // b + v.turn % (v.turn & 1))
            elif attempt == 4:
                found.append(next(rank for rank in ranks if rank > a))
            elif attempt == 5:
                found.append(max(rank for rank in ranks if rank < b))
            elif attempt == 6:
                found.append(int(str(max(v.hand))[0]))
            elif attempt == 7:
                found.append(v.top_discard.rank if v.turn & 1 else Node(1).missing)
            else:
                found.append([WORTH[rank] for rank in ranks])
        except IndexError:
            found.append("index")
        except (LookupError, ZeroDivisionError) as error:
            found.append(isinstance(error, KeyError))
        except:
            found.append("other")
        else:
            found.append("fine")
        finally:
            found.append(attempt)
    return found


class Found(Exception):
    pass


def seek(ranks, wanted, trail):
    try:
        if ranks.pop() == wanted:
            raise Found("there it is")
        seek(ranks, wanted, trail)
    finally:
        trail.append(len(ranks))


@case
def an_exception_through_recursion(v, a, b):
    trail = []
    try:
        seek([card.rank for card in v.hand], a, trail)
    except Found:
        return True, trail
    except IndexError:
        return False, trail


@case
def raising_again(v, a, b):
    try:
        try:
            assert a < b, "not in order"
            return WORTH[a]
        except KeyError as error:
            if a > 1:
                raise
            raise ValueError from error
    except (AssertionError, ValueError) as error:
        return type(error) is ValueError


@case
def leaving_through_finally(v, a, b):
    seen = []
    for card in v.hand:
        try:
            if card.rank < a:
                continue
            if card.rank > 11:
                break
            if card.rank == b:
                return seen
        finally:
            seen.append(card)
    return seen, 1


@pytest.mark.parametrize("name", CASES)
def test_native_code_gives_pythons_value(name):
    assert_same_values(CASES[name], n_cases=60)


def endless(v, a, b):
    return endless(v, a + 1, b) + 1


def printing_handler(v, a, b):
    try:
        return WORTH[0]
    except KeyError as error:
        print(error)


def half_sorted(v, a, b):
    ranks = [2, 3, 0]
    try:
        ranks.sort(key=lambda rank: WORTH[rank])
    except KeyError:
        return ranks


class Shy:
    @property
    def rank(self):
        return self.missing


def hidden_by_hasattr(v, a, b):
    try:
        return hasattr(Shy(), "rank")
    except AttributeError:
        return 1


def resumed(v, a, b):
    worths = map(lambda rank: WORTH[rank], [0, 2])
    try:
        next(worths)
    except KeyError:
        return list(worths)


@pytest.mark.parametrize("function", [endless, printing_handler, half_sorted, hidden_by_hasattr, resumed])
def test_what_would_not_be_exact_is_left_to_the_interpreter(function):
    assert_bails_out(function)


def test_a_helper_that_is_called_from_many_places_is_translated_once():
    lines = ["def level0(view, n): return sorted(view.hand, key=lambda card: (card.rank + n) % 7)[0].rank"]
    for level in range(1, 9):
        lines.append(f"def level{level}(view, n): return level{level - 1}(view, level{level - 1}(view, n))")
    scope = {}
    exec("\n".join(lines), scope)
    assert_same_values(lambda v, a, b: scope["level8"](v, v.turn), n_cases=5)


class Keeps(sim.Strategy):
    def start_game(self, view):
        self.seen = []

    def take_discard(self, view):
        either(self.seen, [0], view.turn).extend(card.rank for card in view.hand)
        scratch = [[rank] for rank in range(50)]
        return view.top_discard is not None and (sum(self.seen) + len(scratch)) % 3 == 0


def test_a_list_on_self_outlasts_the_call_that_grows_it():
    assert_same_games(Keeps(), n_games=10, rules=sim.Rules(max_turns=60))
