"""Random NumPy expressions, run both ways. Their bits, types, shapes and layouts must agree.

    python -m tests.compiler.numpy_fuzzer FIRST_SEED END_SEED

Each seed is one function of several expressions, which is compiled once and run on arrays of many sizes.
"""

import collections
import random
import re
import sys
import warnings

import numpy as np

import sim
from sim.compiler import compile_strategy
from sim.compiler.arrays.calling import staged
from sim.compiler.registry import replaces
from tests.compiler.harness import BAILED_OUT, call_native, positions

#: `A` is any array, `V` has one dimension and `M` two, `N` is a number, `X` an axis and `T` a type.
#: The arrays `f`, `g`, `s`, `i`, `b` and `m` have the shape (r, c). `u`, `w` and `k` have c elements.
LEAVES = {
    "M": "f; g; s; i; b; m; f; g; f[::-1]; g[:, ::-1]; WIDE[:r, :c]; WIDE[:c, :r].T; WIDE[:r, : 2 * c : 2]",
    "V": "u; w; k; f[0]; g[-1]; s[0]; m[0]; b[0]; u[::-1]; WIDE[:c, 1]",
    "C": "cube; cube.transpose(1, 0, 2); cube.T; cube[:, :, 1:]; np.moveaxis(cube, 0, -1); f[:, None] * g",
    "N": "2; 0.5; -1; 1.7; 3; r; mixed; True; u[0]; s[0, 0]; k[-1]; b[0, 0]; m[0, 0]; r / 3",
    "X": "0; -1; 1; 0; -1; r % 2",
    "T": "float; np.float32; int; bool; np.int32; np.int8; 'float32'",
    "O": "+; -; *; +; -; *; /; <; ==; >=; //; %",
    "F": """exp; tanh; sin; cos; square; abs; negative; floor; rint; sign; arctan; expm1; exp2; isfinite;
        logical_not; cbrt; sinh; ceil""",
    "G": "maximum; minimum; hypot; logaddexp; logical_and; logical_xor; fmax; subtract; multiply; not_equal",
    "R": "sum; sum; sum; mean; mean; std; var; max; min; prod; any; all; count_nonzero",
    "Q": """argmax; argmin; cumsum; cumprod; sort; argsort; median; ptp; flip; nanargmax; nanmin; average;
        nanmean; nanstd; nanvar""",
}
LEAVES["A"] = "{M}; {M}; {V}; {C}"
_SAME_SHAPE = """{@} {O} {@}; {@} {O} {N}; {N} {O} {@}; {@} {O} {V}; np.{F}({@}); np.{G}({@}, {@}); -{@};
    np.{G}({N}, {@}); np.log(abs({@}) + 1); np.sqrt(abs({@}) * 1.0); abs({@}) ** {N}; 0.9 ** {@};
    {@} ** 2; np.power(abs({@}) + 0.5, {@}); np.where({@} > 0, {@}, {N}); np.clip({@}, -1, {N});
    {@}.astype({T}); {@}.copy(); np.copy({@}); np.array({@}, {T}); np.round({@}, 2); np.zeros_like({@});
    np.full_like({@}, {N}); np.roll({@}, r - 3, axis={X}); np.roll({@}, 2); np.{F}({@} * 1.0);
    np.sort({@}); np.isin({@}, k); {@}.cumsum({X}); np.maximum.accumulate({@}); {@}.clip(min=0);
    np.isclose({@}, {@}); written({@}, ..., {V}); written({@}, {@} > 0, {N});
    written({@}, slice(1, None), {N}); added({@}, {@}); shifted({@});
    np.divide({@}, {V}, out=np.zeros_like({@}, float), where=k > 0); np.array({@}.tolist()); raveled({@})"""
