"""Chunks as DataFrames. The engine fills each column in place, and pandas wraps it without a copy."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from sim.cards.cards import JOKERS, NATURALS, SUITS, cards_of
from sim.cards.plays import Meld, meld_of
from sim.engine import columns as packed
from sim.engine import layout as at
from sim.engine import log
from sim.engine.batch import MATCH_COLUMNS
from sim.engine.log import KEY_BITS, NO_CARDS, WIDE_MELD
from sim.native import K
from sim.native.library import without_gil
from sim.native.memory import address, empty
from sim.rules.rules import Rules, game_of
from sim.runs.chunks import Chunk
from sim.runs.plan import Plan
from sim.strategy.setup import deck_of, has_wide_log, lists_melds, new_block
from sim.strategy.view import View

_BOOL, _INT8, _INT16, _INT32, _INT64 = map(np.dtype, ("bool", "int8", "int16", "int32", "int64"))
_MATCH_OUTCOME, _SUIT = (pd.CategoricalDtype(list(names)) for names in (at.MATCH_OUTCOMES, SUITS))
#: Fewer rows than this are spread sooner than threads start.
_ROWS_FOR_THREADS = 500_000

Columns = dict[str, np.ndarray]
#: Game numbers in rising order, without repeats. A range stays a range, however long.
Numbers = range | np.ndarray
T = TypeVar("T")


class _Listed(NamedTuple):
    """The categories of `cards`: single cards, then jokers with what they stand for, then any melds."""

    dtype: pd.CategoricalDtype
    #: For each, its key in a logged move, and its bits and its `stands`.
    keys: list[int]
    words: np.ndarray


def _listed(rules: Rules) -> _Listed:
    return _list(rules.aces, min(rules.jokers, 2), lists_melds(rules))


@functools.cache
def _list(aces: str, jokers: int, with_melds: bool) -> _Listed:
    deck = deck_of(rules := Rules(aces=aces, jokers=jokers), 2)
    laid = [Meld(joker, {joker: card}) for joker in deck & cards_of(JOKERS) for card in cards_of(NATURALS)]
    melds = list(View(new_block(rules, 2), rules).melds(deck)) if with_melds else []
    keys = [card._index for card in deck] + [K.lay_off_key(one._bits, one._stands) for one in laid]
    keys += [K.meld_key(one._bits, one._stands) for one in melds]
    entries = [*map(Meld, deck), *laid, *melds]
    words = np.array([(one._bits, one._stands) for one in entries], np.int64)
    return _Listed(pd.CategoricalDtype(list(map(str, entries))), keys, words)


def with_melds(dtype: pd.CategoricalDtype, texts: Iterable[str]) -> pd.CategoricalDtype:
    """Those of the texts that it lacks come last, by the alphabet."""
    new = sorted({text for text in texts if text not in dtype.categories})
    return pd.CategoricalDtype([*dtype.categories, *new]) if new else dtype


def with_used_melds(frame: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """Rows of `moves` whose categories hold, of the melds that are not listed, only their own."""
    if lists_melds(rules) or "cards" not in frame:
        return frame
    used = frame["cards"].cat.remove_unused_categories().cat.categories
    categories = with_melds(_listed(rules).dtype, used).categories
    return frame.assign(cards=frame["cards"].cat.set_categories(categories))


def meld_words(rules: Rules, categories: pd.Index) -> np.ndarray:
    """For each category of `cards`, its bits and its `stands`."""
    listed = _listed(rules).words
    others = [(meld._bits, meld._stands) for meld in map(Meld, categories[len(listed) :])]
    return np.concatenate([listed, others]) if others else listed


@functools.lru_cache(maxsize=8)
def key_facts(rules: Rules) -> np.ndarray:
    """By key, the word that `spread_moves` reads."""
    block, listed = new_block(rules, 2), _listed(rules)
    facts = np.zeros(1 << KEY_BITS, np.int64)
    facts[[NO_CARDS, WIDE_MELD]] = -1 << packed.RANK_SHIFT
    for code, (key, bits) in enumerate(zip(listed.keys, listed.words[:, 0].tolist(), strict=True)):
        rank, suit = -1, -1
        if bits.bit_count() == 1:
            (card,) = cards_of(bits)
            rank, suit = card.rank, -1 if card.is_joker else SUITS.index(card.suit)
        facts[key] = (
            K.points(block.at, bits)
            | bits.bit_count() << packed.SIZE_SHIFT
            | (rank & 0xFF) << packed.RANK_SHIFT
            | (suit & 0xFF) << packed.SUIT_SHIFT
            | code << packed.CODE_SHIFT
        )
    return facts


@functools.lru_cache(maxsize=64)
def _categories(*names: str) -> pd.CategoricalDtype:
    """Cached, since a sweep or a review builds thousands of small tables."""
    return pd.CategoricalDtype(list(names))


def dtypes(labels: Sequence[str], rules: Rules, matches: bool) -> dict[str, dict[str, Any]]:
    """The columns of each table, in order."""
    game = game_of(rules)
    label, outcome, action = (_categories(*names) for names in (labels, game.outcomes, game.actions))
    ids = {"game": _INT32, **({"match": _INT32} if matches else {}), "deal": _INT64 if matches else _INT32}
    tables: dict[str, dict[str, Any]] = {
        "games": {
            **ids,
            "n_players": _INT8,
            "hand_size": _INT8,
            "outcome": outcome,
            "winner": label,
            "winner_seat": pd.Int8Dtype(),
            "points": _INT32,
            "turns": _INT32,
            "reshuffles": _INT32,
        },
        "players": {
            **ids,
            "seat": _INT8,
            "strategy": label,
            "won": _BOOL,
            "points": _INT32,
            "net_points": _INT32,
            "hand_points": _INT32,
        },
        "moves": {
            "game": _INT32,
            "turn": _INT16,
            "seat": _INT8,
            "strategy": label,
            "action": action,
            "cards": _listed(rules).dtype,
            "card_rank": pd.Int16Dtype(),
            "card_suit": _SUIT,
            "card_points": _INT32,
            "meld": pd.Int16Dtype(),
            "held": _INT16,
            "held_points": _INT32,
        },
    }
    if matches:
        tables["players"]["score"] = _INT32
        tables["matches"] = {
            "match": _INT32,
            "group": _INT32,
            "winner": label,
            "n_games": _INT32,
            "outcome": _MATCH_OUTCOME,
            "margin": _INT32,
        }
    return tables


def build_tables(
    plan: Plan, chunks: Sequence[Chunk], first_game: int = 0, n_threads: int = 1, results: bool = True
) -> dict[str, pd.DataFrame]:
    """The tables of consecutive chunks. In a run of matches, `first_game` is the count of earlier games.

    Without `results`, only `moves` is built.
    """
    kinds = dtypes(plan.labels, plan.rules, plan.match is not None)
    first_game = first_game if plan.match else chunks[0].start
    columns = _result_columns(plan, chunks, kinds, first_game, n_threads) if results else {}
    if plan.record:
        columns["moves"] = _move_columns(plan, chunks, kinds["moves"], first_game, n_threads)
        if has_wide_log(plan.rules):
            kinds["moves"]["cards"] = _widen(columns["moves"], chunks, kinds["moves"]["cards"])
    return {table: _frame(arrays, kinds[table]) for table, arrays in columns.items()}


def _result_columns(
    plan: Plan, chunks: Sequence[Chunk], kinds: dict[str, Any], first_game: int, n_threads: int
) -> dict[str, Columns]:
    n_players, starts = plan.n_players, _starts([chunk.n_games for chunk in chunks])
    n_games = starts[-1]
    group_size = n_players if plan.duplicate else 1
    id_names = [name for name in ("game", "match", "deal") if name in kinds["games"]]
    game_kinds = {**kinds["games"], "game_in_match": _INT16}
    games = _empty([*packed.GAME_COLUMNS, *id_names], game_kinds, n_games, n_threads)
    players = _empty([*packed.PLAYER_COLUMNS, *id_names], kinds["players"], n_games * n_players, n_threads)

    def spread(number: int) -> None:
        chunk, row, end = chunks[number], starts[number], starts[number + 1]
        of_games = _addresses(games, row)[: len(packed.GAME_COLUMNS)]
        to = np.array(of_games + _addresses(players, row * n_players))
        without_gil("spread_results", 4)(address(to), address(chunk.results), chunk.n_games, n_players)
        ids: Columns = {"game": np.arange(first_game + row, first_game + end, dtype=np.int32)}
        if plan.match:
            lengths = chunk.matches[:, MATCH_COLUMNS.index("n_games")]
            ids["match"] = np.repeat(np.arange(chunk.start, chunk.stop, dtype=np.int64), lengths)
            ids["deal"] = ids["match"] // group_size * plan.match.cap + games["game_in_match"][row:end]
        else:
            ids["deal"] = ids["game"] // group_size
        for name, values in ids.items():
            games[name][row:end] = values
            for seat in range(n_players):
                players[name][row * n_players + seat : end * n_players : n_players] = values

    _for_each(spread, len(chunks), n_threads, n_games * n_players)
    games["n_players"] = np.full(n_games, n_players, np.int8)
    games["hand_size"] = np.full(n_games, plan.hand_size, np.int8)
    columns = {"games": games, "players": players}
    if plan.match:
        first_scores = plan.match.scores or [0] * n_players
        players["score"] = running_scores(
            players["strategy"], players["points"], games["game_in_match"], first_scores
        )
        rows = np.concatenate([chunk.matches for chunk in chunks])
        match = np.arange(chunks[0].start, chunks[-1].stop, dtype=np.int32)
        columns["matches"] = {"match": match, "group": match // group_size}
        for name, values in zip(MATCH_COLUMNS, rows.T, strict=True):
            columns["matches"][name] = values.astype(storage(kinds["matches"][name]))
    return columns


def running_scores(
    strategies: np.ndarray, points: np.ndarray, numbers: np.ndarray, first: Sequence[int]
) -> np.ndarray:
    """The score as each game began, in rows of `players`. `numbers` has each game's place in its match."""
    games = np.arange(len(numbers))
    cells, by_strategy = (games.repeat(len(first)), strategies), np.empty((len(games), len(first)), np.int64)
    by_strategy[cells] = points
    before = by_strategy.cumsum(axis=0) - by_strategy
    return (before - before[games - numbers] + first)[cells].astype(np.int32)


