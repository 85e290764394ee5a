"""A map in a few lines of text."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from navcore.storage.manifest import Manifest


def describe(manifest: "Manifest") -> str:
    lines = [*_terrain(manifest), *_floors(manifest)]
    lines += [f"layers    {note}" for note in (manifest.cover.notes if manifest.cover else ())]
    for info in manifest.profiles:
        neighbours = f"{info.graph.neighbours} neighbours, " if manifest.terrain else ""
        lines.append(
            f"{info.profile.name:<9} cost in {info.profile.unit}, "
            f"{neighbours}regions: {info.graph.regions:,}, "
            f"auto planner: {info.auto}"
        )
        lines += [
            f"          {planner:<8}{trial.expanded:>10,.0f} nodes a route, "
            f"{trial.excess:.2%} excess"
            for planner, trial in info.trials.items()
        ]
        for name, model in info.models.items():
            tuning = f", blend weight {model.blend_weight:g}, weight {model.weight:g}"
            error = f"          model {name}: {model.error:.1%} mean error"
            lines.append(error if model.dense else error + tuning)
    return "\n".join(lines)


def _terrain(manifest: "Manifest") -> list[str]:
    if (terrain := manifest.terrain) is None:
        return []
    (rows, columns), (low, high) = terrain.shape, terrain.height_range
    return [
        f"terrain   {rows:,} rows by {columns:,} columns of {terrain.cell_size:g} m, "
        f"{terrain.ground_cells / (rows * columns):.1%} ground, heights {low:.1f} to {high:.1f} m",
        *(f"          {note}" for note in terrain.notes),
    ]


def _floors(manifest: "Manifest") -> list[str]:
    if (plan := manifest.floorplan) is None:
        return []
    floors = (
        f"{plan.floors:,} floors from voxels of {plan.voxels.cell_size:g} m, {plan.links:,} links"
    )
    if manifest.level is None:
        first = f"structures of {plan.triangles:,} triangles: {floors}"
    else:
        first = f"level     {floors}, {len(manifest.level.doors):,} doors"
    return [first, *(f"          {note}" for note in plan.notes)]