FORMS = {
    "M": _SAME_SHAPE.replace("@", "M")
    + """; {M}.T.T; {M} - {M}.{R}(axis={X}, keepdims=True); {M} * {M}[:, :1]; np.outer({M}[:, 0], {V});
    np.array([row * 2 for row in {M}]); np.stack([row for row in {M}]); np.vstack(list({M})); {M}[:, k];
    {M}.T.reshape(r, -1); np.tile({V}, (r, 1)); {M} @ WIDE[:c, :c]; np.dot({M}, WIDE[:c, :c].T);
    np.triu({M}, 1); np.take_along_axis({M}, {M}.argsort(1), 1); np.broadcast_to({V}, (r, c));
    np.column_stack(list({M}.T)); written({M}, (slice(None), k), {M});
    written({M}, (i[:, 0] % r, 0), {N}); np.tril({M}); u[i % c]""",
    "V": _SAME_SHAPE.replace("@", "V")
    + """; {M}.{R}(0); {M}[:, 0] @ {M}; np.dot({M}.T, {M}[:, -1]); {M}[r // 2]; {V}[k]; {V}[list(k)];
    np.convolve({V}, [0.3, 1.1, 0.7], "same")[:c]; np.linspace({N}, {N}, c); np.arange(c);
    np.argsort({V}); np.array([x * {N} for x in {V}]); np.bincount(k, {V}, minlength=c);
    np.lexsort(({V}, k)); scattered({V}, k, {V}); np.linalg.norm({M}, axis=0);
    np.searchsorted(np.sort({V}), {V}); np.fromiter((x for x in {V}), float)""",
    "C": """{C} {O} {C}[:1]; np.{F}({C}); {C} * {N}; {C}.astype({T}); np.stack([{M}, {M}], {X});
    {C}[:, [0, 0]]""",
    "N": """np.{R}({A}); {V} @ {V}; {V}.dot({V}); {N} {O} {N}; np.{F}({N}); abs({N}) ** {N};
    round(u[0] * {N}, 2)""",
    "A": """np.r_[{N}, {V}, 1]; np.r_[{M}, {M}]; np.c_[{V}, {M}.T];
    np.interp({A}, [-1, 0.3, 2], u[[0, -1, 0]]); np.einsum("k,krc->rc", u[[0, -1, 0]], cube);
    np.einsum("rc,r->c", {M}, {M}[:, 0]); np.einsum("ij,kj", i, {M}); np.einsum("ij,ij->i", {M}, {M});
    np.einsum("j,ik->kij", {V}, {M}); np.einsum("ij,j,ij->", i / 4, k, m); np.{R}({A}, axis={X});
    np.{R}({A}, {X}, keepdims=True); np.{R}({C}, axis=(0, 2)); {C}.sum((1, 2)); np.{Q}({A}, axis={X});
    np.{Q}({A}); {N}; {M}; {M}; {V}; {C}; {A}.T; {A}.ravel(); {A}.flatten(); {A}.reshape(-1, 1);
    {M}.reshape(c, r); {C}.reshape(len({C}), -1); {A}[None]; {A}[..., None]; {A}[..., 1:-1];
    {A}[r - 4 :: c - 5]; {A}[..., [0, -1]]; {M}[m]; {M}[:, m[0]]; {M}[m[:, 0]]; {M}[i % r, k];
    {M}[np.ix_([0, -1], k)]; {C}[0, :, [0, 1]]; {C}[[0, 1], :, [1, 0]]; {V}[i.T % c]; {M} @ {M}.T;
    {M}.T @ {M}; np.dot({M}, {M}.T); np.dot({M}.T, {M}); {M} @ {V}; {M}.dot({V}); {V} @ {M}.T;
    np.dot({V}, {M}.T); cube @ {V}; cube @ {M}.T; f @ f.T; g.T.dot(g);
    np.concatenate([{M}, {M}], axis={X}); np.concatenate(({V}, [{N}, 1], {V})); np.hstack([{M}, {M}]);
    np.vstack(({M}, {V})); np.column_stack([{V}, {V}]); np.append({A}, {N});
    np.concatenate([row[1:] for row in {M}]); np.pad({A}, 1);
    np.pad({M}, ((0, 1), (r, 2)), constant_values={N}); np.pad({A}, (1, 2), "wrap");
    np.pad({A}, 2, mode="edge"); np.tile({A}, 2); np.repeat({A}, 2, axis={X}); np.repeat({V}, k);
    np.diff({A}); np.diff({A}, 2, {X}, prepend={N}); np.nonzero({A} > 0)[0]; np.argwhere({A} > 0);
    np.flatnonzero({A}); np.unique({A}); np.unique({A}, return_counts=True)[1]; np.convolve({V}, {V});
    np.correlate({V}, w[:3]); np.convolve({V}, WIDE[0, :13]); np.add.outer({V}, {A}); np.linalg.norm({A});
    np.linalg.norm({V}, 1); np.average({M}, 1, abs({V}) + 1); np.delete({A}, 0, {X});
    np.delete({A}, [0, -1], {X}); np.take({A}, [0, -1], {X}); np.eye(r, c, 1); np.diag({V}); np.diag({M});
    np.unravel_index({A}.argmax(), (r, c))[1]; np.squeeze({M}[:1]); np.expand_dims({A}, {X});
    np.swapaxes({A}, 0, -1); windows({A}, 2, axis=-1); np.argsort({A}, kind="stable");
    np.digitize({A}, [0, 1]); np.array([{N}, {N}]); np.array([[{N}, 1], [0, {N}]]); np.full((r, 2), {N});
    np.arange(r, c, 2); np.array_equal({M}, {M}); np.nansum({A}, {X}); np.nan_to_num({A}); np.trace({M});
    np.tensordot(cube, {M}); np.tensordot(u[:1] + [1, 2, 3], cube, 1);
    np.tensordot({M}, {M}, axes=(0, 0)); np.setdiff1d({A}, k); np.allclose({M}, {M}); np.fliplr({M});
    np.ascontiguousarray({A}); np.divmod({A}, 3)[0]; np.clip(f, 0, {N}, out=f * 2);
    np.logical_or.reduce([{M}, {M}]); {A}.flat[0]; {A}.max(initial=1); {A}.sum(dtype={T}); [1, 2.5] - {N};
    np.argpartition({A} * 1.0, -1, {X}); np.partition({A} * 1.0, 0, {X}); np.percentile({A} * u[0], r);
    np.quantile({M} * u[0], [0.1, 0.5, 1], {X}); np.select([m, {M} > 0], [{M}, {N}], {V});
    np.meshgrid({V}, {V})[0]; np.meshgrid({V}, [1, 2], k, indexing="ij")[1]; np.indices((r, c));
    np.apply_along_axis(np.cumsum, {X}, {M}); np.apply_along_axis(np.sum, {X}, {M}); np.nanmedian({A});
    np.{Q}(np.where(f > -1.5, {M}, np.nan), axis={X}); np.logaddexp.reduce({A} * 1.0, {X}); np.shape({A});
    np.intersect1d({A}, k); np.union1d({A}, k); np.atleast_1d({N}); np.einsum("kij,lj->lik", cube, {M});
    {A} + np.finfo(np.float32).eps; quietly(np.log, {A} * 1.0); quietly(np.divide, {M}, i)""",
}
WIDE = np.random.default_rng(0).normal(size=(40, 80))
windows = np.lib.stride_tricks.sliding_window_view


