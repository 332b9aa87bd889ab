"""A learned player's file: an `.npz` of `version`, `W0`, `b0`, `W1` and so on. Loading it runs no code."""

from __future__ import annotations

import io
import os

import numpy as np

from sim.checks import shown
from sim.errors import InputError
from sim.models.features import FEATURES_VERSION, N_FEATURES
from sim.models.model import Model

SUFFIX = ".npz"

Layers = list[tuple[np.ndarray, np.ndarray]]


def file_content(layers: Layers) -> bytes:
    arrays = {
        f"{kind}{n}": array for n, layer in enumerate(layers) for kind, array in zip("Wb", layer, strict=True)
    }
    np.savez(content := io.BytesIO(), version=FEATURES_VERSION, **arrays)  # type: ignore[arg-type]
    return content.getvalue()


def read_model(path: str | os.PathLike[str]) -> Model:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"weights must be the path of a player that sim.learn saved, not {shown(path)}.")
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as saved:
            version = int(saved["version"])
            model = Model.from_layers([(saved[f"W{n}"], saved[f"b{n}"]) for n in range(len(saved) // 2)])
    except OSError as error:
        raise InputError(f"Cannot read the learned player {path}: {error.strerror or error}.") from None
    except Exception as error:  # A damaged archive fails in many ways, in zipfile, zlib and NumPy.
        raise InputError(f"{path} is damaged, or is not a player that sim.learn saved: {error}") from None
    if (version, model.n_features, model.n_outputs) != (FEATURES_VERSION, N_FEATURES, 1):
        raise InputError(
            f"{path} was trained on the features of another release of rummy-sim. Train it again."
        )
    return model
