"""Where a customer goes next, and what earns most there. Training needs the extra `places`."""

from stream_miner.places.evaluation import evaluate
from stream_miner.places.files import read_visits
from stream_miner.places.model import Model, train
from stream_miner.places.recommendations import Recommender
from stream_miner.places.simulation import simulate
from stream_miner.places.storage import load_model, save_model
from stream_miner.places.visits import Visits

__all__ = [
    "Model",
    "Recommender",
    "Visits",
    "evaluate",
    "load_model",
    "read_visits",
    "save_model",
    "simulate",
    "train",
]
