"""The protocol: visits in order of time are split 80/10/10, and each of a later part is predicted in turn."""

from collections.abc import Iterator

import numpy as np

from stream_miner.engine.arrays import Int64s
from stream_miner.errors import InputError, OptionError
from stream_miner.places import clues
from stream_miner.places.model import Knowledge, training_cases
from stream_miner.places.ranker import Ranker
from stream_miner.places.visits import Visits
from stream_miner.progress import progress

PARTS = {"middle": (0.8, 0.9), "last": (0.9, 1.0)}
_MIX = [clues.SHARES + each for each in (clues.VISITS, clues.RECENTLY, clues.AFTER_LAST, clues.AFTER_HOUR)]


def evaluate(visits: Visits, part: str = "last") -> dict[str, dict[str, float]]:
    """The measures of each method. All that comes before the part is trained on."""
    if part not in PARTS:
        raise OptionError(f"part must be {' or '.join(PARTS)}, not {part!r}")
    ranks: dict[str, list[int]] = {}  # 0 for a miss, and -1 for no answer
    for row, rankings in rankings_of(visits, *(int(share * len(visits)) for share in PARTS[part])):
        for method, ranking in rankings.items():
            found = (ranking == visits.location[row]).nonzero()[0]
            ranks.setdefault(method, []).append(int(found[0]) + 1 if len(found) else -(not len(ranking)))
    if not ranks:
        raise InputError("too few visits: none in that part has an earlier one of its user")
    return {method: _measures(np.array(listed)) for method, listed in ranks.items()}


def rankings_of(visits: Visits, first: int, last: int) -> Iterator[tuple[int, dict[str, Int64s]]]:
    cases = training_cases(visits[:first])
    default, treeless = Ranker.fit(cases), Ranker.fit(cases, ignored=[clues.GEO, clues.SEM])
    progress("Predicting")
    for row, (candidates, known, paper) in Knowledge(visits[:first]).replay(visits, first, last):
        scores = {
            "most-frequent": known[:, clues.VISITS],
            "markov": 1_000 * known[:, clues.AFTER_LAST] + known[:, clues.VISITS],
            "count-mix": known[:, _MIX].sum(axis=1),
            "default-without-trees": treeless.scores(known),
            "default": default.scores(known),
        }
        by_paper = np.array(sorted(paper, key=lambda each: -paper[each]), np.int64)
        yield (
            row,
            {"paper": by_paper}
            | {name: candidates[np.argsort(-each, kind="stable")] for name, each in scores.items()},
        )


def _measures(ranks: Int64s) -> dict[str, float]:
    recall, coverage = float(np.mean(ranks == 1)), float(np.mean(ranks >= 0))
    precision = recall / coverage if coverage else 0.0
    return {
        "targets": len(ranks),
        "acc1": recall,
        "acc5": float(np.mean((ranks > 0) & (ranks <= 5))),
        "mrr": float(np.sum(1 / ranks[ranks > 0]) / len(ranks)),
        "precision": precision,
        "coverage": coverage,
        "recall": recall,
        "f": 2 * precision * recall / (precision + recall) if recall else 0.0,
    }
