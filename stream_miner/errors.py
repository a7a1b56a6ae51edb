"""The errors that users can act on. Each message names the cause and, where there is one, the remedy."""


class StreamMinerError(Exception):
    """Base of every error that is not a bug."""


class OptionError(StreamMinerError, ValueError):
    """An option is unknown, malformed or at odds with another."""


class InputError(StreamMinerError, ValueError):
    """A file, message or basket cannot be read as sales."""


class LimitError(StreamMinerError):
    """A search would pass a limit. The miner stays usable, and no partial result is given."""


class CheckpointError(StreamMinerError):
    """The state folder cannot be used."""


class BrokerError(StreamMinerError):
    """Kafka cannot be used as configured."""


class BrokerUnavailableError(BrokerError):
    """Kafka did not answer. Trying again may help."""


class ShareLostError(StreamMinerError):
    """One of a cluster's actors died with its baskets, so the window must be filled again."""
