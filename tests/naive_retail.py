"""Taxonomies, filters and measures by brute force, with no code of the product."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from math import prod

import naive


def lineage(parents, name):
    return [name, *lineage(parents, parents[name])] if name in parents else [name]


def level_of(parents, name):
    return str(len(lineage(parents, name))) if name in parents.values() else "item"


def generalised(sale, parents, level):
    amounts = Counter()
    for item, amount in sale.amounts.items():
        nodes = lineage(parents, item)
        for node in (
            nodes if level == "all" else [n for n in nodes if level_of(parents, n) == level] or [item]
        ):
            amounts[node] += amount
    return replace(sale, amounts=dict(amounts))


class Answer:
    """`itemsets` and `rules` of one set of sales."""

    def __init__(self, sales, options, parents):
        self.options, self.parents = options, parents if options.get("level") == "all" else {}
        self.positive = sum(amount for sale in sales for amount in sale.amounts.values() if amount > 0)
        self.sales = [generalised(sale, parents, options["level"]) for sale in sales] if parents else sales
        self.baskets = sum(not sale.is_return for sale in sales)
        self.utilities, self.counts = naive.totals(self.sales)
        self.allowed = [items for items in self.counts if self._is_allowed(items)]
        self.passing = list(filter(self._passes, self.allowed))
        values = self.utilities if options["by"] == "utility" else self.counts
        chosen = sorted(
            filter(self._is_kept, self.passing), key=lambda items: (-values[items], len(items), items)
        )
        self.itemsets = [
            (items, self.utilities[items], self.counts[items]) for items in chosen[: options["top"]]
        ]

    def rules(self):
        options, counts = self.options, self.counts
        for items, _, count in self.itemsets:
            longest = len(options.get("consequent", ())) or options["max_consequent"] or len(items)
            for size in range(1, min(len(items) - 1, longest) + 1):
                for right in combinations(items, size):
                    left = tuple(item for item in items if item not in right)
                    confidence = Fraction(count, counts[left])
                    shorter = (part for n in range(1, len(left)) for part in combinations(left, n))
                    is_redundant = any(
                        Fraction(counts[tuple(sorted(part + right))], counts[part]) >= confidence
                        for part in shorter
                    )
                    if (
                        confidence >= Fraction(str(options["min_confidence"]))
                        and confidence * self.baskets / counts[right] >= Fraction(options.get("min_lift", 0))
                        and tuple(options.get("consequent", right)) == right
                        and not (options.get("drop_redundant") and is_redundant)
                    ):
                        yield left, right, count

    def measures(self, items):
        holders = [sale for sale in self.sales if set(items) <= sale.amounts.keys()]
        gains = [max(sum(sale.amounts[item] for item in items), 0) for sale in holders]
        utility, count = Fraction(self.utilities[items]), self.counts[items]
        return {
            "shares": [
                utility and Fraction(sum(sale.amounts[item] for sale in holders)) / utility for item in items
            ],
            "basket_share": Fraction(max(gains)) / Fraction(sum(gains) or 1),
            "lift": Fraction(
                count * self.baskets ** (len(items) - 1), prod(self.counts[item,] for item in items)
            ),
            "bond": count
            / sum(not sale.is_return and not sale.amounts.keys().isdisjoint(items) for sale in self.sales),
            "examples": [
                sale.id for sale in sorted(holders, key=lambda sale: -int(sale.id)) if not sale.is_return
            ][:3],
        }

    def _is_allowed(self, items):
        has_kin = any(other in items for item in items for other in lineage(self.parents, item)[1:])
        return self.counts[items] and not has_kin and set(self.options.get("exclude", ())).isdisjoint(items)

    def _passes(self, items):
        options, name = self.options, f"min_{self.options['by']}"
        totals = {
            "min_utility": (self.utilities[items], self.positive),
            "min_support": (self.counts[items], self.baskets),
        }
        wanted = [(key, options[key]) for key in totals if key in options and key != name]
        for item in items:
            least = options.get("min_by_level", {}).get(level_of(self.parents, item), options.get(name))
            if least is None and "min_by_level" in options:
                return False
            wanted += [(name, least)] * (least is not None)
        return (
            all(totals[key][0] >= naive.threshold(least, totals[key][1]) for key, least in wanted)
            and options["min_length"] <= len(items) <= (options["max_length"] or len(items))
            and {*options.get("include", ()), *options.get("consequent", ())} <= set(items)
        )

    def _is_kept(self, items):
        options, held = self.options, set(items)
        if options.get("maximal") and any(held < set(other) for other in self.passing):
            return False
        count = self.counts[items]
        if options.get("closed") and any(
            self.counts[other] == count and held < set(other) for other in self.allowed
        ):
            return False
        if "min_lift" not in options and "max_basket_share" not in options:
            return True
        measures = self.measures(items)
        is_spread = measures["basket_share"] <= Fraction(options.get("max_basket_share", 1))
        return is_spread and measures["lift"] >= Fraction(options.get("min_lift", 0))
