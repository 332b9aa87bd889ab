import copy
import dataclasses
import pickle
import sys
from typing import ClassVar, Literal

import numpy as np
import pytest

import sim
from sim.loading.names import label, resolve
from sim.strategy.parameters import REQUIRED, attributes, build, parameters, with_parameters


class Fields(sim.Strategy):
    bonus: float = 5
    depth: int = 2
    bold: bool = False
    style: Literal["shy", "brash"] = "shy"
    limit: "int | None" = None
    weights: tuple[float, ...] = (1.0, 2.0)
    shared: ClassVar[int] = 1
    quoted: "ClassVar[int]" = 1
    _private: int = 0
    plain = 7


class Child(Fields):
    depth = 3
    extra: str = "a"


class Ordinary(sim.Strategy):
    patience: int = 4

    def __init__(self, weight: float, scale=2):
        self.weight = weight * scale


class Forwarding(Fields):
    def __init__(self, table=(), **others):
        super().__init__(**others)
        self.table = table


@dataclasses.dataclass(frozen=True)
class Frozen(Fields):
    cards: list = dataclasses.field(default_factory=list)
    risk: float = 0.5


def test_fields_are_parameters_and_class_variables_are_not():
    assert list(parameters(Fields)) == ["bonus", "depth", "bold", "style", "limit", "weights"]
    assert parameters(Child(bonus=1.5)) == parameters(Fields) | {"bonus": 1.5, "depth": 3, "extra": "a"}


@pytest.mark.parametrize(
    ("name", "given", "kept"),
    [
        ("bonus", 2, 2.0),
        ("bonus", np.float32(0.5), 0.5),
        ("depth", 3.0, 3),
        ("depth", np.int8(3), 3),
        ("bold", 1, True),
        ("bold", np.True_, True),
        ("limit", 4, 4),
        ("weights", [1, 2, 3], (1.0, 2.0, 3.0)),
    ],
)
def test_a_value_takes_the_type_of_its_field(name, given, kept):
    assert repr(getattr(Fields(**{name: given}), name)) == repr(kept)


def test_a_whole_default_of_a_float_field_is_a_float():
    assert type(Fields().bonus) is float


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Fields(bonsu=1), "no parameter 'bonsu'. Did you mean 'bonus'?"),
        (lambda: Fields(plain=1), "annotate it: `plain: int = 7`"),
        (lambda: Fields(shared=1), "no parameter 'shared'"),
        (lambda: Fields(3), "by name, as in Fields(bonus=3)"),
        (lambda: Fields(bonus="high"), "'bonus' of Fields must be a number, not 'high'"),
        (lambda: Fields(bonus=True), "must be a number"),
        (lambda: Fields(depth=2.5), "must be a whole number, not 2.5"),
        (lambda: Fields(depth=float("inf")), "must be a whole number"),
        (lambda: Fields(bold="no"), "must be True or False"),
        (lambda: Fields(style="loud"), "must be of the type Literal['shy', 'brash']"),
        (lambda: Fields(limit="x"), "must be of the type int | None"),
        (lambda: Fields(weights=(1, "a")), "must be of the type tuple[float, ...]"),
        (lambda: Ordinary(wieght=1), "Did you mean 'weight'?"),
        (lambda: Ordinary("heavy"), "must be a number"),
        (lambda: resolve(Ordinary), "needs a value for 'weight'"),
        (lambda: Ordinary(1, patience=2), "does not pass through its __init__"),
        (lambda: Forwarding(dpeth=1), "Did you mean 'depth'?"),
        (lambda: Frozen(rsik=1), "Did you mean 'risk'?"),
        (lambda: with_parameters(Fields(), bonsu=1), "Did you mean 'bonus'?"),
        (lambda: build(Ordinary, {"weight": 1, "scale": None}), "its __init__ raised TypeError"),
    ],
)
def test_a_bad_parameter_gets_one_clear_line(make, message):
    with pytest.raises(sim.InputError) as caught:
        make()
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_field_without_a_default_is_required_unless_the_class_sets_it():
    class Needy(sim.Strategy):
        limit: int
        seen: set

        def start_game(self, view):
            self.seen = set()

    assert parameters(Needy) == {"limit": REQUIRED}
    assert Needy(limit=1).limit == 1
    with pytest.raises(sim.InputError, match="needs a value for 'limit'"):
        Needy()


