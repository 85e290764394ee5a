"""Models that are added to a finished map, and that a later bake keeps."""

import hashlib
import os
import tempfile
from pathlib import Path

import msgspec
import numpy as np
import shapely
from filelock import FileLock

from navcore.internal.search import ProfileGraph, TerrainGraph
from navcore.storage import manifest
from navcore.storage.archive import Archive, replacing
from navcore.storage.manifest import ModelInfo, StageInfo
from navcore_bake.stages import Parts, Stages

_PREFIX = "attached/"


def attach(path: Path, profile: str, model: str, info: ModelInfo, parts: Parts) -> None:
    """Rewrite a map with this model, in place of any of that name."""
    # Two trainings side by side end together, and each must see the other's model.
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    with FileLock(Path(tempfile.gettempdir(), f"navcore-{name}.lock")), replacing(path) as writer:
        archive = Archive(path)
        # As plain JSON too, since an earlier format has fields that today's manifest lacks.
        old, whole = archive.manifest, msgspec.json.decode(archive.read(manifest.FILE))
        stages = {
            name: stage
            for name, stage in old.stages.items()
            if set(stage.members).isdisjoint(parts)
        }
        for member in (member for stage in stages.values() for member in stage.members):
            writer.add(member, archive.read(member))
        archive.close()
        for member, content in parts.items():
            writer.add(member, content)
        stages[f"{_PREFIX}{profile}/{model}"] = StageInfo("", list(parts))
        for entry in whole["layers"]:
            if entry["profile"]["name"] == profile:
                entry["models"][model] = info
        text = msgspec.json.encode(whole | {"stages": stages})
        writer.add(manifest.FILE, msgspec.json.format(text))


def keep_attached(stages: Stages, graph: ProfileGraph) -> dict[str, ModelInfo]:
    """Copy the previous map's attached models that still fit this graph.

    A model that the new bake has trained under the same name wins.
    """
    kept, profile = {}, graph.profile.name
    for old in stages.previous.profiles if stages.previous else ():
        for model, info in old.models.items() if old.profile.name == profile else ():
            step = f"{_PREFIX}{profile}/{model}"
            if (
                model not in graph.info.models
                and info.identity.get("map", "").split()[info.map_id :][:1] == [ground_key(graph)]
                and stages.keep(step)
            ):
                kept[model] = info
    return kept


def dropped(stages: Stages) -> list[str]:
    """The attached models that the previous map had and the new one lacks."""
    old = stages.previous.stages if stages.previous else {}
    lost = (name for name in old if name.startswith(_PREFIX) and name not in stages.done)
    return [name.removeprefix(_PREFIX) for name in lost]


def ground_key(graph: ProfileGraph) -> str:
    """A hash of all that a graph's costs depend on, which a later bake of that ground shares."""
    if not isinstance(graph, TerrainGraph):
        return _level_key(graph)
    surface = graph.surface
    # The default `max_ground` follows from the other limits, and stored keys lack it.
    cost_params = graph.cost_params._asdict()
    if graph.profile.steepest_floor is None or not graph.cost_params.has_limits:
        del cost_params["max_ground"]
    settings = graph.shape, surface.cell_size, graph.info.graph.neighbours, [*cost_params.values()]
    digest = hashlib.sha256(msgspec.json.encode(settings))
    for cells in surface.heights, surface.factors:
        digest.update(np.nan_to_num(cells, nan=np.inf).tobytes())
    return digest.hexdigest()[:32]


def _level_key(graph: ProfileGraph) -> str:
    plan = graph.shared.baked_scenery.site.floorplan
    number = graph.shared.profiles.index(graph.profile.name)
    digest = hashlib.sha256(msgspec.json.encode([graph.cost_params, graph.profile.size]))
    for floor in plan.floors:
        plane = floor.height, floor.gradient, floor.slowing[number], floor.weight
        digest.update(shapely.get_coordinates(floor.outline).tobytes())
        digest.update(np.nan_to_num(plane, nan=-1).tobytes())
    for link in plan.links:
        digest.update(np.append(link.way, (link.seconds, link.radius, link.height)).tobytes())
    return digest.hexdigest()[:32]