def _move_columns(
    plan: Plan, chunks: Sequence[Chunk], kinds: dict[str, Any], first_game: int, n_threads: int
) -> Columns:
    starts = _starts([chunk.n_moves for chunk in chunks])
    games = _starts([chunk.n_games for chunk in chunks])
    masks = {"card_rank_missing": _BOOL, "meld_missing": _BOOL}
    moves = _empty(packed.MOVE_COLUMNS, kinds | masks, starts[-1], n_threads)
    moves["cards"] = moves["cards"].astype(np.promote_types(moves["cards"].dtype, _INT16), copy=False)
    facts, wide = key_facts(plan.rules), moves["cards"].dtype == np.int32
    actions = game_of(plan.rules).actions.values()
    signs = sum(action.sign + 1 << 2 * number for number, action in enumerate(actions))

    def spread(number: int) -> None:
        chunk, narrow = chunks[number], np.ascontiguousarray(chunks[number].moves[:, log.MOVE])
        to = np.empty(len(moves) + packed.MOVE_WORK, np.int64)
        to[: len(moves)] = _addresses(moves, starts[number])
        without_gil("spread_moves", 9)(
            address(to),
            address(narrow),
            chunk.n_moves,
            address(chunk.results),
            plan.n_players,
            first_game + games[number],
            address(facts),
            signs,
            wide,
        )

    _for_each(spread, len(chunks), n_threads, starts[-1])
    return moves


