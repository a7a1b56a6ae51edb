"""The definitions, computed by brute force with no code of the product."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import combinations


@dataclass(frozen=True)
class Sale:
    amounts: dict  # item -> Decimal
    time: int = 0  # seconds
    order: int = 0
    is_return: bool = False
    group: str = ""
    id: str = ""


def window_of(sales, window):
    if window == "all" or not sales:
        return list(sales)
    if isinstance(window, int):
        return sorted(sales, key=lambda sale: sale.order)[-window:]
    newest = max(sale.time for sale in sales)
    return [sale for sale in sales if sale.time > newest - int(window.removesuffix("s"))]


def totals(sales, max_length=None):
    """Utility and count of every itemset that some basket holds."""
    utilities, counts = Counter(), Counter()
    for sale in sales:
        names = sorted(sale.amounts)
        for length in range(1, min(len(names), max_length or len(names)) + 1):
            for items in combinations(names, length):
                utilities[items] += sum(sale.amounts[item] for item in items)
                counts[items] += not sale.is_return
    return utilities, counts


def itemsets(sales, options, known=None):
    """Rows of (items, utility, count). `options` has every default spelt out."""
    utilities, counts = known or totals(sales, options.get("max_length"))
    positive = sum(amount for sale in sales for amount in sale.amounts.values() if amount > 0)
    min_utility = threshold(options.get("min_utility", "-1e30"), positive)
    min_count = max(threshold(options.get("min_support", 1), sum(not sale.is_return for sale in sales)), 1)
    include, exclude = set(options.get("include", ())), set(options.get("exclude", ()))
    rows = [
        (items, Decimal(utility), counts[items])
        for items, utility in utilities.items()
        if counts[items] >= min_count
        and utility >= min_utility
        and options.get("min_length", 1) <= len(items) <= (options.get("max_length") or len(items))
        and include.issubset(items)
        and exclude.isdisjoint(items)
    ]
    rows.sort(key=lambda row: (-row[1 if options["by"] == "utility" else 2], len(row[0]), row[0]))
    return rows[: options.get("top")]


def rules(sales, options, known=None):
    """Rows of (antecedent, consequent, utility, count, confidence, lift)."""
    known = known or totals(sales, options.get("max_length"))
    counts, baskets, rows = known[1], sum(not sale.is_return for sale in sales), []
    least = Fraction(str(options.get("min_confidence", "0.1")))
    for items, utility, count in itemsets(sales, options, known):
        for size in range(1, min(len(items) - 1, options.get("max_consequent", 1) or len(items)) + 1):
            for consequent in combinations(items, size):
                antecedent = tuple(item for item in items if item not in consequent)
                given = counts[antecedent]
                if count * least.denominator >= given * least.numerator:
                    lift = count * baskets / (given * counts[consequent])
                    rows.append((antecedent, consequent, utility, count, count / given, lift))
    return rows


def threshold(value, total):
    text = str(value)
    return Decimal(text[:-1]) * total / 100 if text.endswith("%") else Decimal(text)
