"""Offers: hide one item from each of the next month's baskets, and see whether five offers find it."""

import random
import statistics
from datetime import UTC, datetime

import numpy as np
from datasets import JOURNEY
from measure import timed
from report import duration
from scipy.sparse import csr_array

from stream_miner import Miner

# The last whole month of each. The constants in offers.py were chosen on the month before it.
MONTHS = {"online-retail": (2011, 11), JOURNEY: (2017, 12)}
TRIALS = 5_000


def trials(baskets, year, month, count=TRIALS):
    """All the baskets before the month; and carts from it, each with its hidden item."""
    start, end = (
        datetime(year + m // 12, m % 12 + 1, 1, tzinfo=UTC).timestamp() * 1e6 for m in (month - 1, month)
    )
    times, rng = baskets.details["time"], random.Random(0)
    is_trial = (
        (times >= start) & (times < end) & (np.diff(baskets.starts) > 1) & ~baskets.details["is_return"]
    )
    carts = [sorted(basket.amounts) for basket in baskets[is_trial.nonzero()[0]]]
    carts = rng.sample(carts, min(count, len(carts)))
    return baskets[(times < start).nonzero()[0]], [
        (cart, cart.pop(rng.randrange(len(cart)))) for cart in carts
    ]


def _baselines(history):
    """Best sellers; and the highest confidence from any item of the cart, among pairs seen ten times."""
    history = history[(~history.details["is_return"]).nonzero()[0]]
    matrix = csr_array((np.ones(len(history.items), np.int32), history.items, history.starts))
    pairs, counts = (matrix.T @ matrix).tocsr(), matrix.sum(axis=0)
    pairs.data[pairs.data < 10] = 0
    pairs.eliminate_zeros()
    code_of = {name: code for code, name in enumerate(history.names[: len(counts)])}

    def best(cart, by_confidence):
        held, scores = [code_of[item] for item in cart if item in code_of], counts / 1e12
        for item in held if by_confidence else ():
            row = slice(*pairs.indptr[item : item + 2])
            np.maximum.at(scores, pairs.indices[row], pairs.data[row] / counts[item])
        scores[held] = -1
        return [history.names[code] for code in np.argpartition(-scores, 5)[:5]]

    return lambda cart: best(cart, False), lambda cart: best(cart, True)


def offers(datasets, report):
    """How often five offers hold the item hidden from a basket of the next month."""
    for name, month in MONTHS.items():
        history, carts = trials(datasets.baskets(name), *month)
        miner = Miner()
        miner.update(history)
        miner.offers([])
        seconds, answers = zip(
            *(timed(lambda cart=cart, miner=miner: miner.offers(cart)) for cart, _ in carts), strict=True
        )
        ours = statistics.mean(
            hidden in [offer.item for offer in answer]
            for answer, (_, hidden) in zip(answers, carts, strict=True)
        )
        rates = [
            statistics.mean(hidden in offer(cart) for cart, hidden in carts) for offer in _baselines(history)
        ]
        cells = [f"{rate:.1%}" for rate in (*rates, ours)]
        slowest = duration(statistics.quantiles(seconds, n=100)[98])
        report.row(
            ["Sales", "Carts", "Best sellers", "By confidence", "Ours", "Gain", "99% within"],
            [name, f"{len(carts):,}", *cells, f"{ours / max(rates):.2f}×", slowest],
        )
