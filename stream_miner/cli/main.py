"""The entry point: the commands, their logging, and errors as one line and an exit code."""

import logging
from typing import Any

import click

from stream_miner.cli.check import check
from stream_miner.cli.compare import compare
from stream_miner.cli.compile import compile_kernels
from stream_miner.cli.demo import demo
from stream_miner.cli.feed import feed
from stream_miner.cli.logs import LOGGER, log_plainly
from stream_miner.cli.mine import mine
from stream_miner.cli.offers import offers
from stream_miner.cli.options import as_flags
from stream_miner.cli.places import places
from stream_miner.cli.run import run
from stream_miner.cli.watch import watch
from stream_miner.errors import OptionError, StreamMinerError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except StreamMinerError as error:
            LOGGER.error("%s", as_flags(str(error)))
            context.exit(2 if isinstance(error, OptionError) else 1)


@click.group(
    cls=_Commands,
    commands=[demo, mine, compare, offers, run, check, feed, watch, places, compile_kernels],
    context_settings={"max_content_width": 110},
)
@click.version_option(package_name="stream-miner")
@click.pass_context
def main(context: click.Context) -> None:
    """Exact high-utility itemsets and rules, from files or a Kafka stream of sales."""
    log_plainly(logging.WARNING if context.invoked_subcommand == "demo" else logging.INFO)
