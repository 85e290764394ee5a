"""`navcore route`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import navcore
from navcore.cli.options import device_option
from navcore.cli.quantities import EXCESS
from navcore_bake.messages import printable
from navcore_tools.gis import options
from navcore_tools.gis.options import HideFrom, PointSource

if TYPE_CHECKING:
    from navcore_tools.gis.journeys import Journey


@click.command()
@options.map_argument
@options.points_option("--from", "starts", "The start, or a table or vector file of them.", True)
@options.points_option("--to", "goals", "The goal, or a file of them.", True)
@options.points_option("--via", "stops", "Waypoints, passed in their order.")
@click.option("--all-pairs", is_flag=True, help="Plan from each start to each goal.")
@options.output_option(*options.GEOJSON, ".gpx", ".csv", ".png", required=False)
@options.crs_option
@options.snap_option
@options.profile_option
@click.option(
    "--planner",
    metavar="NAME",
    help="exact, auto, fast, astar, bidirectional, bidirectional-first, learned or "
    "learned-bidirectional.  [default: exact, which is optimal; with --model, learned]",
)
@click.option("--model", metavar="NAME", help="For the learned planners.  [default: the first]")
@device_option
@click.option(
    "--max-excess", metavar="SHARE", type=EXCESS, help="The most cost above the optimum, as in 2%."
)
@click.option(
    "--radius", metavar="M", type=float, help="Keep this far from holes and the map's edge."
)
@click.option(
    "--partial", is_flag=True, help="Get as near as possible to a goal that is out of reach."
)
@options.hiding_options
@click.option("--json", "as_json", is_flag=True, help="Print the route's fields as JSON.")
def route(
    map_path: Path,
    starts: tuple[PointSource, ...],
    goals: tuple[PointSource, ...],
    stops: tuple[PointSource, ...],
    all_pairs: bool,
    outputs: tuple[Path, ...],
    crs: str | None,
    device: str,
    hiding: HideFrom,
    as_json: bool,
    **settings: Any,
) -> None:
    """Plan routes, and write them for a GIS or a GPS.

    Lists of starts and goals pair up row by row, and a single start or goal serves them all.
    """
    from navcore.internal.maps import manifest_of
    from navcore_tools.gis import route_files
    from navcore_tools.gis.journeys import plan_journeys
    from navcore_tools.gis.sight import hide
    from navcore_tools.gis.sites import Locator

    terrain, ends = navcore.load(map_path, device=device), (*starts, *goals)
    inputs = map_path, *ends, *stops, *hiding.observers
    options.protect_inputs(outputs, inputs, manifest_of(terrain).sources)
    route_files.check_formats(outputs, terrain)
    locator, need_ground = Locator(terrain, crs, settings["snap"]), not settings["partial"]
    sites = (
        locator.locate(starts, "--from"),
        locator.locate(goals, "--to", need_ground),
        locator.locate(stops, "--via", need_ground),
    )
    exposure = hide(locator, hiding, settings["profile"])
    # People publish the line itself, and one that costs a little more may lie far from the best.
    settings["planner"] = settings["planner"] or ("learned" if settings["model"] else "exact")
    journeys = plan_journeys(terrain, *sites, all_pairs, **settings)
    if exposure:
        journeys = [one._replace(exposed=exposure.metres_of(one.route.points)) for one in journeys]
    for path in outputs:
        route_files.write_routes(path, terrain, journeys)
    # The output's shape follows from the arguments, and not from how many rows a file has.
    is_single = len(ends) == 2 and not any(map(options.file_of, ends))
    click.echo(_as_json(terrain, journeys, is_single) if as_json else _as_text(journeys, is_single))


def _as_json(terrain: "navcore.Map", journeys: Sequence["Journey"], is_single: bool) -> str:
    from navcore_tools.gis.geography import has_floors

    routes = [
        {
            **({} if is_single else {"from": journey.start, "to": journey.goal}),
            "status": journey.route.status,
            "points": journey.route.points.tolist(),
            **journey.totals,
            "expanded": journey.route.expanded,
            "planner": journey.planner,
            **(_on_floors(terrain, journey) if has_floors(terrain) else {}),
        }
        for journey in journeys
    ]
    return json.dumps(routes[0] if is_single else routes)


def _on_floors(level: "navcore.Map", journey: "Journey") -> dict[str, object]:
    route, kinds = journey.route, journey.links
    return {
        "source_points": level.to_source(route.points).tolist(),
        "links": [{"id": link, "kind": kinds[at], "point": at} for link, at in route.links],
    }


def _links_taken(journey: "Journey") -> str:
    return f"; links: {', '.join(journey.kinds)}" if journey.kinds else ""


def _as_text(journeys: Sequence["Journey"], is_single: bool) -> str:
    if is_single:
        summary, route = journeys[0].summary, journeys[0].route
        work = f", {len(route.points):,} points, {route.expanded:,} nodes expanded"
        return summary + work + _links_taken(journeys[0]) if len(route.points) else summary
    lines = (f"{printable(one.title)}: {one.summary}{_links_taken(one)}" for one in journeys)
    return "\n".join(lines)
