"""`navcore route`."""

import json
import math
from pathlib import Path

import click

import navcore
from navcore.cli.options import device_option


def _point(context: click.Context, option: click.Parameter, text: str) -> list[float]:
    try:
        x, y = map(float, text.strip(" ()[]").split(","))
    except ValueError:
        raise click.BadParameter(f"expected X,Y such as 120.5,300, not {text!r}") from None
    return [x, y]


@click.command()
@click.argument("map_path", metavar="MAP.nav", type=click.Path(path_type=Path))
@click.option("--from", "start", metavar="X,Y", required=True, callback=_point, help="The start.")
@click.option("--to", "goal", metavar="X,Y", required=True, callback=_point, help="The goal.")
@click.option("--crs", metavar="CRS", help="The CRS of both points.  [default: local metres]")
@click.option("--profile", metavar="NAME", help="A baked profile.  [default: the first]")
@click.option(
    "--planner",
    metavar="NAME",
    default="auto",
    help="auto, exact, fast, astar, bidirectional, bidirectional-first, learned or "
    "learned-bidirectional.",
)
@click.option("--model", metavar="NAME", help="For the learned planners.  [default: the first]")
@device_option
@click.option(
    "--max-excess", metavar="SHARE", type=float, help="The most cost above the optimum, as in 0.02."
)
@click.option(
    "--radius", metavar="M", type=float, help="Keep this far from holes and the map's edge."
)
@click.option(
    "--partial", is_flag=True, help="Get as near as possible to a goal that is out of reach."
)
@click.option("--json", "as_json", is_flag=True, help="Print the route's fields as JSON.")
def route(
    map_path: Path,
    start: list[float],
    goal: list[float],
    crs: str | None,
    profile: str | None,
    planner: str,
    model: str | None,
    device: str,
    max_excess: float | None,
    radius: float | None,
    partial: bool,
    as_json: bool,
) -> None:
    """Plan one route."""
    terrain = navcore.load(map_path, device=device)
    if crs is not None:
        start, goal = terrain.to_local([start, goal], crs).tolist()
    result = terrain.route(
        start,
        goal,
        profile,
        planner,
        radius=radius,
        max_excess=max_excess,
        model=model,
        partial=partial,
    )
    found = math.isfinite(result.cost)
    if as_json:
        fields = {
            "status": result.status,
            "points": result.points.tolist(),
            "cost": result.cost if found else None,  # JSON has no infinity.
            "length": result.length if found else None,
            "expanded": result.expanded,
        }
        click.echo(json.dumps(fields))
    elif found:
        click.echo(
            f"{result.status}: cost {result.cost:,.1f} {terrain._layer(profile).profile.unit}, "
            f"length {result.length:,.1f} m, {len(result.points):,} points, "
            f"{result.expanded:,} nodes expanded"
        )
    else:
        click.echo(f"{result.status}: no way leads from the start to the goal")
