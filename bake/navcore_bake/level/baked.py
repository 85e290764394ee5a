"""What is found in a level's file, or in those of a terrain's structures."""

from typing import NamedTuple

from navcore import Mesh
from navcore.internal.floors import Floorplan
from navcore.storage.manifest import DoorInfo, Point
from navcore_bake.level.settings import LevelSettings


class BakedFloors(NamedTuple):
    floorplan: Floorplan
    settings: LevelSettings
    mesh: Mesh  # what is drawn
    is_solid: bool  # whether the floors were found on that mesh, so that an edit can find them anew
    doors: dict[str, DoorInfo]
    marks: list[tuple[str, Point]]  # the class and feet of each spawn point and item
    hashes: dict[str, str]  # of the files read, by path from the source's folder
    notes: list[str]
