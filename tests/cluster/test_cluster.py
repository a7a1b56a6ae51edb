"""On a real Ray cluster on loopback, results equal one process's, also after an actor is killed."""

import random

import pytest
from live import ROOT, basket
from streams import drifting_sales, random_options, to_baskets

from stream_miner import Miner, OptionError
from stream_miner.cluster.engine import Cluster, ClusterEngine

CLUSTER = Cluster("local", 2)


@pytest.fixture(scope="module", autouse=True)
def ray():
    yield (ray := CLUSTER.connect())
    ray.shutdown()


@pytest.mark.parametrize(("seed", "window"), [(1, "all"), (2, "60s"), (5, "60s")])
def test_every_result_equals_one_processes(seed, window):
    rng, engine, miner = random.Random(seed), CLUSTER.engine(window), Miner(window)
    baskets = to_baskets(drifting_sales(rng, 200))
    queries = [
        (engine.query(**options), miner.query(**options))
        for options in (random_options(rng) for _ in range(12))
    ]
    done = 0
    while done < len(baskets):
        batch = baskets[done : (done := done + rng.choice([1, 3, 40]))]
        engine.update(batch)
        miner.update(batch)
        for ours, theirs in queries:
            assert list(ours.itemsets()) == list(theirs.itemsets()), ours.options
            assert list(ours.rules()) == list(theirs.rules())
    assert (len(engine), engine.times()) == (len(miner), miner.times())


def test_what_a_cluster_cannot_do_is_refused():
    with pytest.raises(OptionError, match="`all` or a duration"):
        CLUSTER.engine("100")


def test_mine_starts_again_when_an_actor_is_killed(ray, cli, monkeypatch):
    call, killed = ClusterEngine.call, []

    def killing(engine, *arguments):
        if not killed:
            killed.append(ray.kill(engine.actors[0]))
        return call(engine, *arguments)

    monkeypatch.setattr(ClusterEngine, "call", killing)
    words = ["mine", ROOT / "tests" / "cases" / "negative_amounts.csv", "--min-support", 1]
    result = cli(*words, "--cluster", "local", "--shards", 2)
    assert (result.stdout, "Starting again" in result.stderr) == (cli(*words).stdout, True)


def test_the_daemon_resumes_when_an_actor_is_killed(ray, pipeline):
    sales = [basket(tea=2, **{f"i{n % 3}": n}) | {"id": str(n)} for n in range(20)]
    (miner := Miner()).update(sales)
    pipeline.send(*sales[:12])
    with pipeline.running(
        cluster=CLUSTER, window="1d", queries={"top": {"top": 4, "min_support": 2}}
    ) as daemon:
        assert pipeline.result().window.baskets == 12
        ray.kill(daemon._state.engine.actors[1])
        pipeline.send(*sales[10:])
        assert list(pipeline.result().itemsets) == list(miner.query(top=4, min_support=2).itemsets())
