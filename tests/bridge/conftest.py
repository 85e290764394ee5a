import pytest

from navcore_bridge import Client
from navcore_bridge.processes import server_process


@pytest.fixture(scope="session")
def address(hilly_path, flat_path):
    with server_process(hilly_path, flat_path) as served:
        yield served


@pytest.fixture
def client(address):
    with Client(address) as connected:
        yield connected
