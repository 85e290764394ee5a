"""Builds the Unity client, and runs the scenarios in unity/ on .NET and on Mono."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import navcore
from navcore_bridge import Client
from navcore_bridge.authentication import Guard
from tests.bridge.servers import ANY_PORT, serving, starting, warmed
from tests.commands import NAVCORE

HERE = Path(__file__).parent
PACKAGE = HERE.parents[1] / "bridge/unity"
RUNTIMES = "dotnet", "mono"
SECONDS = 90
DOTNET_SETTINGS = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_EnableDiagnostics": "0",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}


def sources(*folders):
    return [path for folder in folders for path in sorted(folder.rglob("*.cs"))]


def scenarios_in(name):
    (path,) = (HERE / "unity").rglob(f"{name}.cs")
    found = re.findall(r"public static void (\w+)\(\)", path.read_text(encoding="utf-8"))
    return [f"{name}.{method}" for method in found]


RESTARTS = "Faults.RebuildsAfterARestart", "Building.RebuildsAfterARestart"
START = "Faults.WaitsForAServerThatIsStarting"
ON_GUARDED_SERVER = [
    "Faults.SaysWhatIsWrong",
    "Faults.KeepsWithinTheMessageLimit",
    "Maps.PutsThePeakWhereTheServerHasIt",
    "Maps.HidesBehindThePeak",
]
COUNTING_AGENTS = "Walking.FollowsFleesAndGoesTogether", "Walking.OneBadGoalLosesNoOtherOrder"
# They mostly wait, and neither edit the map nor count what is on the server.
SIDE_BY_SIDE = [
    *(scenario for scenario in scenarios_in("Walking") if scenario not in COUNTING_AGENTS),
    "Faults.KeepsItsLeaseWithNoFrames",
]
ON_FLAT_MAP = [
    scenario
    for name in ("Walking", "Maps", "Building", "Faults", "Components")
    for scenario in scenarios_in(name)
    if scenario not in (*RESTARTS, START, *SIDE_BY_SIDE, *ON_GUARDED_SERVER)
]


class Programs:
    """Calls the compiler itself, so there is no restore and no build server."""

    def __init__(self, dotnet, mono, folder):
        self.launchers, self.folder = {"dotnet": dotnet, "mono": mono}, folder
        self.environment = os.environ | DOTNET_SETTINGS
        home = Path(dotnet).resolve().parent
        self.compiler = max(home.glob("sdk/8.*/Roslyn/bincore/csc.dll"))
        self.standard = max(home.glob("packs/NETStandard.Library.Ref/2.1.*/ref/*/netstandard.dll"))

    def build(self, name, files, *references, define="UNITY"):
        options = "-nologo", "-nostdlib", "-langversion:9", "-warnaserror", "-optimize"
        options += (f"-define:{define}",)
        kind = "exe" if name.endswith(".exe") else "library"
        command = [self.launchers["dotnet"], self.compiler, *options, f"-target:{kind}"]
        command += [f"-reference:{path}" for path in (self.standard, *references)]
        self.finish(self.spawn([*command, f"-out:{name}", *files]))
        framework = {"name": "Microsoft.NETCore.App", "version": "8.0.0"}
        settings = json.dumps({"runtimeOptions": {"framework": framework}})
        (self.folder / name).with_suffix(".runtimeconfig.json").write_text(settings)

    def start(self, runtime, scenario, **given):
        # One runtime stands for a project with the old input system, and one for the new.
        needs_unity = scenario.startswith(("Components", "Shipping"))
        program = f"Components.{runtime}.exe" if needs_unity else "Scenarios.exe"
        arguments = [f"{name}={value}" for name, value in given.items()]
        return self.spawn([self.launchers[runtime], program, scenario, *arguments])

    def run(self, runtime, scenario, **given):
        assert self.finish(self.start(runtime, scenario, **given)) == "passed\n"

    def run_at_once(self, scenario, **given):
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda runtime: self.run(runtime, scenario, **given), RUNTIMES))

    def spawn(self, command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **pipes)

    def finish(self, process, line=""):
        with process:
            try:
                output, _ = process.communicate(line, timeout=SECONDS)
            finally:
                process.kill()
        assert process.returncode == 0, output
        return output


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    dotnet, mono = os.environ.get("NAVCORE_TEST_DOTNET"), shutil.which("mono")
    if not dotnet or not mono:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs mono, and NAVCORE_TEST_DOTNET set to what .ci/get-dotnet prints")
    built = Programs(dotnet, mono, tmp_path_factory.mktemp("unity"))
    friends = built.folder / "Friends.cs"
    friends.write_text(
        '[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Scenarios")]'
    )
    scenarios = HERE / "unity/scenarios"
    # Alone, which shows that the core needs nothing of Unity.
    built.build("Navcore.dll", [*sources(PACKAGE / "Runtime/Core"), friends])
    built.build("Scenarios.exe", sources(scenarios), "Navcore.dll")
    shared = (scenarios / f"{name}.cs" for name in ("Program", "Game", "Cube"))
    harness = HERE / "unity/Components.cs", HERE / "unity/Shipping.cs", *shared
    files = [*sources(PACKAGE, HERE / "unity/engine"), *harness]
    built.build("Components.mono.exe", files, define="ENABLE_LEGACY_INPUT_MANAGER")
    built.build("Components.dotnet.exe", files, define="ENABLE_INPUT_SYSTEM")
    return built


@pytest.fixture(scope="module")
def flat_address(flat_path):
    with serving(warmed(flat_path)) as served:
        yield served


class GuardedServer(contextlib.ExitStack):
    """It wants a password, takes only small messages, and comes back on the same port."""

    address, password = ANY_PORT, "sésame"

    def __init__(self, terrain):
        super().__init__()
        self.terrain = terrain

    def restart(self):
        self.close()
        guard = Guard(self.password.encode())
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NAVCORE_MAX_MESSAGE_BYTES", "65536")
            self.address = self.enter_context(serving(self.terrain, guard, bind=self.address))

    @property
    def login(self):
        return {"address": self.address, "password": self.password}


@pytest.fixture(scope="module")
def guarded(bake):
    heights = np.full((35, 53), 100.0)
    heights[34 - 25, 40], heights[34 - 5, 10] = 500, np.nan
    with GuardedServer(warmed(bake(heights, size=30.0))) as server:
        server.restart()
        yield server


def flattened(tree, prefix=""):
    for name, value in tree.items():
        if isinstance(value, str):
            yield prefix + name, value
        elif name != "value":
            yield from flattened(value, f"{prefix}{name}.")


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("scenario", scenarios_in("Wire"))
def test_golden_frames(programs, runtime, scenario):
    golden = json.loads((HERE / "golden.json").read_text(encoding="utf-8"))
    programs.run(runtime, scenario, **dict(flattened(golden)))


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("scenario", ON_FLAT_MAP)
def test_on_the_flat_map(programs, flat_address, runtime, scenario):
    programs.run(runtime, scenario, address=flat_address)
    with Client(flat_address) as client:
        assert client.stats()["worlds"] == 0


@pytest.mark.parametrize("scenario", SIDE_BY_SIDE)
def test_on_the_flat_map_in_both_runtimes(programs, flat_address, scenario):
    programs.run_at_once(scenario, address=flat_address)
    with Client(flat_address) as client:
        assert client.stats()["worlds"] == 0


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("scenario", ON_GUARDED_SERVER)
def test_on_the_guarded_server(programs, guarded, runtime, scenario):
    programs.run(runtime, scenario, **guarded.login)


def test_100_km_from_the_origin(programs, far_address):
    programs.run(RUNTIMES[0], "Far.IsExactToACentimetre", address=far_address)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_on_a_level(programs, gatehouse_address, runtime):
    programs.run(runtime, "Level.ChangesStorey", address=gatehouse_address)


@pytest.mark.parametrize("scenario", RESTARTS)
def test_worlds_are_rebuilt_after_a_restart_and_then_closed(programs, guarded, scenario):
    games = [programs.start(runtime, scenario, **guarded.login) for runtime in RUNTIMES]
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as stack:
        for game in games:
            stack.callback(game.kill)
            assert pool.submit(game.stdout.readline).result(SECONDS) == "walking\n"
        guarded.restart()
        assert [programs.finish(game, "restarted\n") for game in games] == ["passed\n"] * 2
    with Client(guarded.address, password=guarded.password) as client:
        stats = client.stats()
    assert (stats["worlds"], stats["agents"]) == (0, 0)


def test_a_server_that_is_starting_is_waited_for(programs, flat_path):
    with starting(warmed(flat_path)) as (address, make_ready), contextlib.ExitStack() as stack:
        games = [programs.start(runtime, START, address=address) for runtime in RUNTIMES]
        for game in games:
            stack.callback(game.kill)
            assert game.stdout.readline() == "waiting\n"  # The scenario has its own time limit.
        make_ready()
        assert [programs.finish(game) for game in games] == ["passed\n"] * 2


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("scenario", scenarios_in("OwnServer"))
def test_with_a_server_of_its_own(programs, flat_address, flat_path, runtime, scenario):
    programs.run(runtime, scenario, navcore=NAVCORE, map=flat_path)


@pytest.fixture
def project(flat_address, tmp_path):
    (tmp_path / "Jeu préféré/Assets").mkdir(parents=True)
    return {"project": tmp_path / "Jeu préféré", "navcore": NAVCORE}


def test_the_bake_button(programs, project):
    programs.run("mono", "Shipping.BakesAndShows", **project)


@pytest.mark.packages
def test_a_built_player_starts_its_packaged_server(programs, project, package):
    programs.run("mono", "Shipping.BuildsAPlayerThatStartsItsServer", package=package, **project)


def test_every_asset_has_a_meta_file_with_a_guid_of_its_own():
    # Unity passes over a folder whose name ends with a tilde, but not what a sample copies from it.
    paths = {path for path in PACKAGE.rglob("*") if not path.name.endswith("~")}
    metas = {path for path in paths if path.suffix == ".meta"}
    assets = {path for path in paths - metas if not path.parent.name.endswith("~")}
    assert metas == {path.with_name(f"{path.name}.meta") for path in assets}
    guids = {re.search(r"^guid: ([0-9a-f]{32})$", path.read_text(), re.M)[1] for path in metas}
    assert len(guids) == len(metas)


def test_the_package_has_the_version_of_navcore():
    assert json.loads((PACKAGE / "package.json").read_text())["version"] == navcore.__version__
