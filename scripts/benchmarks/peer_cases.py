"""The same work for stream-miner and for its peers."""

import statistics

import contenders
from datasets import JOURNEY
from measure import alone, peer

FRUITHUT, ECOMMERCE, MUSHROOM = "utility/fruithut.txt", "utility/ecommerce.txt", "utility/mushroom.txt"
RETAIL, SYNTHETIC = "frequent/retail.dat", "frequent/T10I4D100K.dat"
TOP = {"top": 1000, "min_length": 1, "max_length": "none", "min_support": 1}


def _short(name):
    return name.rpartition("/")[2].partition(".")[0]


def _spmf_afresh(path, threshold):
    return {name: peer(contenders.spmf_file, name, path, threshold) for name in ("EFIM", "d2HUP", "HMiner")}


def updates(datasets, report):
    """One batch and its result, on a growing window."""
    for name, written, size, batches, target in [
        (JOURNEY, "0.1%", 200, 100, 100),
        (FRUITHUT, "0.1%", 200, 100, 100),
        (ECOMMERCE, "0.3%", 20, 100, 25),
        (FRUITHUT, "0.02%", 200, 100, 30),
        (MUSHROOM, "6%", 10, 30, 30),
    ]:
        path, threshold = datasets.file(name), datasets.threshold(name, written)
        peers = {"EIHI": peer(contenders.spmf_updates, path, threshold, size, batches, timeout=300)}
        if target == 30:
            peers |= {f"{name} afresh": result for name, result in _spmf_afresh(path, threshold).items()}
        ours = alone(contenders.our_updates, path, threshold, size, batches)
        report.versus(f"{_short(name)} {written}, {size} baskets", ours, peers, target)


def from_cold(datasets, report):
    """From cold, file to file."""
    ratios = []
    for name, written in [
        ("utility/chess.txt", 400_000),
        (MUSHROOM, 100_000),
        ("utility/foodmart.txt", 1000),
        (ECOMMERCE, "0.2%"),
        (FRUITHUT, "0.02%"),
        ("utility/bms.txt", 2_200_000),
        (JOURNEY, "0.03%"),
    ]:
        path, threshold = datasets.file(name), datasets.threshold(name, written)
        ours = alone(contenders.our_file, path, {"min_utility": threshold})
        ratios.append(report.versus(f"{_short(name)} {written}", ours, _spmf_afresh(path, threshold), 2))
    report.figure("geometric mean", f"{statistics.geometric_mean(ratios):.1f}×", "5×")


def top_and_negative(datasets, report):
    """The top 1,000, and negative amounts, file to file."""
    for name in (FRUITHUT, MUSHROOM, ECOMMERCE):
        path = datasets.file(name)
        peers = {"THUI": peer(contenders.spmf_file, "THUI", path, TOP["top"])}
        report.versus(f"{_short(name)} top 1000", alone(contenders.our_file, path, TOP), peers, 5)
    path, threshold = datasets.file("utility/mushroom_negative.txt"), 150_000
    ours = alone(contenders.our_file, path, {"min_utility": threshold})
    report.versus(
        f"mushroom_negative {threshold}",
        ours,
        {"FHN": peer(contenders.spmf_file, "FHN", path, threshold)},
        5,
    )


def frequent(datasets, report):
    """Frequent itemsets from baskets in memory."""
    for name, count in [(RETAIL, 20), (SYNTHETIC, 20), ("frequent/chess.dat", 1598)]:
        path = datasets.file(name)
        peers = {
            f"{library.__name__} {algorithm}": peer(library, algorithm, path, count)
            for library in (contenders.pyfim, contenders.rusket)
            for algorithm in ("fpgrowth", "eclat")
        }
        for form in ("Baskets", "lists"):
            ours = alone(contenders.our_frequent, form, path, count)
            report.versus(f"{_short(name)} {count}, from {form}", ours, peers, 2)


def python_peers(datasets, report):
    """What Python users have today, on work that it finishes."""
    path = datasets.file("utility/foodmart.txt")
    ours = alone(contenders.our_file, path, {"min_utility": 3000})
    report.versus("foodmart 3000", ours, {"PAMI EFIM": peer(contenders.pami, path, 3000, timeout=300)})
    path = datasets.file(SYNTHETIC)
    peers = {"mlxtend fpgrowth": peer(contenders.mlxtend, "fpgrowth", path, 500, timeout=300)}
    report.versus("T10I4D100K 500", alone(contenders.our_frequent, "lists", path, 500), peers)
