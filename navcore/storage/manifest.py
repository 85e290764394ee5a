"""What a map says about itself. docs/map-format.md describes each field."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import field

from navcore.jit.vectors import HALVES_AT_ONCE
from navcore.mobility import Profile

FORMAT = "navcore-map"
VERSION = 2
FILE = "manifest.json"

HEIGHTS = "terrain/heights.npy"
SLOWING = "cover/slowing.npy"
WEIGHTS = "cover/weights.npy"
MESH = "mesh/terrain.glb"
VERTICES = "structures/vertices.gz"
TRIANGLES = "structures/triangles.gz"
Q_TABLE = "avoidance/q_table.npy"
Q_VISITS = "avoidance/visits.npy"
Q_CURVE = "avoidance/curve.npy"

Count = Annotated[int, msgspec.Meta(gt=0, lt=2**31)]
Tally = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Metres = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Neighbours = Literal[8, 16]
FloorplanPart = Literal[
    "corners", "rings", "ring_sizes", "outlines", "floors", "fits", "links", "link_kinds", "bends"
]
LinkKind = Literal["drop", "jump", "teleporter", "lift", "jump_pad"]
Point = tuple[float, float, float]
GraphPart = Literal[
    "regions",
    "landmarks",
    "rims",
    "portals",
    "arcs",
    "trees",
    "losses",
    "portal_landmarks",
    "junctions",
    "junction_landmarks",
    "lossy_sectors",
    "highways",
    "highway_starts",
    "highway_steps",
    "sites",
]


def graph_member(profile: str, part: GraphPart) -> str:
    return f"graph/{profile}/{part}.{'bin' if part in ('trees', 'highway_steps') else 'npy'}"


def packed_form(member: str) -> str:
    return f"{member.rpartition('.')[0]}.bin"


def index_of(member: str) -> str:
    """The member by which another's parts are found and checked one by one."""
    return f"index/{member.rpartition('.')[0]}.npy"


def floorplan_member(part: FloorplanPart) -> str:
    return f"floorplan/{part}.gz"


def model_member(profile: str, model: str, part: str) -> str:
    return f"model/{profile}/{model}/{part}"


class Georeference(msgspec.Struct, frozen=True):
    source_crs: str | None  # WKT
    grid_crs: str | None  # WKT of the projection in which the cells are square
    origin: tuple[float, float]  # the south-west cell's centre, in the grid's CRS
    metres_per_unit: Positive  # of the grid's CRS
    z_scale: float  # metres per unit of the source's heights
    z_offset: float = 0.0  # metres that were added to them


class TerrainInfo(msgspec.Struct, frozen=True):
    shape: tuple[Count, Count]
    cell_size: Annotated[float, msgspec.Meta(ge=1e-9)]
    ground_cells: Count
    height_range: tuple[float, float]
    georeference: Georeference
    notes: list[str]  # what the bake assumed


class BodyInfo(msgspec.Struct, frozen=True):
    radius: Annotated[float, msgspec.Meta(ge=0)]
    height: Positive
    step: Annotated[float, msgspec.Meta(ge=0)]
    steepest_floor: Positive  # rise over run


class DoorInfo(msgspec.Struct, frozen=True):
    centre: Point  # of the box round all its leaves
    size: Point
    leaves: tuple[tuple[Point, Point], ...] = ()  # the least and greatest corner of each, when shut


class LevelInfo(msgspec.Struct, frozen=True):
    """What only a level has. Its floors are the map's floorplan."""

    up: Literal["y", "z"]  # in the source
    body: BodyInfo  # the body that the floors were baked for
    doors: dict[str, DoorInfo]
    marks: list[tuple[str, Point]]
    scale: Positive = 1.0  # metres in one of the source's units


class VoxelInfo(msgspec.Struct, frozen=True):
    """What floors were found for, so that an edit can find more in the same way."""

    body: BodyInfo  # which can go wherever any profile can
    profiles: tuple[BodyInfo, ...]
    cell_size: Annotated[float, msgspec.Meta(ge=1e-3, le=100)]
    max_drop: Metres
    max_jump: Metres
    gravity: Positive
    speed: Positive  # of a run-up
    keep_hidden: bool
    is_hull: bool


