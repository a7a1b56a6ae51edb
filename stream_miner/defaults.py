"""Defaults that the command line shows. Importing them loads nothing heavy."""

BROKERS = "localhost:9092"
INPUT_TOPIC = "baskets"
OUTPUT_TOPIC = "stream-miner.results"
DEAD_LETTER_TOPIC = "stream-miner.dead-letters"
RECOMMENDATIONS_TOPIC = "stream-miner.recommendations"
WINDOW = "28d"  # of the daemon
ROWS_PER_ITEM = 3  # in views for people
LAYOUTS = ("lines", "baskets", "one-hot", "records", "spmf", "jsonl")
