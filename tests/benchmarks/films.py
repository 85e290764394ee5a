"""Animations of a crowd's run, in which jitter and dithering show."""

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from tests.random_scenes import outline_of
from tests.scenes import DT, RADIUS

_TRAIL = 40  # steps


def draw(axes, scene, run, step):
    """Each body has the hue of the way to its goal, and a trail."""
    hues = np.angle((scene.goals - scene.starts) @ (1, 1j)) / (2 * np.pi) % 1
    colours = hsv_to_rgb(np.column_stack([hues, np.full((len(hues), 2), 0.8)]))
    trails = run.tracks[max(step - _TRAIL, 0) : step + 1].swapaxes(0, 1)
    axes.clear()
    for centre, size in scene.walls:
        axes.add_patch(Rectangle(np.subtract(centre, np.divide(size, 2)), *size, color="grey"))
    axes.add_collection(LineCollection(trails, colors=colours, linewidths=0.6))
    where = {"offsets": run.tracks[step], "offset_transform": axes.transData, "units": "xy"}
    axes.add_collection(EllipseCollection(2 * RADIUS, 2 * RADIUS, 0, color=colours, **where))
    x, y = np.abs(scene[:2]).max(axis=(0, 1)) + 3
    axes.set(xlim=(-x, x), ylim=(-y, y), aspect=1, title=f"{step * DT:.0f} s")


def film(scene, run, path):
    figure = Figure(figsize=(8, 8), layout="tight")
    axes, steps = figure.subplots(), range(0, len(run.tracks), 4)
    FuncAnimation(figure, lambda step: draw(axes, scene, run, step), steps).save(path, "pillow", 12)


def film_random_scene(scene, played, path):
    """Bodies are coloured by their states. Areas and passages show where the ground is."""
    figure, points = Figure(figsize=(8, 8), layout="tight"), played.tracks[..., :2]
    axes, widths = figure.subplots(), 2 * scene.radii
    shapes = [(area, "whitesmoke") for area, _ in scene.layout.areas]
    shapes += [(outline_of(*wall), "grey") for wall in scene.layout.walls]
    for shape, colour in shapes:
        corners = scene.at(np.array(shape.exterior.coords) @ (1, 1j))
        axes.fill(corners.real, corners.imag, colour)
    for ends in (scene.at(passage[:2]) for passage in scene.layout.passages):
        axes.plot(ends.real, ends.imag, "khaki", zorder=1)
    where = {"offsets": points[0], "offset_transform": axes.transData, "units": "xy"}
    axes.add_collection(bodies := EllipseCollection(widths, widths, 0, zorder=2, **where))
    axes.set(aspect=1)

    def show(step):
        bodies.set(offsets=points[step], color=[f"C{state}" for state in played.states[step]])
        axes.set_title(f"{step * scene.dt:.1f} s")

    steps = range(0, len(points), max(round(0.25 / scene.dt), 1))
    FuncAnimation(figure, show, steps).save(path, "pillow", 12)
