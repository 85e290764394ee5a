"""A map in a few lines of text."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from navcore.storage.manifest import Manifest


def describe(manifest: "Manifest") -> str:
    terrain = manifest.terrain
    (rows, columns), size = terrain.shape, terrain.cell_size
    low, high = terrain.height_range
    extent = (
        f"terrain   {rows:,} rows by {columns:,} columns of {size:g} m, "
        f"{terrain.ground_cells / (rows * columns):.1%} ground"
    )
    if (level := manifest.level) is not None:
        extent = (
            f"level     {columns:,} squares of floor of {size:g} m, {level.links:,} links, "
            f"{len(level.doors):,} doors"
        )
    lines = [
        f"{extent}, heights {low:.1f} to {high:.1f} m",
        *(f"          {note}" for note in terrain.notes),
        *(f"layers    {note}" for note in (manifest.cover.notes if manifest.cover else ())),
    ]
    for layer in manifest.layers:
        lines.append(
            f"{layer.profile.name:<9} cost in {layer.profile.unit}, "
            f"{layer.graph.neighbours} neighbours, regions: {layer.graph.regions:,}, "
            f"auto planner: {layer.auto}"
        )
        lines += [
            f"          {planner:<8}{trial.expanded:>10,.0f} nodes a route, "
            f"{trial.excess:.2%} excess"
            for planner, trial in layer.trials.items()
        ]
        lines += [
            f"          model {name}: {model.error:.1%} mean error"
            + ("" if model.dense else f", trust {model.trust:g}, weight {model.weight:g}")
            for name, model in layer.models.items()
        ]
    return "\n".join(lines)
