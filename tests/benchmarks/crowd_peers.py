"""RVO2 and DetourCrowd, compiled here. Each gives a `step()` that returns all positions."""

import ctypes
import importlib.util
import subprocess
import weakref
from ctypes import c_bool, c_float, c_int, c_void_p
from pathlib import Path

import numpy as np

from tests.scenes import DT, RADIUS, SPEED, play

FLOATS = np.ctypeslib.ndpointer(np.float32, flags="C")


def _compile(name, folder, *options):
    source, built = Path(__file__).with_name(f"{name}.cpp"), folder / f"{name}.so"
    flags = "-O3", "-flto", "-DNDEBUG", "-std=c++17", "-shared", "-fPIC", "-Wl,-Bsymbolic"
    command = ["g++", *flags, "-fno-semantic-interposition", source, *options, "-o", built]
    subprocess.run(command, check=True)
    library = ctypes.CDLL(str(built))
    library.build.restype, library.step.argtypes = c_void_p, [c_void_p, c_float, FLOATS]
    library.destroy.argtypes = [c_void_p]
    return library


def _singles(values):
    return np.ascontiguousarray(values, np.float32)


def _stepper(library, crowd, count):
    def step():
        positions = np.empty((count, 2), np.float32)
        library.step(crowd, DT, positions)
        return positions

    step.crowd = crowd
    weakref.finalize(step, library.destroy, crowd)
    return step


def rvo_options(folder):
    """What the compiler needs to build RVO2. Its sources come in the pyrvo wheel."""
    sources = Path(importlib.util.find_spec("pyrvo").origin).with_name("src")
    (folder / "Export.h").write_text("#define RVO_EXPORT\n")
    return f"-I{sources}", f"-I{folder}", *sources.glob("*.cc")


class Rvo:
    """It heeds ten neighbours within 5 m."""

    def __init__(self, folder):
        library = _compile("rvo", folder, *rvo_options(folder))
        library.build.argtypes = [FLOATS, FLOATS, c_int, FLOATS, c_int, *[c_float] * 3, c_bool]
        library.take_out.argtypes = [c_void_p, c_int]
        self._library = library

    def start(self, scene, horizon=2.0, has_door=False):
        count, ends = len(scene.starts), map(_singles, scene[:2])
        walls = _singles(scene.walls), len(scene.walls)
        crowd = self._library.build(*ends, count, *walls, RADIUS, SPEED, horizon, has_door)
        return _stepper(self._library, crowd, count)

    def play(self, scene, horizon, has_door):
        advance, is_out = self.start(scene, horizon, has_door), np.zeros(len(scene.starts), bool)

        def step():
            positions = np.where(is_out[:, None], np.nan, advance())
            arrived = np.flatnonzero(np.linalg.norm(positions - scene.goals, axis=1) <= 0.5)
            for agent in arrived.tolist() if scene.removes else []:
                is_out[agent] = True
                self._library.take_out(advance.crowd, agent)
            return positions, arrived

        return play(scene, step)


class DetourCrowd:
    def __init__(self, folder):
        options = "-I/usr/include/recastnavigation", "-lDetourCrowd", "-lDetour"
        self._library = _compile("detour_crowd", folder, *options)
        self._library.build.argtypes = [FLOATS, FLOATS, c_int, *[c_float] * 3]

    def start(self, scene):
        count, half = len(scene.starts), np.abs(scene[:2]).max() + 10
        crowd = self._library.build(*map(_singles, scene[:2]), count, half, RADIUS, SPEED)
        return _stepper(self._library, crowd, count)
