"""`stream-miner compile`"""

import click


@click.command("compile")
def compile_kernels() -> None:
    """Compile the daemon's kernels ahead, as when building an image."""
    from itertools import islice

    from stream_miner.demo.shop import sales
    from stream_miner.engine.compiled import CACHE_FOLDER
    from stream_miner.formats.snapshots import encode_rows
    from stream_miner.miner import Miner
    from stream_miner.retail.overview import overview

    miner, baskets = Miner(500, drop_resends=True), sales()
    queries = [miner.query(by=by, per_group=True, min_support=2) for by in ("utility", "support")]
    for size in (500, 10, 10, 600):
        miner.update(list(islice(baskets, size)))
        for query in queries:
            encode_rows(query.itemsets(), query.rules())
            overview(query, None)
    miner.offers(["milk"])
    click.echo(f"The kernels are in {CACHE_FOLDER}")
