import collections
import dataclasses
import random
import threading

import numpy as np
import pandas as pd
import pytest

import sim
from sim.strategy.state.copies import Copier


class Holder(sim.Strategy):
    def __init__(self, **values):
        vars(self).update(values)


class Model:
    def __init__(self, size):
        self.rows = [[number] for number in range(size)]


@pytest.mark.parametrize(
    ("value", "change", "read"),
    [
        ([], lambda x: x.append(1), len),
        ({"a": [1]}, lambda x: x["a"].append(1), lambda x: len(x["a"])),
        (([],), lambda x: x[0].append(1), lambda x: len(x[0])),
        (set(), lambda x: x.add(1), len),
        (collections.defaultdict(lambda: 3), lambda x: x[1], len),
        (np.zeros(52), lambda x: x.fill(1), np.sum),
        (Model(3), lambda x: x.rows.pop(), lambda x: len(x.rows)),
        (random.Random(1), lambda x: x.random(), lambda x: x.getstate()),
        (np.random.default_rng(1), lambda x: x.random(), lambda x: x.bit_generator.state),
        (Holder(notes=[]), lambda x: x.notes.append(1), lambda x: len(x.notes)),
        (pd.Series([1, 2]), lambda x: x.pop(0), len),
    ],
)
@pytest.mark.parametrize("on_class", [False, True])
def test_a_small_value_does_not_survive_a_game(value, change, read, on_class):
    before = read(value)
    copier = Copier(type("Mine", (sim.Strategy,), {"x": value})() if on_class else Holder(x=value))
    first = copier.fresh()
    change(first.x)
    first.note = 1
    second = copier.fresh()
    assert read(first.x) != before
    assert read(second.x) == read(value) == before
    assert not hasattr(second, "note")
    assert not copier.tampered()
    assert not copier.stop_sharing()


def test_references_among_attributes_and_to_self_point_into_the_copy():
    class Mine(sim.Strategy):
        def __init__(self):
            self.count = 0
            self.a = self.b = []
            self.large = [self.a, *range(20_000)]
            self.method = self.counted
            self.closure = lambda: self.count

        def counted(self):
            return self.count

    fresh = Copier(Mine()).fresh()
    fresh.count = 5
    assert fresh.a is fresh.b is fresh.large[0]
    assert fresh.method() == fresh.closure() == 5


def test_frozen_and_slotted_classes_are_copied():
    @dataclasses.dataclass(frozen=True, slots=True)
    class Mine(sim.Strategy):
        depth: int = 1
        seen: list = dataclasses.field(default_factory=list)

    copier = Copier(Mine(depth=3))
    copier.fresh().seen.append(1)
    assert (copier.fresh().depth, copier.fresh().seen) == (3, [])


def test_what_cannot_be_copied_is_shared(tmp_path):
    with (tmp_path / "log").open("w") as file:
        original = Holder(lock=threading.Lock(), nested=[file], draw=random.random)
        fresh = Copier(original).fresh()
    assert fresh.lock is original.lock
    assert fresh.nested[0] is file
    assert fresh.draw.__self__ is random.random.__self__


@pytest.mark.parametrize(
    ("wrap", "unwrap"), [(lambda x: x, lambda x: x), (lambda x: Holder(y=x), lambda x: x.y)]
)
def test_a_large_array_is_shared_read_only_until_it_must_be_written(wrap, unwrap):
    table = np.zeros(140_000)
    copier = Copier(Holder(x=wrap(table)))
    shared = unwrap(copier.fresh().x)
    assert np.shares_memory(shared, table)
    with pytest.raises(ValueError, match="read-only"):
        shared[0] = 1
    assert copier.stop_sharing()
    unwrap(copier.fresh().x)[0] = 1
    assert unwrap(copier.fresh().x)[0] == table[0] == 0
    assert table.flags.writeable
    assert not copier.stop_sharing()


@pytest.mark.parametrize(
    ("value", "change", "read"),
    [
        (dict.fromkeys(range(20_000), 0), lambda x: x.update({7: 1}), lambda x: x[7]),
        (Model(5_000), lambda x: x.rows[7].clear(), lambda x: len(x.rows[7])),
        (
            [[sim.Card("7h")], *range(20_000)],
            lambda x: x[0].__setitem__(0, sim.Card("8h")),
            lambda x: x[0][0],
        ),
        (pd.DataFrame({"a": np.zeros(140_000)}), lambda x: x.isetitem(0, np.ones(140_000)), lambda x: x.a[0]),
    ],
)
def test_a_change_to_a_large_value_is_noticed_and_undone(value, change, read):
    before = read(value)
    copier = Copier(Holder(x=value))
    assert copier.fresh().x is copier.fresh().x
    assert not copier.tampered()
    change(copier.fresh().x)
    assert copier.tampered()
    assert copier.stop_sharing()
    change(copier.fresh().x)
    assert read(copier.fresh().x) == read(value) == before
    assert not copier.tampered()