def written(array, index, value):
    array = np.copy(array)
    array[index] = value
    return array


def added(array, other):
    array = np.copy(array)
    array += other
    return array


def shifted(array):
    array = np.copy(array)
    array[1:] = array[:-1]
    return array


def raveled(array):
    """Whether the writes show depends on which of these are views."""
    array = np.copy(array)
    array.ravel()[0] = 1
    array[..., ::2].reshape(-1)[-1] = 0
    return array


def scattered(array, places, values):
    array = np.copy(array)
    np.add.at(array, places, values)
    return array


def quietly(function, *arrays):
    with np.errstate(divide="ignore", invalid="ignore"):
        return function(*arrays)


def steps_of(array):
    return tuple(stride // array.itemsize for stride in array.strides)


replaces(steps_of)(staged(lambda array: array.steps))


def facts(value):
    """Numbers that tell all about a result but the sign of a zero."""
    array = np.asarray(value)
    found = [
        float(isinstance(value, np.ndarray) + 2 * isinstance(value, np.generic)),
        float(kind_of(array.dtype)),
    ]
    for size, step in zip(array.shape, steps_of(array)):  # noqa: B905
        found += [float(size), float(step * (size > 1 and array.size > 0))]
    return found + [each if each == each else 1e300 for each in array.astype(float).flatten().tolist()]


def kind_of(dtype):
    return ord(dtype.char)


replaces(kind_of)(staged(kind_of))


def expression(draw, kind, depth):
    choices = FORMS[kind] if depth > 0 and kind in FORMS else LEAVES[kind]
    form = draw.choice(choices.split(";")).strip()
    text = re.sub(r"{(\w)}", lambda part: expression(draw, part[1], draw.randrange(max(depth, 1))), form)
    return f"({text})" if kind in FORMS else text


def arguments(rng, r, c):
    f, cube = rng.normal(size=(r, c)), rng.normal(size=(3, r, c))
    return {
        **{"r": r, "c": c, "mixed": [2, 0.25][r % 2], "f": f, "cube": cube, "m": rng.random((r, c)) < 0.5},
        **{"g": rng.normal(size=(c, r)).T, "s": rng.normal(size=(r, c)).astype(np.float32)},
        **{"i": rng.integers(-3, 9, (r, c)), "b": rng.integers(0, 4, (r, c), np.int8)},
        **{"u": rng.normal(size=c), "w": rng.random(c), "k": rng.integers(0, c, c)},
    }


def outcomes(texts, sizes=((4, 13), (13, 4), (9, 20), (1, 9), (11, 1), (3, 3), (17, 37))):
    """For each expression and size: "agrees", "raises" in both, "gives up", "DIFFERS" or "REFUSED"."""
    names = ", ".join(arguments(np.random.default_rng(0), 1, 1))
    scope = dict(globals())
    cases = "".join(f"    if which == {n}:\n        return facts({text})\n" for n, text in enumerate(texts))
    exec(f"def run(which, {names}):\n{cases}", scope)
    call = ", ".join(f"self.{name}" for name in names.split(", "))
    exec(f"def take_discard(self, view):\n    return run(self.which, {call}) == self.expected", scope)
    strategy = type("Probe", (sim.Strategy,), {"take_discard": scope["take_discard"]})()
    for r, c in sizes:
        given = arguments(np.random.default_rng([r, c]), r, c)
        for which, text in enumerate(texts):
            try:
                with warnings.catch_warnings(action="error"):
                    expected = scope["run"](which, **given)
            except Exception:
                expected = None
            vars(strategy).update(given, which=which, expected=expected or [0.5])
            program = compile_strategy(strategy)
            if program.fallback:
                yield f"REFUSED: {program.fallback.construct}", texts[program.fallback.line // 2 - 1], (r, c)
                return
            reply = call_native(program.seat(), "take_discard", positions()[0].copy())
            if reply == BAILED_OUT:
                yield "gives up" if expected else "raises", text, (r, c)
            else:
                yield "agrees" if expected and reply else "DIFFERS", text, (r, c)


def texts_of(seed, count=8):
    draw = random.Random(seed)
    return [expression(draw, "A", draw.choice([1, 2, 2, 3])) for _ in range(count)]


if __name__ == "__main__":
    counts = collections.Counter()
    for seed in range(*map(int, sys.argv[1:])):
        found = collections.defaultdict(list)
        for outcome, text, size in outcomes(texts_of(seed)):
            counts[outcome] += 1
            found[outcome, text].append(size)
        for (outcome, text), sizes in found.items():
            if outcome not in ("agrees", "raises"):
                print(seed, outcome, text, *sizes, flush=True)
    print(dict(counts))
