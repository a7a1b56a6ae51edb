from live import basket
from streams import itemset_rows

from stream_miner import Miner

QUERY = {"by": "utility", "min_support": 1}


def test_a_subscriber_sees_the_shards_groups_as_one_result_until_a_group_is_split(pipeline):
    pipeline.broker.create(pipeline.input, partitions=3)
    sales = [basket(tea=n, jam=n % 4, **{f"i{n % 5}": 1}) | {"group": f"store-{n % 3}"} for n in range(30)]
    for partition in range(3):
        pipeline.send(*sales[partition::3], partition=partition)
    (miner := Miner()).update(sales)
    expected = miner.query(groups_only=True, **QUERY).itemsets()

    def shard(index):
        return pipeline.running(
            shard=(index, 2), state_dir=pipeline.folder / str(index), queries={"all": QUERY}
        )

    with shard(0), shard(1):
        snapshot = pipeline.result()
        assert (list(snapshot.itemsets), snapshot.window.baskets) == (list(expected), 30)
        assert (itemset_rows(snapshot.itemsets.of_group(None)), len(snapshot.itemsets.groups)) == ([], 3)
        pipeline.send(sales[0], partition=1)
        snapshot = pipeline.result()
        assert ("the group 'store-0' is in 2 shards" in snapshot.status, len(snapshot.itemsets)) == (True, 0)


def test_a_single_daemon_heeds_groups_only(pipeline):
    pipeline.send(basket(tea=1, jam=2) | {"group": "east"})
    with pipeline.running(queries={"all": QUERY | {"groups_only": True}}):
        assert [row.group for row in pipeline.result().itemsets] == ["east"]
