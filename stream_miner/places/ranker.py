"""Weighs the clues: a network of one hidden layer, trained so that the true location wins a softmax."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stream_miner.engine.arrays import starts_of
from stream_miner.places.clues import AFTER_LAST, CLUES, CROWD_SHARE, POPULARITY, SHARES, VISITS, Clues

HIDDEN = 48
_STEPS, _CASES_IN_A_STEP, _RATE, _DECAY = 2_500, 96, 0.006, 1e-4
_FEWEST_CASES = 200


class Ranker(NamedTuple):
    inner: Clues
    bias: Clues
    outer: Clues

    def scores(self, clues: Clues) -> Clues:
        scores: Clues = np.maximum(clues @ self.inner + self.bias, 0) @ self.outer
        return scores

    @classmethod
    def fit(cls, cases: Sequence[tuple[Clues, int]], ignored: Sequence[int] = ()) -> "Ranker":
        """Each case has the candidates' clues, and which one came true. With too few, plain counts rank."""
        if len(cases) < _FEWEST_CASES:
            inner = np.zeros((CLUES, HIDDEN), np.float32)
            inner[[SHARES + VISITS, SHARES + AFTER_LAST, CROWD_SHARE, POPULARITY], 0] = 3, 4, 2, 0.05
            return cls(inner, np.zeros(HIDDEN, np.float32), np.ones(HIDDEN, np.float32))
        rng, sample = (
            np.random.default_rng(0),
            np.concatenate([clues for clues, _ in cases[:: len(cases) // 2_000 + 1]]),
        )
        mean, scale = sample.mean(axis=0), 1 / (sample.std(axis=0) + np.float32(0.05))
        scale[list(ignored)] = 0
        weights = [
            rng.normal(0, 0.1, shape).astype(np.float32) for shape in ((CLUES, HIDDEN), HIDDEN, HIDDEN)
        ]
        means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
        for step in range(1, (steps := min(_STEPS, len(cases) // 4)) + 1):
            batch = [cases[case] for case in rng.integers(len(cases), size=_CASES_IN_A_STEP)]
            rate = _RATE * (1 - step / steps) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            for weight, slope, moment, square in zip(
                weights, _slopes(cls(*weights), batch, mean, scale), means, squares, strict=True
            ):
                slope += _DECAY * weight  # and then Adam
                moment += 0.1 * (slope - moment)
                square += 0.001 * (slope**2 - square)
                weight -= rate * moment / (np.sqrt(square) + 1e-8)
        inner = weights[0] * scale[:, None]
        return cls(inner, weights[1] - mean @ inner, weights[2])


def _slopes(ranker: Ranker, batch: list[tuple[Clues, int]], mean: Clues, scale: Clues) -> list[Clues]:
    clues = (np.concatenate([clues for clues, _ in batch]) - mean) * scale
    sizes = np.array([len(clues) for clues, _ in batch])
    firsts, hidden = starts_of(sizes)[:-1], np.maximum(clues @ ranker.inner + ranker.bias, 0)
    scores = hidden @ ranker.outer
    errors = np.exp(scores - np.maximum.reduceat(scores, firsts).repeat(sizes))
    errors /= np.add.reduceat(errors, firsts).repeat(sizes)
    errors[firsts + np.array([truth for _, truth in batch], np.int64)] -= 1
    errors /= len(batch)
    inward = (hidden > 0) * errors[:, None]
    return [clues.T @ inward * ranker.outer, inward.sum(axis=0) * ranker.outer, errors @ hidden]
