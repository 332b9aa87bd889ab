"""Decides when a run is long enough to compile the turn loop together with its line-up and rules.

That takes a second or so, and saves about a quarter of the time. The games are the same either way.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import TYPE_CHECKING

from sim.engine import layout as at
from sim.engine.batch import RESULT_TURNS
from sim.games import METHODS
from sim.native import cache, library

if TYPE_CHECKING:
    from sim.compiler.specialization import Source
    from sim.runs.chunks import Chunk
    from sim.runs.plan import Plan

#: Seconds of one core's play: below the first we do not look in the cache, and from the second we compile.
_WORTH_A_LOOK, _WORTH_COMPILING = 0.05, 2.0
#: A strategy that takes longer than this over a turn, or has more code, would gain nothing.
_SLOWEST_TURN, _LONGEST_TEXT = 1e-6, 150_000
#: Besides the rules, these words stay as they are throughout a run.
_FIXED_IN_A_RUN = (at.TARGET, at.MATCH_CAP, at.MATCH_IS_FIXED, at.DUPLICATE, at.STACKED_SIZE, at.SNAPSHOTS)


def fuse_if_worthwhile(plan: Plan, chunk: Chunk, seconds: float, seconds_left: float) -> None:
    """Judges by a chunk that this process has played. Runs of one line-up add up, across processes too."""
    is_quick = seconds < _SLOWEST_TURN * chunk.results[:, RESULT_TURNS].sum()
    if plan.fused or seconds_left < _WORTH_A_LOOK or not is_quick or not (parts := parts_of(plan)):
        return
    key = library.key_for("fused", repr(parts))
    if cache.read(key) is None:
        (played,) = struct.unpack("d", cache.read(f"{key}-seconds") or bytes(8))
        if played + seconds_left < _WORTH_COMPILING:
            cache.write(f"{key}-seconds", struct.pack("d", played + seconds_left))
            return
    plan.fused.append(fused_loop(*parts))


def parts_of(plan: Plan) -> tuple[dict[int, int], list[Source]] | None:
    """The words that are fixed and the strategies' code, unless a strategy is interpreted or too large."""
    player = next(iter(plan.players.copy().values()), None)
    if player is None:
        return None
    sources: list[Source] = []
    for seat in player.seats:
        native = seat.native
        if native is None or len(native.methods) < len(plan.methods) or len(native.text) > _LONGEST_TEXT:
            return None
        used = {METHODS.index(name): name for name in native.methods} | {at.RESET: "reset"}
        sources.append((native.fixed_text(), used))
    fixed = {word: player.words[word] for word in (*range(at.FIXED_WORDS), *_FIXED_IN_A_RUN)}
    return fixed | {at.PAUSE_EACH_GAME: 0} | ({} if plan.record else {at.LOG: 0}), sources


def fused_loop(fixed: dict[int, int], sources: list[Source]) -> Callable[[int], int]:
    def compiled() -> bytes:
        from sim.compiler.specialization import fuse

        return fuse(fixed, sources, library.engine().bitcode)

    loaded = library.load(library.key_for("fused", repr((fixed, sources))), compiled)
    return library.function_at(loaded.address("fused"), 1)