def test_a_default_at_odds_with_its_annotation_widens_it():
    class Loose(sim.Strategy):
        bonus: int = 0.5

    assert Loose(bonus=1.5).bonus == 1.5


def test_an_ordinary_init_is_called_again_with_the_arguments_as_given():
    first = Ordinary(3)
    changed = with_parameters(first, scale=10, patience=9)
    assert parameters(first) == {"patience": 4, "weight": 3, "scale": 2}
    assert (changed.weight, changed.patience) == (30, 9)
    assert (first.weight, first.patience) == (6, 4)


def test_a_parameter_assigned_afterwards_counts():
    class Kept(sim.Strategy):
        def __init__(self, a=1, b=2):
            self.a, self.b = a, b

    kept, fields = Kept(), Fields()
    kept.a = fields.depth = 5
    assert label(with_parameters(kept, b=3)) == "Kept(a=5, b=3)"
    assert label(with_parameters(fields, bold=True)) == "Fields(depth=5, bold=True)"


def test_keywords_passed_on_to_super_are_parameters():
    changed = with_parameters(Forwarding((1,), depth=9), bold=True)
    assert (changed.table, changed.depth, changed.bold) == ((1,), 9, True)


def test_positional_only_and_starred_arguments_survive_a_change():
    class Starred(sim.Strategy):
        def __init__(self, first, /, *rest, last=0):
            self.all = (first, rest, last)

    assert with_parameters(Starred(1, 2, 3), last=4).all == (1, (2, 3), 4)


def test_a_dataclass_has_its_own_fields_and_the_inherited_ones():
    changed = with_parameters(Frozen(risk=0.25), depth=7)
    assert (changed.risk, changed.depth, changed.cards) == (0.25, 7, [])
    assert label(changed) == "Frozen(depth=7, risk=0.25)"


@pytest.mark.parametrize("strategy", [Child(bonus=2), Ordinary(3), Forwarding(depth=1), Frozen(risk=0.1)])
def test_copies_keep_their_parameters(strategy):
    for twin in (copy.deepcopy(strategy), pickle.loads(pickle.dumps(strategy))):
        assert (label(twin), attributes(twin)) == (label(strategy), attributes(strategy))


def test_a_class_edited_in_place_gains_its_new_parameter():
    class Edited(sim.Strategy):
        old: int = 1

    assert label(Edited(old=2)) == "Edited(old=2)"
    Edited.__annotations__["new"], Edited.new = int, 1
    assert label(Edited(new=2)) == "Edited(new=2)"


def test_a_function_as_a_default_is_no_change():
    class Keyed(sim.Strategy):
        key: object = label

    assert label(Keyed()) == "Keyed"


def test_attributes_are_the_data_of_class_and_instance():
    assert attributes(Ordinary(3)) == {"patience": 4, "weight": 6}
    assert attributes(Child())["plain"] == 7


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_annotations_may_name_what_is_not_imported():
    class Lazy(sim.Strategy):
        bonus: float = 1.0
        model: Absent | None = None  # noqa: F821

        def __init__(self, other: Absent = None, **parameters):  # noqa: F821
            super().__init__(**parameters)

        def discard(self, view: Absent) -> Absent:  # noqa: F821
            return min(view.discardable)

    assert list(sim.simulate([Lazy(bonus=2), "greedy"], 2, seed=1, n_jobs=1).compiled) == [
        "Lazy(bonus=2)",
        "greedy",
    ]
