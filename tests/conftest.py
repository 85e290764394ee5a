import gc
import itertools
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import navcore
from navcore_bake.pipeline import bake_map
from tests.commands import run_here
from tests.large import as_large, valley
from tests.levels import two_storeys, write_obj
from tests.terrain import ALL_PROFILES, hills, write_dem

# Tests open ONNX Runtime themselves, and it reports usage over the network unless this is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # The collector would trace torch and numba again and again.


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("NAVCORE_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"the real test data is not at {folder}; set NAVCORE_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def bake(tmp_path_factory):
    """Bakes a raster file, or an array of heights, and returns the map's path."""
    folder, numbers = tmp_path_factory.mktemp("maps"), itertools.count()

    def run(source, profiles=("adult",), learn="none", size=10.0, **options):
        path = folder / f"{next(numbers)}.nav"
        if isinstance(source, np.ndarray):
            source = write_dem(path.with_suffix(".tif"), source, size)
        bake_map(source, path, profiles, learn, **options)
        return path

    yield run
    shutil.rmtree(folder, ignore_errors=True)  # Windows keeps a folder whose maps are still open.


@pytest.fixture(scope="session")
def make_map(bake):
    return lambda *args, **options: navcore.load(bake(*args, **options))


@pytest.fixture(scope="session")
def flat_path(bake):
    """A square kilometre at 100 m."""
    return bake(np.full((101, 101), 100.0))


@pytest.fixture(scope="session")
def flat(flat_path):
    return navcore.load(flat_path)


@pytest.fixture
def field(flat_path):
    """The same, for one test to edit."""
    return navcore.load(flat_path)


@pytest.fixture(scope="session")
def hilly_path(bake):
    """Hills with a lake and an island in it, with models."""
    heights = hills(80, 100, seed=1)
    heights[30:45, 40:60] = np.nan
    heights[36:39, 48:52] = 50.0
    return bake(heights, ("tobler", "adult"), "auto")


@pytest.fixture(scope="session")
def hilly(hilly_path):
    return navcore.load(hilly_path)


@pytest.fixture(scope="session")
def valley_path(bake):
    """Five chunks by two, each of one sector."""
    with as_large():
        return bake(valley(), ("adult",))


@pytest.fixture(scope="session")
def house_path(bake, tmp_path_factory):
    """The level that `levels.two_storeys` describes."""
    source = write_obj(tmp_path_factory.mktemp("house") / "house.obj", two_storeys())
    return bake(source, ("length", "adult"), max_drop=0)


@pytest.fixture(scope="session")
def studied(bake, tmp_path_factory):
    """Two small maps that share the paper's models. The first also has `landmark-mix`."""
    holed = hills(30, 30, seed=3, relief=6)
    holed[10:13, 10:13] = np.nan
    maps = [bake(hills(30, 40, seed=2), ("length",), "auto"), bake(holed, ("length",))]
    study = SimpleNamespace(maps=maps, data=tmp_path_factory.mktemp("data"), samples=100_000)
    run_here("dataset", *maps, "-o", study.data)
    for model in "mlp-cost", "mlp-factor":
        options = "--model", model, "--samples", study.samples, "--device=cpu"
        run_here("train", *maps[::-1], "--data", study.data, *options)
    return study


@pytest.fixture(scope="session")
def tujunga_path(bake, data):
    return bake(data / "dem/bigtujunga_srtm30_utm.tif", ALL_PROFILES[::-1])


@pytest.fixture(scope="session")
def tujunga300_path(bake, data):
    return bake(data / "oracle/tujunga300_dem.tif", ("tobler", "langmuir"), "auto")


@pytest.fixture(scope="session")
def tujunga300(tujunga300_path):
    return navcore.load(tujunga300_path)