def _widen(moves: Columns, chunks: Sequence[Chunk], listed: pd.CategoricalDtype) -> pd.CategoricalDtype:
    """Fills in what only a wide log tells. Returns the type of `cards`, with the melds that it must add."""
    wide = {"card_points": log.CARD_POINTS, "held": log.HELD, "held_points": log.HELD_POINTS}
    for name, place in wide.items():
        np.concatenate([chunk.moves[:, place] for chunk in chunks], out=moves[name], casting="unsafe")
    rows = np.concatenate([one.moves[one.moves[:, log.MOVE] & log.KEY_MASK == WIDE_MELD] for one in chunks])
    words = np.ascontiguousarray(rows[:, log.CARDS :]).view(np.int64)
    places, found = (
        pd.MultiIndex.from_arrays(list(words.T)).factorize() if len(words) else (np.empty(0, int), ())
    )
    texts = [str(meld_of(*map(int, meld))) for meld in found]
    dtype = with_melds(listed, texts)
    moves["cards"] = moves["cards"].astype(storage(dtype), copy=False)
    moves["cards"][moves["action"] == at.MELDED] = dtype.categories.get_indexer(pd.Index(texts))[places]
    return dtype


def _starts(sizes: list[int]) -> list[int]:
    return [0, *itertools.accumulate(sizes)]


