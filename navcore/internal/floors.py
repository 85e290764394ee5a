"""The floors of levels and structures: how they are found, and how they are stored."""

from navcore.ground.bodies import USUAL_BODY, body_of, settings_for
from navcore.ground.floors import BakedLink, Floor, Floorplan
from navcore.ground.stored import KINDS, floorplan_parts, read_floorplan, read_mesh
from navcore.ground.structures import Placement, Site
from navcore.ground.voxels.levels import find_floors
from navcore.ground.voxels.links import Candidates, LinkFinder, flat_lengths
from navcore.ground.voxels.settings import Agility, Cover, VoxelSettings
from navcore.ground.voxels.solids import Solids
