"""`stream-miner check`"""

import os
from contextlib import closing
from typing import Any

import click

from stream_miner.cli.daemon_options import daemon_options, misspelt_variables, settings_of, token_of
from stream_miner.cli.options import CONNECTION
from stream_miner.cli.terminal import printable
from stream_miner.errors import CheckpointError, OptionError


@click.command()
@daemon_options
@click.pass_context
def check(context: click.Context, /, **values: Any) -> None:
    """Check `run`'s options, the connection and the topics. It changes nothing."""
    from stream_miner.broker.connection import Connection
    from stream_miner.broker.topics import Topics
    from stream_miner.daemon.kafka_stream import check_compacted

    def say(text: str) -> None:
        click.echo(printable(text))

    if misspelt := misspelt_variables(context):
        raise OptionError(misspelt[0])
    settings, connection = settings_of(context, values), Connection(**CONNECTION.given(values))
    token_of(values)
    say(f"Options are sound: a window of {settings.window}, and the queries {', '.join(settings.queries)}")
    folder = next(
        path for path in [settings.state_dir, *settings.state_dir.absolute().parents] if path.exists()
    )
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise CheckpointError(f"cannot write in {folder}: change state_dir")
    with closing(Topics(connection)) as topics:
        say(f"Kafka answers at {connection.brokers}")
        extra = [settings.visits_topic, settings.model and settings.recommendations_topic]
        for name in map(
            str,
            [settings.input_topic, settings.output_topic, settings.dead_letter_topic, *filter(None, extra)],
        ):
            if (topic := topics.find(name)) is None:
                say(f"{name} is missing; the daemon will create it if it may")
                continue
            if name == settings.output_topic:
                check_compacted(topics, name)
            if name == settings.input_topic and settings.shard and settings.shard[1] > len(topic.partitions):
                raise OptionError(f"{name!r} has {len(topic.partitions)} partition(s): lower shard_count")
            records = sum(topics.end_offsets(topic).values()) - sum(topics.oldest_offsets(topic).values())
            kept = topics.setting(name, "retention.ms")
            say(f"{name} has {len(topic.partitions)} partition(s), {records:,} offsets, retention.ms {kept}")
