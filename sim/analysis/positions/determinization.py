"""Reads the hidden hands, and plays on from a View against ones as good as the named opponents' really are.

`sim.engine.clues` says how the odds of each card are learnt, and `sim.engine.determinization` how the hands
are found.
"""

from __future__ import annotations

import functools
import itertools
import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import joblib
import numpy as np
from numpy.typing import NDArray

from sim.engine import clues
from sim.engine import layout as at
from sim.engine.determinization import NO_WORLD, NOTE_BYTES, ROLLOUT_NOTES, SPARE_NOTES
from sim.engine.log import NO_CARDS
from sim.errors import InputError
from sim.loading.names import label
from sim.native import K
from sim.native.library import without_gil
from sim.native.memory import Block, address
from sim.play.driver import Driver, Seat
from sim.rules.rules import Rules, game_of
from sim.rules.spec import Choice
from sim.runs.parallel.workers import local_threads
from sim.runs.plan import Plan
from sim.strategy.notation import NO_WAY, encode_choice, illegal
from sim.strategy.setup import new_block, with_history
from sim.strategy.state.fingerprint import fingerprint
from sim.strategy.view import View

#: A sample holds this many notes for each other seat: more for more imagined games, within bounds.
_FEWEST_NOTES, _NOTES_A_GAME, _MOST_NOTES = 2**16, 16, 2**20
#: Each opponent is learnt from one of a sample's notes in so many.
_NOTES_A_LESSON = 4
#: A card's first appeal, for each unit of its log odds.
_APPEAL = 20
#: A thread takes about this many games at a time, which is also how long Ctrl-C waits.
_GAMES_A_PART = 500
#: If a part takes fewer seconds, most of that is Python's, and threads would only wait for each other.
_WORTH_SHARING = 0.015
_BITS = np.arange(64)
_MOST_STEPS, _CLOSE_ENOUGH = 60, 1e-10


class Outcomes(NamedTuple):
    """How the games ended. A row is a choice; a column is one set of hidden cards."""

    #: A seat, or -1.
    winners: NDArray[np.int64]
    #: The last axis is the seat.
    net_points: NDArray[np.int64]
    points: NDArray[np.int64]
    #: Columns of one unit had hands shaped after the same sample game, and so are not independent.
    units: NDArray[np.int64]


def _outcomes(endings: NDArray[np.int64], units: NDArray[np.int64]) -> Outcomes:
    """From the words of each game from WINNER on."""
    nets, points = (endings[..., first - at.WINNER :] for first in (at.NET_POINTS, at.SCORED))
    return Outcomes(endings[..., 0], nets[..., : points.shape[-1]], points, units)


def _found(note: int) -> int:
    if note == NO_WORLD:
        raise InputError(NO_WAY)
    return note


def _blank_work(rules: Rules) -> NDArray[np.int64]:
    work = np.zeros(clues.WORK_WORDS, np.int64)
    odds = (np.arange(2 * clues.REACH * clues.STEPS) + 0.5) / clues.STEPS - clues.REACH
    work[clues.CHANCES : clues.PARTNERS] = np.rint(clues.CERTAIN / (1 + np.exp(-odds)))
    rank, card = _BITS[:, None] % 16, _BITS[:, None]
    ranks = rank + np.array([-2, -1, -1, 1, 1, 2])
    runs = np.where((ranks == ranks % 13) | (rules.aces != "low"), card - rank + ranks % 13, NO_CARDS)
    sets = (card + 16 * np.array([1, 2, 2, 3, 3, 1])) % 64
    work[clues.PARTNERS : clues.STATE] = np.where(rank < 13, np.hstack([runs, sets]), NO_CARDS).ravel()
    return work


