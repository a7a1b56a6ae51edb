import os
import shutil
import uuid

import pytest
from click.testing import CliRunner
from live import Broker, Pipeline

from stream_miner.cli.main import main


def need(*tools):
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {' and '.join(missing)}")


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    need("java", "mvn", "openssl")
    broker = Broker(tmp_path_factory.mktemp("kafka"))
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture
def pipeline(broker, tmp_path):
    pipeline = Pipeline(broker, f"t{uuid.uuid4().hex[:8]}", tmp_path)
    yield pipeline
    pipeline.close()


@pytest.fixture
def kcat():
    need("kcat")
    return "kcat"


@pytest.fixture
def chromium():
    need("chromium")
    return "chromium"


@pytest.fixture
def prometheus():
    need("prometheus", "promtool")
    return "prometheus"


@pytest.fixture
def cli():
    """Runs a command in this process. Only the product's own errors may end it."""
    return lambda *words, **env: CliRunner().invoke(
        main, list(map(str, words)), env=env, catch_exceptions=False
    )
