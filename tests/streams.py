"""Seeded random sales and queries, and the way from them into the engine."""

from decimal import Decimal

from naive import Sale

from stream_miner.engine.baskets import Baskets

AMOUNTS = {
    "positive": lambda rng: Decimal(rng.randint(1, 2000)) / 100,
    "ones": lambda rng: Decimal(1),
    "ties": lambda rng: Decimal(rng.choice([0, 1, 1, 2])),
    "mixed": lambda rng: Decimal(rng.randint(-600, 1500)) / 100,
    "losses": lambda rng: Decimal(rng.randint(-5, 2)),
    "spiky": lambda rng: Decimal(rng.choice([1, 1, 2, 3, 3, 5, 80])),
}


def drifting_sales(rng, count):
    """Popular items fade as new ones appear. Times and orders are somewhat shuffled."""
    amount, catalogue = AMOUNTS[rng.choice(sorted(AMOUNTS))], rng.choice([5, 9, 25])
    drift, returns, disorder = rng.choice([0, 0.02, 0.1]), rng.choice([0, 0.1]), rng.choice([0, 5, 150])
    sales = []
    for number in range(count):
        items = {f"i{int(number * drift + catalogue * rng.random() ** 2)}" for _ in range(rng.randint(1, 6))}
        is_return = rng.random() < returns
        amounts = {item: -amount(rng) if is_return else amount(rng) for item in sorted(items)}
        moment = number - rng.randint(0, disorder)
        sales.append(Sale(amounts, time=moment, order=moment // 3, is_return=is_return))
    return sales


def random_options(rng):
    """With every default spelt out, so that brute force needs none."""
    by = rng.choice(["utility", "utility", "support"])
    longest = rng.choice([None, None, 1, 2, 3, 4])
    options = {
        "by": by,
        "top": rng.choice([None, None, 1, 5, 30]),
        "min_length": min(rng.choice([1, 1, 2, 3]), longest or 3),
        "max_length": longest,
        "min_support": rng.choice([1, 1, 3, 8, "2%", "10%"]),
        "min_confidence": rng.choice([0, 0.3, "0.5", 2 / 3]),
        "max_consequent": rng.choice([1, 2, None]),
    }
    if rng.random() < (0.7 if by == "utility" else 0.2):
        options["min_utility"] = rng.choice(["0.5%", "2%", "5%", "15%", 20, "150.5", 0, -3])
    names = [f"i{number}" for number in rng.sample(range(8), 4)]
    if rng.random() < 0.25:
        options["include"] = names[: min(rng.randint(1, 2), longest or 2)]
    if rng.random() < 0.25:
        options["exclude"] = names[2:]
    return options


def to_baskets(sales):
    names = sorted({item for sale in sales for item in sale.amounts})
    code_of = {name: code for code, name in enumerate(names)}
    baskets = Baskets.from_lines(
        names,
        [len(sale.amounts) for sale in sales],
        [code_of[item] for sale in sales for item in sale.amounts],
        [int(amount * 10**4) for sale in sales for amount in sale.amounts.values()],
        places=4,
        has_money=True,
        times=[sale.time * 10**6 for sale in sales],
        groups=[sale.group for sale in sales],
        ids=[sale.id for sale in sales],
        returns=[sale.is_return for sale in sales],
    )
    baskets.details["order"] = [sale.order for sale in sales]
    return baskets


def itemset_rows(itemsets):
    return [(row.items, row.utility, row.count) for row in itemsets]


def rule_rows(rules):
    return [(*row[:4], row.confidence, row.lift) for row in rules]
