"""Subcommands of `navcore export`."""

import itertools
import math
from collections.abc import Callable
from pathlib import Path

import click

import navcore
from navcore.progress import progress_bar
from navcore_bake.options import PATH

_ERROR_PER_CELL = 0.02
_CHUNK_SIZES = [str(1 << power) for power in range(4, 13)]


def _exports(*suffixes: str) -> Callable[[Callable[..., None]], click.Command]:
    """Makes a command that takes a map, and an output with one of these suffixes."""
    choices = " or ".join(suffixes)

    def check(context: click.Context, option: click.Parameter, path: Path) -> Path:
        if path.suffix.lower() not in suffixes:
            raise navcore.InputError(f"-o must name a {choices} file, not {path}")
        return path

    source = click.argument("source", metavar="MAP.nav", type=PATH)
    text = f"The {choices} file to write."
    output = click.option(
        "-o", "--output", metavar="FILE", required=True, type=PATH, callback=check, help=text
    )
    return lambda function: click.command()(source(output(function)))


@_exports(".glb", ".gltf", ".obj")
@click.option(
    "--max-error",
    metavar="M",
    type=float,
    help="The most that the mesh may be above or below any cell's centre, in metres.  "
    f"[default: {_ERROR_PER_CELL:.0%} of a cell's width]",
)
@click.option(
    "--chunk",
    metavar="CELLS",
    type=click.Choice(_CHUNK_SIZES),
    help="A chunk's width: a power of two from 16 to 4096.  [default: 256]",
)
@click.option(
    "--floors", is_flag=True, help="Write the floors of a level or of structures, to check a bake."
)
def mesh(
    source: Path, output: Path, max_error: float | None, chunk: str | None, floors: bool
) -> None:
    """A simplified mesh in chunks, or a level's triangles. It has normals and UVs."""
    terrain = navcore.load(source)
    if terrain.is_level or floors:
        if max_error is not None or chunk is not None:
            why = f"{source} is a level" if terrain.is_level else "--floors leaves it out"
            raise navcore.InputError(f"--max-error and --chunk are for terrain; {why}")
        _level_mesh(terrain, output, floors)
    else:
        _terrain_mesh(_load(source), output, max_error, int(chunk or 256))
    click.echo(f"wrote {output}")
    if output.suffix.lower() == ".gltf":
        click.echo(f"wrote {output.with_suffix('.bin')}")


def _level_mesh(level: "navcore.Map", output: Path, floors: bool) -> None:
    from navcore_tools.export.level_mesh import floor_chunks, level_chunks
    from navcore_tools.export.mesh_files import write_mesh
    from navcore_tools.floors import bare_floors

    if floors and not len(bare_floors(level).nodes):
        raise navcore.InputError(
            "--floors is for a level or structures, and this map has no floors"
        )
    _print_counts(write_mesh(output, floor_chunks(level) if floors else level_chunks(level)))


def _print_counts(counts: list[int]) -> None:
    click.echo(f"{sum(counts):,} triangles in {len(counts):,} chunk{'s' * (len(counts) > 1)}")


def _terrain_mesh(
    terrain: "navcore.Map", output: Path, max_error: float | None, chunk: int
) -> None:
    from navcore_tools.export.mesh_files import write_mesh
    from navcore_tools.export.structures import structure_chunks
    from navcore_tools.export.terrain_mesh import error_between_centres, terrain_chunks

    if max_error is not None and not 0 <= max_error < math.inf:
        raise navcore.InputError(f"--max-error must be 0 or more metres, not {max_error:g}")
    heights, cell_size = terrain.heights, terrain.cell_size
    max_error = _ERROR_PER_CELL * cell_size if max_error is None else max_error
    with progress_bar() as report:
        chunks = terrain_chunks(heights, cell_size, max_error, chunk, report)
        counts = write_mesh(output, itertools.chain(chunks, structure_chunks(terrain)))
    between = math.ceil(100 * (max_error + error_between_centres(heights))) / 100
    _print_counts(counts)
    click.echo(f"within {max_error:g} m of every cell's centre, and {between:g} m between them")


@_exports(".raw")
def unity(source: Path, output: Path) -> None:
    """A RAW heightmap for a Unity terrain. Its size and position are printed."""
    from navcore_tools.export.unity import write_unity

    _heightmap(write_unity, source, output)


@_exports(".tscn", ".r32")
def godot(source: Path, output: Path) -> None:
    """A HeightMapShape3D for Godot: a scene, or bare floats."""
    from navcore_tools.export.godot import write_godot

    _heightmap(write_godot, source, output)


@_exports(".exr")
def terrain3d(source: Path, output: Path) -> None:
    """Height and control maps for Terrain3D. Its importer's settings are printed."""
    from navcore_tools.export.terrain3d import write_terrain3d

    _heightmap(write_terrain3d, source, output)


def _heightmap(write: Callable[..., list[str]], source: Path, output: Path) -> None:
    from navcore_tools.export.structures import structure_chunks

    terrain = _load(source)
    lines = write(output, terrain.heights, terrain.cell_size, structure_chunks(terrain))
    click.echo("\n".join(lines))


def _load(path: Path) -> "navcore.Map":
    terrain = navcore.load(path)
    if terrain.is_level:
        raise navcore.InputError(f"{path} is a level, so it has no heightmap; use `export mesh`")
    if min(terrain.shape) < 2:
        raise navcore.InputError(f"{path} is one cell wide, and an engine's terrain needs two")
    return terrain


COMMANDS: list[click.Command] = [mesh, unity, godot, terrain3d]
