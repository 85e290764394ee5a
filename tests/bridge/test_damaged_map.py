"""A server with a damaged map starts, names the tile, and serves the rest."""

import numpy as np
import pytest

import navcore
from navcore import MapError
from navcore_bridge import Client
from navcore_bridge.messages import MeshRequest
from navcore_bridge.processes import server_process
from tests.large import valley
from tests.runtime.test_damage import damaged


def test_the_rest_of_a_damaged_map_is_served(bake, tmp_path):
    sound = navcore.load(path := bake(valley(columns=800)))
    damaged(path, "heights", tmp_path, share=100.01 / sound.shape[0]).close()
    ends = {"start": (6000, 500), "goal": (7500, 1500), "snap": 500}
    with server_process(tmp_path / "damaged.nav") as address, Client(address) as client:
        np.testing.assert_array_equal(client.route(**ends).points, sound.route(**ends).points)
        window = np.array([10, 600, 20, 20], "<i8").tobytes()
        assert client._send(MeshRequest(window=window))["glb"].startswith(b"glTF")
        for call in (
            lambda: client.heights,
            lambda: client._send(MeshRequest()),
            lambda: client.route((100, 1500), (7500, 1500), snap=500),
        ):
            with pytest.raises(MapError, match="rows 0 to 255 and columns 0 to 255"):
                call()