class Reader:
    """What has been learnt of each opponent, from the next seat on. Those of one name share weights."""

    def __init__(self, names: Sequence[str], rules: Rules) -> None:
        own = {name: np.zeros(clues.WEIGHT_WORDS, np.int64) for name in names}
        self.weights, self.work = [own[name] for name in names], _blank_work(rules)

    def chances(self, view: View) -> NDArray[np.float64]:
        """A row for each seat and then the stock, and a column for each card's bit: one copy's chance."""
        n_players, work = view.n_players, self.work.copy()  # Threads share a Reader.
        odds = np.zeros((n_players + 1, 64))
        for step, weights in enumerate(self.weights, 1):
            seat = (view.seat + step) % n_players
            K.read_hand(view._at, address(work), address(weights), seat)
            odds[seat] = np.exp(work[clues.ODDS : clues.CLUES] / clues.LOGIT)
        odds[-1] = 1
        places = [(cards._bits, cards._twins) for cards in (*view.maybe_held, view.maybe_in_stock)]
        odds = odds[:, None] * (np.array(places)[..., None] >> _BITS & 1)
        sizes = [*(K.hidden_in_hand(view._at, seat) for seat in range(n_players)), view.stock_size]
        chances = _balanced(odds.reshape(len(odds), -1), np.array(sizes), view).reshape(odds.shape)
        return chances.sum(axis=1) / (1 + (view.unseen._twins >> _BITS & 1))


def _balanced(odds: NDArray[np.float64], sizes: NDArray[np.int64], view: View) -> NDArray[np.float64]:
    """Scales each place's odds, by Newton's method, until its chances add up to its size."""
    for _ in range(_MOST_STEPS):
        chances = odds / np.maximum(odds.sum(axis=0), np.finfo(float).tiny)
        totals = chances.sum(axis=1)
        if np.abs(sizes - totals).max() < _CLOSE_ENOUGH:
            return chances
        slopes = np.diag(totals + _CLOSE_ENOUGH) - chances @ chances.T
        step = np.linalg.solve(slopes, sizes - totals)
        odds = chances * np.exp(step / max(np.abs(step).max(), 1))[:, None]
    raise InputError(NO_WAY)


class _Sample(NamedTuple):
    """The notes of some sample games, the game of each, and what was learnt from them."""

    notes: NDArray[np.int8]
    games: NDArray[np.int64]
    reader: Reader

    def world(self, view: View) -> Block:
        """A copy of the View's game, in which to imagine hands from these notes."""
        world = with_history(view._block, 0)
        world.words[at.NOTES] = address(self.notes)
        world.words[at.NOTES_END] = address(self.notes) + self.notes.nbytes
        return world

    def appeals(self, view: View) -> NDArray[np.int64]:
        """As the engine reads them."""
        chances = self.reader.chances(view)
        copies = 1 + (view.unseen._twins >> _BITS & 1)
        odds = np.log((chances + 0.01) / (chances[-1] + 0.01))
        return np.rint(clues.CERTAIN * np.stack([_APPEAL * odds, copies * chances], axis=1)).astype(np.int64)


@functools.lru_cache(maxsize=8)
def _cached_sample(fingerprints: tuple[str, ...], rules: Rules, *kind: int) -> list[_Sample]:
    """A list that holds the sample for these strategies and rules, once it has been played."""
    return []


