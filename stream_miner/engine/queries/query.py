"""A standing query: its result, overall and for each group, brought up to date whenever it is asked for."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import TypeVar

from stream_miner.engine.core import Core
from stream_miner.engine.followers import Sales
from stream_miner.engine.options import Measure, Options
from stream_miner.engine.queries.emptiness import why_no_itemsets, why_no_rules
from stream_miner.engine.queries.selection import Selection
from stream_miner.engine.results import Itemsets, Rules, Table
from stream_miner.engine.taxonomy import ACROSS, Taxonomy
from stream_miner.engine.window import Mark
from stream_miner.errors import LimitError, OptionError

Result = TypeVar("Result", bound=Table)


class Query:
    """Made by `Miner.query`."""

    def __init__(
        self,
        given: Mapping[str, object],
        sales: Sales,
        select: Callable[[Core, Options, Counter[str]], Selection] = Selection,
    ) -> None:
        self._select = select
        measures: tuple[Measure, ...] = ("utility", "support")
        self._sales, self._window = sales, sales.core.window
        self._options = {by: _checked(Options.parse(given, by), sales.taxonomy) for by in measures}
        self._shown = {options.by: options.shown() for options in self._options.values()}
        self.events: Counter[str] = Counter()
        self.selections: dict[str | None, Selection] = {}  # by group, as of the last result
        self._mark = Mark(-1, 0, 0)

    @property
    def options(self) -> Options:
        """The options in force. Unless `by` is given, baskets with no money are ranked by support."""
        return self._options["support" if len(self._window) and not self._window.has_money else "utility"]

    @property
    def watched(self) -> int:
        """How many itemsets have their totals tracked."""
        return sum(selection.watched for selection in self.selections.values())

    def itemsets(self) -> Itemsets:
        """The exact result on the window as it is now. Raises LimitError rather than give a part."""
        if self._mark != self._window.mark:
            options = self.options
            groups = sorted(self._sales.groups().items()) if options.per_group else []
            overall = self._sales.emptied() if options.groups_only else self._sales
            self.selections = {
                name: self._selection(name, sales, options) for name, sales in [(None, overall), *groups]
            }
            rows, labels = self._gathered(Selection.itemsets), self._window.dictionary.labels
            self._itemsets = replace(rows, all_labels=labels, options=self._shown[options.by])
            self._rules: Rules | None = None
            self._mark = self._window.mark
        return self._itemsets

    def rules(self) -> Rules:
        """The splits of `itemsets()` that are confident enough."""
        self.itemsets()
        if self._rules is None:
            self._rules = self._gathered(Selection.rules)
        return self._rules

    def why_empty(self) -> str | None:
        """Which filter leaves no itemsets, or else no rules. None if there are both."""

        def mine(**given: object) -> Itemsets:
            return Query(given, self._sales).itemsets()

        if self.options.groups_only:
            return "only the groups are mined here"
        if not len(self.itemsets()):
            return why_no_itemsets(self.options, self._sales.core.counted, mine)
        return None if len(self.rules()) else why_no_rules(self.options, self.itemsets())

    def _selection(self, group: str | None, sales: Sales, options: Options) -> Selection:
        core, known = sales.at_level(options.level), self.selections.get(group)
        return (
            known
            if known and known.core is core and known.options is options
            else self._select(core, options, self.events)
        )

    def _gathered(self, result: Callable[[Selection], Result]) -> Result:
        overall, rows = result(self.selections[None]), 0
        if not self.options.per_group:
            return overall
        by_group: dict[str | None, Result] = {}
        for group, selection in self.selections.items():
            try:
                by_group[group] = result(selection)
                rows += len(by_group[group])
                self.options.limits(0).check_results(rows, 0)
            except LimitError as error:
                size = f"{len(selection.core.window):,} baskets"
                raise LimitError(
                    f"in the group {group!r}, of {size}, {error} A min_support may help."
                ) from None
        return overall.of_groups(by_group)


def _checked(options: Options, taxonomy: Taxonomy | None) -> Options:
    by_level = options.level_thresholds()
    if taxonomy is None:
        if options.level or by_level:
            raise OptionError("level and min_by_level need a taxonomy")
        return options
    for level in {*by_level, options.level or ACROSS} - {ACROSS}:
        taxonomy.check_level(level)
    if by_level and options.level not in (None, ACROSS):
        raise OptionError(f"min_by_level is for mining across levels: at one, give min_{options.by}")
    for first, second in combinations(options.include, 2):
        if first in taxonomy.lineage(second) or second in taxonomy.lineage(first):
            raise OptionError(f"include has {first!r} and {second!r}, and one is the other's category")
    if by_level and not getattr(options, f"min_{options.by}"):
        for item in options.include:
            if taxonomy.level_of(item) not in by_level:
                raise OptionError(f"include has {item!r}, whose level has no threshold in min_by_level")
    return replace(options, level=options.level or ACROSS)
