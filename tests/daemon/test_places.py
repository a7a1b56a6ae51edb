"""The daemon with a model: following users, through crashes, and forgetting them."""

import json
from pathlib import Path

from live import basket, eventually, fetch

MODEL = Path(__file__).parents[1] / "fixtures" / "places-1.model"
USER = "customer-4711"


def stored(pipeline):
    return b"".join(path.read_bytes() for path in (pipeline.folder / "state").iterdir())


def test_a_user_is_followed_through_a_crash_and_then_forgotten(pipeline):
    visits, advice = f"{pipeline.input}.visits", f"{pipeline.input}.advice"
    flags = [
        "--model",
        MODEL,
        "--visits-topic",
        visits,
        "--recommendations-topic",
        advice,
        "--min-support",
        1,
        "--window",
        "all",
    ]

    def tell(*messages):
        with pipeline.broker.producer() as producer:
            for message in messages:
                producer.send(visits, json.dumps(message).encode(), USER.encode()).get()

    def published():
        return {record.key.decode(): record.value for record in pipeline.broker.records(advice)}

    def asked(user=USER):
        return json.loads(fetch(pipeline.port, f"/api/recommendations?user={user}")[1])["locations"]

    daemon = pipeline.spawn(*flags)
    pipeline.wait_until_ready()
    pipeline.send(
        *(basket(tea=2, jam=3) | {"user": USER, "group": "kiosk", "time": 1000 + n} for n in range(5))
    )
    pipeline.send({"user": USER, "items": 5})
    fixes = [
        {"user": USER, "lat": lat, "lon": 8, "time": 2000 + 900 * n} for n, lat in enumerate([51, 51, 51, 52])
    ]
    tell(*fixes, {"user": USER, "lat": "north"})
    eventually(lambda: b"51.000,8.000" in published().get(USER, b""))
    before = asked()
    assert (before[0]["location"], before[0]["local"], before[0]["itemsets"][0]["items"]) == (
        "kiosk",
        True,
        ["jam", "tea"],
    )
    daemon.kill()
    daemon.wait()
    pipeline.spawn(*flags)
    pipeline.wait_until_ready()
    assert asked() == before == json.loads(published()[USER])["locations"]
    assert USER.encode() in stored(pipeline)

    tell({"user": USER, "forget": True}, {"user": "ann", "forget": True})
    eventually(lambda: published().get("ann", 1) is published()[USER] is None)
    pipeline.send(basket(oil=1))
    assert pipeline.result().window.baskets == 6
    assert asked() == asked("ann") == asked("stranger")
    letters = pipeline.broker.records(pipeline.dead)
    assert len(letters) == 2
    assert USER not in f"{stored(pipeline)}{letters}{pipeline.log()}{fetch(pipeline.port, '/metrics')}"


def test_users_are_stored_only_while_there_is_a_model(pipeline):
    from stream_miner.places import load_model

    pipeline.send(basket(tea=1) | {"user": USER, "group": "kiosk"})
    settings = {"queries": {"all": {"per_group": True}}, "recommendations_topic": f"{pipeline.input}.advice"}
    for model in (load_model(MODEL), None):
        with pipeline.running(model=model, **settings):
            assert pipeline.result().window.baskets == 1
        assert (USER.encode() in stored(pipeline)) == bool(model)
