import json
from dataclasses import replace
from pathlib import Path

import msgpack
import numpy as np
import pytest

from stream_miner import InputError
from stream_miner.places import load_model, read_visits, save_model, simulate, train
from stream_miner.places.evaluation import rankings_of

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "places-1.model"
TOWN = simulate(users=16, days=20)


def test_nothing_from_the_target_or_after_it_leaks_into_a_prediction():
    visits, rng = read_visits(TOWN.visits), np.random.default_rng(0)
    first, target = 800, 850
    location, time = visits.location.copy(), visits.time.copy()
    location[target:] = rng.integers(len(visits.locations), size=len(visits) - target)
    time[target:] += 37 * 3_600 * 10**6
    ours, theirs = (
        {
            row: {method: ranking.tolist() for method, ranking in rankings.items()}
            for row, rankings in rankings_of(each, first, len(each))
        }
        for each in (visits, replace(visits, location=location, time=time))
    )
    assert all(ours[row] == theirs[row] for row in range(first, target + 1))
    assert any(ours[row] != theirs[row] for row in range(target + 1, len(visits)))


def test_a_saved_model_predicts_alike_also_for_new_users_and_locations(tmp_path):
    save_model(model := train(read_visits(TOWN.visits)), tmp_path / "saved")
    loaded, route = load_model(tmp_path / "saved"), TOWN.routes[0][0]
    since = [
        (int(model.visits.time[-1]) + n * 2_640 * 10**6 + 72_000 * 10**6, shop)
        for n, shop in enumerate(route[:2])
    ]
    for arguments in [
        ("user-0", since),
        ("user-0", since, 5, "paper"),
        ("stranger",),
        ("stranger", [(0, "kiosk")] * 9),
    ]:
        assert model.predict(*arguments) == loaded.predict(*arguments) != []
    assert model.predict("user-0", since, method="paper")[0].location == route[2]
    assert "kiosk" in dict(model.predict("stranger", [(0, "kiosk")] * 9, count=9))
    assert (tmp_path / "saved").stat().st_mode & 0o077 == 0


def test_format_1_opens_and_a_later_or_damaged_one_is_refused(tmp_path):
    assert load_model(VERSION_1).predict("ann", method="paper")[0].location == "bakery"
    fields = msgpack.unpackb(VERSION_1.read_bytes(), strict_map_key=False)
    for change, message in [
        ({"places_model": 2}, "upgrade"),
        ({"visits": [[0], [99], [0]]}, "do not fit"),
        ({"trees": 1}, "trees"),
    ]:
        (tmp_path / "model").write_bytes(msgpack.packb(fields | change))
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / "model")


def test_the_commands(cli, tmp_path):
    town, model = tmp_path / "town", tmp_path / "model"
    assert "Planted routes" in cli("places", "simulate", "--users", 8, "--days", 14, "--output", town).stdout
    measures = json.loads(cli("places", "evaluate", town / "visits.csv", "--json").stdout)
    assert measures["default"]["acc5"] >= measures["default"]["mrr"] >= measures["default"]["acc1"] > 0.2
    assert cli("places", "train", town / "visits.csv", "--model", model).exit_code == 0
    found = json.loads(
        cli(
            "places", "predict", "--model", model, "--user", "user-1", "--sales", town / "sales.csv", "--json"
        ).stdout
    )
    assert (len(found), bool(found[0]["itemsets"])) == (5, True)