class FloorplanInfo(msgspec.Struct, frozen=True):
    """The floors of a level or of a terrain's structures. The counts give their arrays' shapes."""

    voxels: VoxelInfo
    inset: Metres  # by which the outlines keep off walls
    floors: Tally
    feet: Tally
    overhangs: Tally
    rings: Tally
    ring_corners: Tally
    corners: Tally  # that differ
    links: Tally
    bends: Tally
    # Of the mesh that the floors were found on. A Quake map has none, since its hull is not kept.
    vertices: Tally
    triangles: Tally
    notes: list[str] = []  # what the bake assumed


class CoverInfo(msgspec.Struct, frozen=True):
    weighted: bool  # whether it has a cost raster
    notes: list[str]


class GraphInfo(msgspec.Struct, frozen=True):
    neighbours: Neighbours
    regions: Count
    least_rate: Positive  # the lowest cost per horizontal metre of any arc
    typical_arc: Positive  # the median cost
    potentials: Annotated[int, msgspec.Meta(gt=0, multiple_of=HALVES_AT_ONCE)]
    quantum: Positive
    has_rims: bool = False  # whether the landmarks are stored only for the tiles' rims
    has_sectors: bool = False  # whether it has highways, and its tiles' trees are stored
    is_packed: bool = False  # whether its regions and rims are deflated


class ModelInfo(msgspec.Struct, frozen=True):
    identity: dict[str, str]  # also in the ONNX file, which is refused if the two differ
    dense: bool  # whether it gives an estimate for each cell, or a weight for each landmark
    work_per_value: Annotated[float, msgspec.Meta(gt=0, le=1e9)]  # in expansions of `exact`
    bytes_per_value: Count  # of memory, while it runs
    error: float  # mean relative error on held-out pairs
    seen: Annotated[int, msgspec.Meta(ge=0)]  # how many cells were ends of its training pairs
    map_id: Annotated[int, msgspec.Meta(ge=0, lt=2**24)] = 0  # among the maps that share it
    symmetric: bool = False  # whether one estimate serves both directions
    # The model's share of an estimate. The rest is the landmarks' bound.
    blend_weight: Annotated[float, msgspec.Meta(ge=0, le=1)] = field(default=1.0, name="trust")
    weight: Annotated[float, msgspec.Meta(ge=1, le=100)] = 1.0


class Trial(msgspec.Struct, frozen=True):
    """A planner's means over the bake's sample of queries."""

    expanded: float
    work: float  # in expansions of `exact`, inference included
    excess: float  # cost over the optimum, as a fraction


class ProfileInfo(msgspec.Struct, frozen=True):
    profile: Profile
    graph: GraphInfo
    models: dict[str, ModelInfo]
    trials: dict[str, Trial]
    auto: Literal["astar", "exact", "fast", "learned"]


class StageInfo(msgspec.Struct, frozen=True):
    """A step of the bake, which a later bake copies if its key is the same."""

    key: str
    members: list[str]


class Header(msgspec.Struct, frozen=True):
    """The fields that every version of the format has."""

    format: str
    version: int


class Manifest(Header, frozen=True):
    baked_by: str
    sources: dict[str, str]  # file name to SHA-256
    settings: dict[str, Any]
    terrain: TerrainInfo | None  # A level has none.
    level: LevelInfo | None
    cover: CoverInfo | None
    profiles: Annotated[list[ProfileInfo], msgspec.Meta(min_length=1)] = field(name="layers")
    stages: dict[str, StageInfo]
    floorplan: FloorplanInfo | None = None  # of a level, or of the structures on terrain

    def __post_init__(self) -> None:
        if self.terrain is None and (self.level is None or self.floorplan is None):
            raise ValueError("it has neither terrain nor a level")

    @property
    def cell_size(self) -> float:
        """Of the terrain's cells, or of the voxels in which a level's floors were found."""
        if self.terrain is not None:
            return self.terrain.cell_size
        assert self.floorplan is not None
        return self.floorplan.voxels.cell_size

    @property
    def georeference(self) -> Georeference:
        if self.terrain is not None:
            return self.terrain.georeference
        assert self.level is not None
        return Georeference(None, None, (0.0, 0.0), self.level.scale, self.level.scale)
