"""Runs stream-miner and its peers on the same work, checks that they agree, and prints the ratios."""

import argparse
import tempfile
from pathlib import Path

import classic_cases
import cluster_cases
import daemon_cases
import interface_cases
import offer_cases
import peer_cases
import places_cases
import retail_cases
import scale_cases
from datasets import Datasets
from report import Report

SUITES = {
    "update": peer_cases.updates,
    "cold": peer_cases.from_cold,
    "top": peer_cases.top_and_negative,
    "frequent": peer_cases.frequent,
    "python": peer_cases.python_peers,
    "sliding": scale_cases.sliding,
    "growth": scale_cases.growth,
    "memory": scale_cases.memory,
    "interfaces": interface_cases.interfaces,
    "reading": interface_cases.reading,
    "retail": retail_cases.retail,
    "offers": offer_cases.offers,
    "classic": classic_cases.classic,
    "places": places_cases.next_locations,
    "cluster": cluster_cases.cluster,
    "startup": interface_cases.startup,
    "daemon": daemon_cases.daemon,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with the data sets that docs/performance.md lists")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--plots", type=Path, help="a folder to draw the plots in")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"unknown suites: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        datasets, report = Datasets(arguments.data, Path(scratch)), Report(arguments.plots)
        for name in arguments.suites or SUITES:
            report.begin(name, SUITES[name].__doc__)
            SUITES[name](datasets, report)
    report.plot_ratios()
