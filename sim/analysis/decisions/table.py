"""`Run.decisions`: a row for each decision, with what the seat saw, what it chose and how the game ended."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from sim.analysis.decisions import extractors
from sim.analysis.decisions.kernels import BASE_COLUMNS, CARDS_SHIFT, TARGET_SHIFT
from sim.cards.cards import JOKERS, NATURALS, cards_of
from sim.cards.plays import meld_of
from sim.engine import layout as at
from sim.engine.log import LONG_KEY_BITS
from sim.errors import InputError, check_flags, shown, suggestion
from sim.games import DECISIONS
from sim.games.common import SCORE_FEATURES
from sim.native import K
from sim.native.memory import address, empty
from sim.rules.rules import game_of, variant_of
from sim.rules.spec import Decision
from sim.runs.budget import shortage
from sim.runs.replay import Record, record_of
from sim.runs.run import Run
from sim.runs.selection import Games, selected
from sim.strategy.setup import deck_of

#: A part holds about this many rows.
_PART_ROWS = 2_500_000
#: The first games show how many rows a table will have.
_SAMPLE_GAMES = 2_000

_HAND_COLUMNS = {f"has_{card}": card._index for card in cards_of(NATURALS | JOKERS)}
_KEYS = ("game", "match", "deal", "strategy", "won", "net_points", "opening_deadwood", "next_took")
#: The names that a user's feature cannot have, besides those of the standard features.
RESERVED = {*BASE_COLUMNS, *_KEYS, *(one.flag for one in DECISIONS), *_HAND_COLUMNS}


class Decisions:
    """One request for decisions, checked and compiled."""

    def __init__(
        self,
        run: Run,
        kind: str,
        games: Games | None,
        features: extractors.OwnFeatures | None,
        candidates: bool,
        hand_columns: bool,
        hidden: bool,
        compile: bool,
    ) -> None:
        check_flags(candidates=candidates, hand_columns=hand_columns, hidden=hidden, compile=compile)
        game = game_of(run.rules)
        if not isinstance(kind, str) or kind not in game.decisions:
            known, hint = ", ".join(map(repr, game.decisions)), suggestion(str(kind), game.decisions)
            raise InputError(f"The kinds of decision in {game.title} are {known}, not {shown(kind)}.{hint}")
        self._run, self._decision = run, game.decisions[kind]
        self._candidates, self._hand_columns, self._hidden = map(bool, (candidates, hand_columns, hidden))
        self._numbers = selected(games, run.n_games)
        standard = self._decision.features
        own = extractors.own_features(features, RESERVED | {one.name for one in standard}, self._candidates)
        if run.match_rules:
            standard += tuple(one for one in SCORE_FEATURES if one.name not in (features or ()))
        variant = variant_of(run.rules, run.n_players)
        self._replay = extractors.FeatureReplay(variant, self._decision, standard, own, candidates, compile)

    def whole(self) -> pd.DataFrame:
        """The whole table, or a refusal as soon as it is plain that it will not fit."""
        numbers = self._numbers
        if not len(numbers):  # One game shows the columns and their types.
            self._numbers = selected(0, self._run.n_games)
            return joined([next(self.parts()).iloc[:0]])
        if len(numbers) > 10 * _SAMPLE_GAMES:
            sample = self._frame(numbers[:_SAMPLE_GAMES])
            scale = len(numbers) / _SAMPLE_GAMES
            # Joining the parts holds them twice.
            if lack := shortage(2 * scale * sample.memory_usage(deep=True).sum()):
                raise InputError(
                    f"About {round(scale * len(sample), -3):,.0f} rows of decisions need {lack}. Take them "
                    f"in pieces, with `for part in run.decision_parts({self._decision.name!r}): ...`, or "
                    "choose some with games=range(10_000)."
                )
        parts = list(self.parts())
        return parts[0] if len(parts) == 1 else joined(parts)

    def parts(self) -> Iterator[pd.DataFrame]:
        numbers = self._numbers
        if len(numbers):
            turns = self._run.read("games", numbers[:_SAMPLE_GAMES], ["turns"])["turns"].mean()
            choices = 8 if self._decision.phase == at.DISCARD else 2  # in a turn, roughly
            rows = turns * (choices if self._candidates else 1) * (1 + 2 * self._hand_columns)
            size = max(int(_PART_ROWS / (rows + 1)), 1)
            for start in range(0, len(numbers), size):
                yield self._frame(numbers[start : start + size])

    def _frame(self, numbers: range | np.ndarray) -> pd.DataFrame:
        record = record_of(self._run, numbers)
        pieces = [self._piece(record, rows) for rows in self._replay.through(record)]
        return pieces[0] if len(pieces) == 1 else joined(pieces)

    def _piece(self, record: Record, rows: extractors.Columns) -> pd.DataFrame:
        decision, players, rules = self._decision, record.players, record.rules
        base = {name: np.asarray(rows[name]) for name in BASE_COLUMNS}
        place, code, hands = base["place"], base["choice"], base["hand"]
        player = place * record.n_players + base["seat"]
        keys = [name for name in ("game", "match", "deal") if name in record.games]
        columns: dict[str, object] = {name: record.games[name].to_numpy(np.int64)[place] for name in keys}
        columns |= {name: base[name] for name in ("move", "turn", "seat")}
        columns["strategy"] = _without_unused(pd.Categorical(players["strategy"])[player])
        columns["choice"] = extractors.labelled(code, lambda one: _choice_text(decision, one))
        if self._candidates:
            columns["chosen"] = base["chosen"].astype(bool)
        if decision.flag:
            columns[decision.flag] = code == 1 if bool in decision.types else code > 0
        columns["hand"] = _spelt(hands, base["hand_twins"])
        columns |= {feature.name: rows[feature.name] for feature in self._replay.features}
        columns["opening_deadwood"] = base["opening"]
        columns["declined"] = extractors.labelled(base["declined"], extractors.card_name)
        if game_of(rules).follows(decision.name, "draw"):
            columns["drawn"] = extractors.labelled(base["drawn"], extractors.card_name)
        if decision.phase == at.DISCARD:  # The next row is a draw, or the first of the next game.
            actions = record.moves["action"].cat.codes.to_numpy()
            following = actions.take(record.starts[place] + base["move"] + 1, mode="wrap")
            columns["next_took"] = following == at.DREW_DISCARD
        if self._hidden:
            columns["next_hand"] = _spelt(base["next_hand"], base["next_hand_twins"])
        columns["won"] = players["won"].to_numpy()[player]
        columns["net_points"] = players["net_points"].to_numpy(np.int64)[player]
        if self._hand_columns:
            deck, twins = deck_of(rules, record.n_players)._bits, base["hand_twins"]
            for name, bit in _HAND_COLUMNS.items():
                if deck >> bit & 1:
                    columns[name] = (hands >> bit & 1) + (twins >> bit & 1)
        return pd.DataFrame(columns, copy=False)


def _choice_text(decision: Decision, code: int) -> str:
    if decision.phase != at.PLAY:
        return decision.labels[code] if decision.labels else extractors.card_name(code)
    keys = (code >> shift & (1 << LONG_KEY_BITS) - 1 for shift in (CARDS_SHIFT, TARGET_SHIFT))
    cards, target = (meld_of(K.cards_of_key(key), K.stands_of_key(key)) for key in keys)
    return {
        at.STOP: "stop playing",
        at.PUT_MELD: f"meld {cards}",
        at.PUT_LAY_OFF: f"lay off {cards} on {target}",
        at.DECLARE_RUMMY: "go rummy",
    }[code & (1 << CARDS_SHIFT) - 1]


def _spelt(hands: np.ndarray, twins: np.ndarray) -> pd.Series:
    """Each hand as `str(view.hand)` has it."""
    names = np.zeros(64, "S2")
    names[list(_HAND_COLUMNS.values())] = [extractors.card_name(bit) for bit in _HAND_COLUMNS.values()]
    n_cards = sum(int(np.bitwise_count(one).sum(dtype=np.int64)) for one in (hands, twins))
    text, ends = empty(3 * n_cards + 1, np.uint8), empty(len(hands) + 1, np.int64)
    ends[0] = 0
    K.spell_hands(address(hands), address(twins), len(hands), *map(address, (names, text, ends[1:])))
    return pa.LargeStringArray.from_buffers(len(hands), pa.py_buffer(ends), pa.py_buffer(text)).to_pandas()


def _without_unused(values: pd.Categorical) -> pd.Categorical:
    """Looks at the first rows first, since they nearly always have every category."""
    is_whole = set(values.codes[:10_000].tolist()) >= set(range(len(values.categories)))
    return values if is_whole else values.remove_unused_categories()


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Consecutive pieces as one table, with the categories that it uses."""
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    columns = {}
    for name in frames[0]:
        pieces = [frame[name] for frame in frames]
        if labels := [piece.array for piece in pieces if piece.dtype == "category"]:
            if any(piece.notna().any() for piece in pieces if piece.dtype.kind in "bif"):
                raise extractors.mixed_kinds(str(name))
            used = dict.fromkeys(label for piece in labels for label in _without_unused(piece).categories)
            order = pd.Index(list(used) if name == "strategy" else extractors.in_order(used), dtype=str)
            pieces = [piece.astype("category").cat.set_categories(order) for piece in pieces]
        if labels or pd.api.types.is_string_dtype(pieces[0]):
            columns[name] = pd.concat(pieces, ignore_index=True)
        else:  # NumPy makes numbers of flags where the two meet; pandas would make objects.
            columns[name] = pd.Series(np.concatenate(pieces), copy=False)
    return pd.DataFrame(columns, copy=False)
