"""The entry point: the commands, their logging, and errors as one line and an exit code."""

import logging
import sys
from typing import Any

import click

from stream_miner.cli.compare import compare
from stream_miner.cli.demo import demo
from stream_miner.cli.feed import feed
from stream_miner.cli.mine import mine
from stream_miner.cli.offers import offers
from stream_miner.cli.options import as_flags
from stream_miner.cli.places import places
from stream_miner.cli.run import run
from stream_miner.cli.terminal import PrintableFormatter, printable
from stream_miner.cli.watch import watch
from stream_miner.errors import OptionError, StreamMinerError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except StreamMinerError as error:
            click.echo(f"Error: {printable(as_flags(str(error)))}", err=True)
            context.exit(2 if isinstance(error, OptionError) else 1)


@click.group(
    cls=_Commands,
    commands=[demo, mine, compare, offers, run, feed, watch, places],
    context_settings={"max_content_width": 110},
)
@click.version_option(package_name="stream-miner")
@click.pass_context
def main(context: click.Context) -> None:
    """Exact high-utility itemsets and rules, from files or a Kafka stream of sales."""
    layout = "%(asctime)s %(levelname)s %(message)s" if context.invoked_subcommand == "run" else "%(message)s"
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(PrintableFormatter(layout))
    logger = logging.getLogger("stream_miner")
    logger.handlers = [handler]
    logger.setLevel(logging.WARNING if context.invoked_subcommand == "demo" else logging.INFO)
    # Its failures reach the user as our errors, once, and not for every retry.
    logging.getLogger("kafka").handlers = [logging.NullHandler()]