class Imagined:
    """A table for one caller. The plan's first strategy plays on for the seat that chooses.

    If all compile, a slow question is shared among `n_jobs` threads, each at a table of its own.
    """

    def __init__(self, plan: Plan, n_jobs: int = 1) -> None:
        self._plan, self._n_threads, self._twins = plan, local_threads(n_jobs), list[Imagined]()
        self._fingerprints, self._n_players = tuple(map(fingerprint, plan.strategies)), plan.n_players
        self._block = with_history(new_block(plan.rules, plan.n_players, plan.hand_size))
        self._fresh = self._block.copy().words[: at.OUTCOME]
        self._ending = np.asarray(self._block.words[at.WINNER : at.SCORED + plan.n_players])
        seats = {number: Seat(one, plan.compile, plan.variant) for number, one in enumerate(plan.strategies)}
        self._driver = Driver(self._block, plan.rules, list(map(label, plan.strategies)), seats)

    def play(self, view: View, choices: Sequence[Choice], n_games: int, seed: int) -> Outcomes:
        """Makes each choice in the same `n_games` imagined games, and plays each to its end."""
        view, sample = view.copy(), self.sample_for(n_games)
        world, appeals = sample.world(view), sample.appeals(view)
        world.words[at.APPEALS], key = address(appeals), int(np.random.default_rng(seed).integers(2**63))
        units = np.arange(n_games)

        def imagine(number: int) -> Block:
            if (note := _found(K.imagine_shaped(world.at, view._at, key, number))) >= 0:
                units[number] = sample.games[note]
            return world.copy()

        return _outcomes(self._play_all(view, choices, n_games, imagine), units)

    def roll_out(self, view: View, choice: Choice, n_games: int, seed: int, draws: int) -> Outcomes:
        """The very games of the engine's `roll_out`, which stops if compiled code gives up."""
        view, n_notes = view.copy(), ROLLOUT_NOTES * (self._n_players - 1)
        sample = self._sample(n_notes, first=0, alike=False) if draws < 0 else None
        world = sample.world(view) if sample else with_history(view._block, 0)

        def imagine(number: int) -> Block:
            asked = world.at, view._at, seed, number
            _found(K.imagine_shaped(*asked) if sample else K.imagine_by_draws(*asked, draws))
            return world.copy()

        return _outcomes(self._play_all(view, [choice], n_games, imagine), np.arange(n_games))

    def _play_all(
        self, view: View, choices: Sequence[Choice], n_games: int, imagine: Callable[[int], Block]
    ) -> NDArray[np.int64]:
        """The endings. The worlds are imagined in order, since one makes up for the errors of the last."""
        idle, size, replies = [self], -(-_GAMES_A_PART // len(choices)), []
        for choice in choices:
            phase, reply = encode_choice(view, choice)
            replies.append((choice, phase, reply, *view._words[at.PLAY_CARDS : at.PLAY_MELD + 1]))
        worlds = map(imagine, range(n_games))
        parts = iter(lambda: list(itertools.islice(worlds, size)), [])

        def play_part(part: list[Block]) -> NDArray[np.int64]:
            table = idle.pop()
            try:
                return table._driver.independently(lambda: table._play(view, replies, part))
            finally:
                idle.append(table)

        first = next(parts)
        began, endings = time.perf_counter(), [play_part(first)]
        is_slow = time.perf_counter() - began > _WORTH_SHARING
        n_threads = min(self._n_threads, n_games // size)
        if is_slow and n_threads > 1 and not any(seat.interprets for seat in self._driver.seats.values()):
            self._twins += [Imagined(self._plan) for _ in range(n_threads - 1 - len(self._twins))]
            idle += self._twins
            threads = joblib.Parallel(n_threads, backend="threading", batch_size=1)
            endings += threads(map(joblib.delayed(play_part), parts))
        else:
            endings += map(play_part, parts)
        return np.hstack(endings)

    def _play(self, view: View, replies: Sequence[tuple[Any, ...]], worlds: list[Block]) -> NDArray[np.int64]:
        """The ending after each reply in each world."""
        words, play_on = self._block.words, without_gil("play_imagined", 1)
        endings = np.empty((len(replies), len(worlds), len(self._ending)), np.int64)

        def play_out(world: Block, choice: Choice, phase: int, reply: int, *play: int) -> bool:
            if not self._greet(K.begin_imagined(self._block.at, world.at)):
                return False
            K.propose(self._block.at, *play)
            words[at.PHASE] = phase
            if fault := K.step(self._block.at, reply):
                raise InputError(illegal(fault, choice, view))
            return self._finish(play_on)

        for column, world in enumerate(worlds):
            for row, one in enumerate(replies):
                self._play_game(play_out, world, *one)
                endings[row, column] = self._ending
        return endings

    def from_the_deal(self, view: View, n_games: int, seed: int) -> Outcomes:
        """One row of whole games in which the seat is dealt this hand, at the View's scores."""
        return self._driver.independently(lambda: self._from_the_deal(view, n_games, seed))

    def _from_the_deal(self, view: View, n_games: int, seed: int) -> Outcomes:
        rng, words, n_players = np.random.default_rng(seed), self._block.words, self._n_players
        words[: at.OUTCOME] = self._fresh
        words[at.TARGET : at.SCORES + n_players] = view._words[at.TARGET : at.SCORES + n_players]
        hand, rest = ([card._index for card in cards] for cards in (view.hand, view.unseen))
        is_own = np.arange(len(hand) * n_players) % n_players == view.seat
        if view.cut:  # It follows the upcard.
            is_own, hand = np.append(is_own, [False, True]), [*hand, view.cut._index]
        dealt, endings = np.empty(len(is_own), np.uint8), np.empty((1, n_games, len(self._ending)), np.int64)
        dealt[is_own] = hand

        def play_one(number: int) -> bool:
            words[at.STACKED_SIZE] = len(dealt)
            self._block.write_bytes(at.STACKED, dealt[::-1].tobytes())
            begun = self._greet(K.begin_sample(self._block.at, number * n_players + view.seat))
            return begun and self._finish(K.play_imagined)

        for column, number in enumerate(rng.integers(2**59, size=n_games).tolist()):
            dealt[~is_own] = rng.permutation(rest)[: len(dealt) - len(hand)]
            self._play_game(play_one, number)
            endings[0, column] = self._ending
        return _outcomes(endings, np.arange(n_games))

    def sample_for(self, n_games: int) -> _Sample:
        each = min(max(1 << (_NOTES_A_GAME * n_games).bit_length() - 1, _FEWEST_NOTES), _MOST_NOTES)
        n_notes = each // math.isqrt(game_of(self._plan.rules).effort) * (self._n_players - 1)
        return self._sample(n_notes, first=1, alike=len(set(self._fingerprints)) == 1)

    def _sample(self, n_notes: int, first: int, alike: bool) -> _Sample:
        """From the deal with the number `first` on. If all play `alike`, every seat takes notes."""
        cached = _cached_sample(self._fingerprints, self._plan.rules, n_notes, first, alike)
        if not cached:
            cached.append(self._driver.independently(lambda: self._play_sample(n_notes, first, alike)))
        return cached[0]

    def _play_sample(self, n_notes: int, first: int, alike: bool) -> _Sample:
        n_players = self._n_players
        notes, words = np.zeros((n_notes + n_players * SPARE_NOTES, NOTE_BYTES), np.int8), self._block.words
        start, ends, reader = address(notes), [0], Reader(self._fingerprints[1:], self._plan.rules)
        notes_a_lesson = _NOTES_A_LESSON * (n_players - 1) // len(set(self._fingerprints[1:]))
        lessons = np.array([notes_a_lesson, *map(address, [reader.work, *reader.weights])], np.int64)
        # The imagined games before this may have left a match's scores behind.
        words[: at.OUTCOME], words[at.LESSONS] = self._fresh, address(lessons)

        def play_one(number: int) -> bool:
            self._driver.keep_history()
            words[at.NOTES_END] = start + ends[-1] * NOTE_BYTES
            begun = self._greet(K.begin_sample(self._block.at, number))
            return begun and self._finish(lambda game: K.play_sample(game, alike))

        while ends[-1] < n_notes:
            self._play_game(play_one, first + len(ends) - 1)
            ends.append((words[at.NOTES_END] - start) // NOTE_BYTES)
        self._driver.bind()
        return _Sample(notes[: ends[-1]], np.repeat(np.arange(len(ends) - 1), np.diff(ends)), reader)

    def _play_game(self, play: Callable[..., bool], *arguments: object) -> None:
        """Plays a game. `play` returns False if the mover must be interpreted and the game played again."""
        if self._driver.has_fallen_back:
            self._driver.bind()
        while not play(*arguments):
            self._driver.fall_back()

    def _greet(self, fault: int) -> bool:
        """Readies the interpreted strategies as at the start of a game, unless the engine found a fault."""
        driver, words = self._driver, self._block.words
        if fault or not words[at.PAUSE_EACH_GAME]:
            return not fault
        driver.renew_instances()
        mover = words[at.SEAT]
        for seat in [*range(mover + 1, self._n_players), *range(mover + 1)]:
            K.look_from(self._block.at, seat)
            # The game is under way, so the engine is not told of the reply.
            if driver.seats[driver.mover].interprets and driver.answer(at.START, lambda *_: at.FINISHED) < 0:
                return False
        return True

    def _finish(self, play_on: Callable[[int], int]) -> bool:
        def resume(game: int, reply: int) -> int:
            return K.step(game, reply) or play_on(game)

        return self._driver.answer(play_on(self._block.at), resume) == at.FINISHED
