"""A model as one msgpack file, with a format version. Loading it runs no code."""

from pathlib import Path

import msgspec
import numpy as np

from stream_miner.errors import InputError
from stream_miner.formats.output import write_file
from stream_miner.places.clues import CLUES
from stream_miner.places.model import Knowledge, Model
from stream_miner.places.paper import Trees
from stream_miner.places.patterns import paths
from stream_miner.places.ranker import Ranker
from stream_miner.places.visits import Visits

VERSION = 1


class _Versioned(msgspec.Struct):
    places_model: int


class _Saved(_Versioned):
    users: list[str]
    locations: list[str]
    labels: list[tuple[str, ...]]
    coordinates: list[tuple[float, float]]
    visits: tuple[list[int], list[int], list[int]]
    trees: Trees
    ranker: tuple[list[list[float]], list[float], list[float]]


def save_model(model: Model, path: str | Path) -> None:
    """It holds its users' visits, so only its owner may read it."""
    visits, (inner, bias, outer) = model.visits, model.ranker
    saved = _Saved(
        VERSION,
        visits.users,
        visits.locations,
        visits.labels,
        visits.coordinates.tolist(),
        (visits.user.tolist(), visits.location.tolist(), visits.time.tolist()),
        model.knowledge.trees,
        (inner.tolist(), bias.tolist(), outer.tolist()),
    )
    write_file([msgspec.msgpack.encode(saved)], Path(path), mode=0o600)


def load_model(path: str | Path) -> Model:
    try:
        data = Path(path).read_bytes()
        if (version := msgspec.msgpack.decode(data, type=_Versioned).places_model) > VERSION:
            raise InputError(f"it has format {version}, and this release reads {VERSION}: upgrade")
        return _model(msgspec.msgpack.decode(data, type=_Saved))
    except (OSError, ValueError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(f"cannot load the model {path}: {error}") from None


def _model(saved: _Saved) -> Model:
    """Kernels trust their indexes, so each is checked."""
    user, location, time = np.array(saved.visits, np.int64)
    ranker, trees = Ranker(*(np.array(each, np.float32) for each in saved.ranker)), saved.trees
    sizes = {len(saved.locations), len(saved.labels), len(saved.coordinates), len(trees.label_set_of)}
    mined = [each for tree in trees.geographic.values() for pattern, _ in paths(tree) for each in pattern]
    if not (
        len(sizes) == 1
        and len(saved.users) == len(trees.semantic) == len(trees.cluster_of)
        and 0 <= user.min() <= user.max() < len(saved.users)
        and 0 <= min(location.min(), *mined, 0) <= max(location.max(), *mined, 0) < len(saved.locations)
        and (np.diff(time) >= 0).all()
        and ranker.inner.shape == (CLUES, len(ranker.bias)) == (CLUES, len(ranker.outer))
    ):
        raise InputError("its parts do not fit together")
    visits = Visits(
        saved.users, saved.locations, saved.labels, np.array(saved.coordinates), user, location, time
    )
    return Model(visits, Knowledge(visits, trees), ranker)