def _for_each(work: Callable[[int], T], count: int, n_threads: int, n_rows: int) -> list[T]:
    if n_threads > 1 and n_rows >= _ROWS_FOR_THREADS:
        with ThreadPoolExecutor(n_threads) as pool:
            return list(pool.map(work, range(count)))
    return list(map(work, range(count)))


def rows_of(frame: pd.DataFrame, key: str, numbers: Numbers) -> pd.DataFrame:
    """The rows of `frame`, which is sorted by `key`, whose key is in the sorted `numbers`."""
    return frame.iloc[places(frame[key].to_numpy(), numbers)]


def places(keys: np.ndarray, numbers: Numbers) -> slice | np.ndarray:
    """Where the sorted `keys` are among the sorted `numbers`."""
    if not len(numbers):
        return slice(0)
    # With any other type of needle, NumPy would first convert the whole column.
    first, last = keys.dtype.type(numbers[0]), keys.dtype.type(numbers[-1])
    span = slice(keys.searchsorted(first), keys.searchsorted(last, side="right"))
    if last - first + 1 == len(numbers):
        return span
    return span.start + np.flatnonzero(np.isin(keys[span], numbers))


def storage(dtype: Any) -> np.dtype:
    """The plain integers behind a column. In a categorical or optional one, -1 is a missing value."""
    if isinstance(dtype, pd.CategoricalDtype):
        # As pandas chooses them, or it would copy the codes.
        return next(kind for kind in (_INT8, _INT16, _INT32) if len(dtype.categories) < np.iinfo(kind).max)
    return dtype if isinstance(dtype, np.dtype) else dtype.numpy_dtype


def _empty(names: Sequence[str], kinds: dict[str, Any], n_rows: int, n_threads: int) -> Columns:
    arrays = _for_each(lambda n: empty(n_rows, storage(kinds[names[n]])), len(names), n_threads, n_rows)
    return dict(zip(names, arrays, strict=True))


def _addresses(columns: Columns, row: int) -> list[int]:
    return [address(values) + row * values.itemsize for values in columns.values()]


def _frame(columns: Columns, kinds: dict[str, Any]) -> pd.DataFrame:
    arrays: dict[str, Any] = {name: columns[name] for name in kinds}
    for name, dtype in kinds.items():
        if isinstance(dtype, pd.CategoricalDtype):
            arrays[name] = pd.Categorical.from_codes(arrays[name], dtype=dtype, validate=False)
        elif not isinstance(dtype, np.dtype):
            missing = columns[f"{name}_missing"] if f"{name}_missing" in columns else arrays[name] < 0
            arrays[name] = pd.arrays.IntegerArray(arrays[name], missing)
    return pd.DataFrame(arrays, copy=False)
