"""`stream-miner run`"""

import gc
import logging
import signal
from threading import Event, Thread
from typing import Any

import click

from stream_miner.cli.daemon_options import daemon_options, misspelt_variables, settings_of, token_of
from stream_miner.cli.logs import log_as_daemon
from stream_miner.cli.options import CONNECTION

log = logging.getLogger(__name__)


@click.command()
@daemon_options
@click.pass_context
def run(context: click.Context, /, **values: Any) -> None:
    """Run the daemon: baskets in from Kafka, snapshots out."""
    stop = Event()

    def handle_signals() -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            # On a thread, since the handler may interrupt code that holds the event's lock.
            signal.signal(number, lambda *_: Thread(target=stop.set).start())

    handle_signals()
    log_as_daemon(values["log_format"])

    from stream_miner.broker.connection import Connection
    from stream_miner.daemon.kafka_stream import KafkaStream
    from stream_miner.daemon.loop import Daemon
    from stream_miner.daemon.web import serving

    for warning in misspelt_variables(context):
        log.warning("%s", warning)
    settings, connection = settings_of(context, values), Connection(**CONNECTION.given(values))
    if settings.cluster:
        settings.cluster.connect()
        handle_signals()  # in place of Ray's
    daemon, host = Daemon(settings, lambda: KafkaStream(connection, settings)), values["metrics_host"]
    with serving(host, values["metrics_port"], daemon, token_of(values)) as port:
        log.info("The page is at http://%s:%d/, and metrics at /metrics", host, port)
        # A poll makes thousands of lists, none in a cycle. Looking through them all would slow decoding.
        gc.freeze()
        gc.set_threshold(200_000)
        daemon.run(stop)
