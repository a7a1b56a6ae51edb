"""Stays, patterns and similarity, against their definitions."""

import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from stream_miner import InputError
from stream_miner.places import read_visits, similarity, simulate
from stream_miner.places.experiment import run_experiment
from stream_miner.places.paper import Trees
from stream_miner.places.patterns import Node, maximal_patterns, paths, prefix_span
from stream_miner.places.similarity import Patterns


@pytest.mark.parametrize("seed", range(10))
def test_prefix_span_equals_brute_force(seed):
    rng = random.Random(seed)
    sequences = [[rng.randrange(5) for _ in range(rng.randint(1, 6))] for _ in range(20)]
    counts = Counter(part for each in sequences for n in (1, 2, 3) for part in set(combinations(each, n)))
    frequent, tree = (
        {part: count / 20 for part, count in counts.items() if count >= 3},
        prefix_span(sequences, 3),
    )
    assert dict(paths(tree)) == frequent
    within = {part for whole in frequent for n in range(len(whole)) for part in combinations(whole, n)}
    assert set(maximal_patterns(tree)) == frequent.keys() - within


def test_mstp_similarity():
    patterns = Patterns([[(0, 1, 2)], [(0, 3)], [(2,), (0, 3)]], [["a"], ["b", "c"], ["d"], ["b"]])
    expected = [[1, 0.7, 0.65], [0.7, 1, 0.75], [0.65, 0.75, 1]]
    assert patterns.similarities(np.arange(3), np.arange(3)) == pytest.approx(np.array(expected))


def test_users_outside_the_sample_join_their_like(monkeypatch):
    monkeypatch.setattr(similarity, "SAMPLE", 20)
    clusters = Patterns(
        [[(n % 3, 3 + n % 3)] for n in range(90)] + [[]], [[label] for label in "abcdef"]
    ).clusters()
    assert [len(set(clusters[n:90:3])) for n in range(3)] == [1, 1, 1]
    assert (len(set(clusters)), clusters[-1]) == (4, similarity.FALLBACK)


def test_the_score_decays_with_each_step_back():
    tree = Node(1, {0: Node(0.5, {1: Node(0.4, {2: Node(0.3, {})})})})
    trees = Trees([0, 1, 2], [Node(1, {2: Node(0.6, {})})], [0], {0: tree})
    geo = 0.3 + 0.8 * 0.4 + 0.64 * 0.5
    assert trees.combined(*trees.scores(0, [0, 1])) == pytest.approx({2: (geo + 0.6) / 2})


def test_gps_and_landmarks_give_back_the_visits():
    town = simulate(users=8, days=8)
    found = read_visits(town.fixes(), landmarks=town.landmarks.drop("location"), crowd=1)
    truth = read_visits(town.visits)
    stays = [
        {
            (visits.users[user], time // 600e6, visits.labels[at])
            for user, time, at in zip(visits.user, visits.time, visits.location, strict=True)
        }
        for visits in (found, truth)
    ]
    assert len(stays[0] & stays[1]) > 0.85 * len(truth)


def test_gpx_and_cells(tmp_path):
    fixes = [(0, 50), (15, 50.0001), (30, 50), (35, 50.1), (40, 50.2), (59, 50.2)]
    points = "".join(
        f'<trkpt lat="{lat}" lon="8"><time>2026-03-01T08:{minute:02}:00Z</time></trkpt>'
        for minute, lat in fixes
    )
    (tmp_path / "ann.gpx").write_text(f'<gpx xmlns="urn:gpx"><trk><trkseg>{points}</trkseg></trk></gpx>')
    visits = read_visits(tmp_path / "ann.gpx", crowd=1)
    assert (visits.users, visits.coordinates.round(3).tolist()) == (["ann"], [[50, 8]])
    rows = [("ann", "A", 30), ("bob", "A", 25), ("ann", "B", 40), ("bob", "B", 5)]
    table = "".join(
        f"{user},{cell},2026-03-01 08:00,2026-03-01 08:{minutes:02}\n" for user, cell, minutes in rows
    )
    (tmp_path / "cells.csv").write_text("user,cell,arrive,leave\n" + table)
    assert read_visits(tmp_path / "cells.csv").locations == ["A"]
    (tmp_path / "gps.csv").write_text("user,time,lat,lon\nann,2026-03-01,95,8\n")
    with pytest.raises(InputError, match="line 2: lat must be in degrees"):
        read_visits(tmp_path / "gps.csv")


def test_the_experiment_finds_what_was_planted_and_that_keeping_up_pays():
    findings = run_experiment(simulate(users=24, days=40))
    assert (findings.cluster_agreement > 0.9, findings.routes_found) == (True, 1)
    assert findings.hit_rates["incremental FUUP"][0] > findings.hit_rates["mined once"][0]
