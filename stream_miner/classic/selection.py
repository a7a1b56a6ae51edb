"""A query whose itemsets come from a classic miner, afresh for each result."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from stream_miner.classic.abbm import abbm
from stream_miner.classic.bitmatrix import bitmatrix
from stream_miner.classic.dlg import dlg, dlg_star
from stream_miner.classic.gapg import gapg
from stream_miner.classic.itemset_graph import itemset_graph
from stream_miner.classic.problem import Found, Problem
from stream_miner.classic.stbar import stbar
from stream_miner.classic.tbar import tbar
from stream_miner.classic.tcom import tcom
from stream_miner.classic.two_phase import two_phase
from stream_miner.classic.up_growth import up_growth
from stream_miner.engine.core import Core
from stream_miner.engine.followers import Sales
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.options import Options, Threshold, parse_support
from stream_miner.engine.queries.query import Query
from stream_miner.engine.queries.selection import Selection
from stream_miner.engine.results import Itemsets
from stream_miner.engine.taxonomy import ACROSS
from stream_miner.errors import OptionError

Algorithm = Callable[[Problem], Found]
BY_SUPPORT: dict[str, Algorithm] = {
    "papg": dlg,
    "dlg": dlg,
    "dlg-star": dlg_star,
    "gapg": gapg,
    "itemset-graph": itemset_graph,
    "abbm": abbm,
    "bitmatrix": bitmatrix,
    "tcom": tcom,
    "tbar": tbar,
    "stbar": stbar,
}
BY_UTILITY: dict[str, Algorithm] = {"two-phase": two_phase, "up-growth": up_growth}


def classic_query(sales: Sales, name: object, max_support: object, given: Mapping[str, object]) -> Query:
    algorithms = BY_SUPPORT | BY_UTILITY
    if not isinstance(name, str) or name not in algorithms:
        raise OptionError(f"algorithm must be one of {', '.join(algorithms)}, not {name!r}")
    by, most = (
        "utility" if name in BY_UTILITY else "support",
        None if max_support is None else parse_support(max_support),
    )
    query = Query({"by": by, **given}, sales, partial(_Classic, algorithms[name], most))
    options = query.options
    if options.by != by or (by == "utility" and not options.min_utility):
        raise OptionError(f"{name} mines by {by}, at a threshold given as min_{by}")
    if (name == "gapg") != (options.level == ACROSS) or options.min_by_level:
        raise OptionError(
            "gapg mines across the levels of a taxonomy, at one threshold; the others need one level"
        )
    return query


class _Classic(Selection):
    def __init__(
        self,
        algorithm: Algorithm,
        max_support: Threshold | None,
        core: Core,
        options: Options,
        events: Counter[str],
    ) -> None:
        super().__init__(core, options, events)
        self._algorithm, self._max_support = algorithm, max_support
        self._kept: dict[str, object] = {}

    def _excluded(self) -> tuple[str, ...]:
        if (most := self._max_support) is None:
            return self.options.exclude
        window = self.core.window
        frequent = (
            window.ledger.counts > int(most.value * (self.core.counted if most.is_share else 1))
        ).nonzero()[0]
        return (*self.options.exclude, *(window.dictionary.names[code] for code in frequent.tolist()))

    def _ranked(self, top: int | None) -> Itemsets:
        options, limits = self.options, self._limits()
        problem = Problem(self.core, options, limits, self._excluded(), self._kept)
        included, values = set(options.include), {}
        try:
            for found, (itemset, value) in enumerate(self._algorithm(problem), start=1):
                limits.check_results(found, found * len(itemset))
                names = sorted(map(problem.names.__getitem__, itemset))
                if len(names) >= options.min_length and included.issubset(names):
                    values[tuple(names)] = value
        except RecursionError:
            raise limits.error("the itemsets are too long for this algorithm", "the threshold") from None
        self._events["candidates"] += problem.candidates
        own = {
            "counts" if options.by == "support" else "utilities": np.array(list(values.values()), np.int64)
        }
        rows = replace(self.core.totals(ItemLists.of(values)), **own)  # type: ignore[arg-type]
        passing = (rows.utilities >= problem.min_utility) & (rows.counts >= problem.min_count)
        return self._merged(rows[passing.nonzero()[0]])[:top]
