"""Two-Phase (Liu, Liao and Choudhary, 2005).

An itemset's transaction-weighted utility (TWU), the total of its baskets, bounds its utility and
only falls as it grows. So phase one is Apriori on TWU, and phase two reads the baskets again
for the survivors' true utilities. Totals are of positive amounts, so that losses are safe.
"""

import numpy as np
from pyroaring import BitMap

from stream_miner.classic.bitmatrix import level_by_level
from stream_miner.classic.problem import Found, Problem


def two_phase(problem: Problem) -> Found:
    totals = np.zeros(problem.core.window.mark.arrived, np.int64)
    totals[problem.numbers] = [sum(max(amount, 0) for amount in row.values()) for row in problem.rows()]

    def has_high_twu(baskets: BitMap) -> bool:
        if len(baskets) < problem.min_count:
            return False
        return bool(totals.take(np.frombuffer(baskets.to_array(), np.uint32)).sum() >= problem.min_utility)

    candidates = [itemset for itemset, _ in level_by_level(problem, has_high_twu)]
    problem.candidates = len(candidates)  # as the utility miners' papers count them: those to verify
    return problem.verified(candidates)
