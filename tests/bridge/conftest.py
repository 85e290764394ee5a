import pytest

from navcore_bridge import Client
from navcore_bridge.processes import server_process
from tests.bridge.servers import serving, warmed
from tests.gatehouse import write_gatehouse


@pytest.fixture(scope="session")
def address(hilly_path, flat_path):
    with server_process(hilly_path, flat_path) as served:
        yield served


@pytest.fixture
def client(address):
    with Client(address) as connected:
        yield connected


@pytest.fixture(scope="session")
def gatehouse_path(bake, tmp_path_factory):
    return bake(write_gatehouse(tmp_path_factory.mktemp("gatehouse")), ("length", "adult"))


@pytest.fixture(scope="session")
def gatehouse_address(gatehouse_path):
    with serving(warmed(gatehouse_path)) as served:
        yield served
