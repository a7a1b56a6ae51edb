from contextlib import closing
from itertools import islice

from stream_miner import Miner
from stream_miner.demo.session import demo_snapshots
from stream_miner.demo.shop import BASKETS_PER_DAY, BUNDLES, DAYS_PER_BUNDLE, sales


def test_planted_bundles_rise_and_fade_in_turn():
    miner, baskets = Miner(BASKETS_PER_DAY), sales()
    query = miner.query(top=1, min_length=3)
    miner.update(list(islice(baskets, BASKETS_PER_DAY)))
    for bundle in BUNDLES[:3]:
        assert set(query.itemsets()[0].items) == set(bundle)
        miner.update(list(islice(baskets, DAYS_PER_BUNDLE * BASKETS_PER_DAY)))


def test_the_demo_needs_no_broker(cli):
    result = cli("demo", "--duration", "1s")
    assert result.exit_code == 0
    assert "parmesan + pesto + spaghetti" in result.stdout


def test_the_demo_on_a_broker_leaves_no_topic_behind(broker):
    with closing(demo_snapshots(broker.connection)) as snapshots:
        assert next(snapshots).window.baskets > 0
    with broker.admin() as admin:
        assert not [topic for topic in admin.list_topics() if "demo" in topic]
