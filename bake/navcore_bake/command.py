"""`navcore bake`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import navcore
from navcore.cli.quantities import parse_number
from navcore.progress import progress_bar
from navcore_bake.options import training_options
from navcore_bake.source_options import LAYER_FLAGS, source_options
from navcore_bake.summary import describe
from navcore_tools.workers.options import worker_options, workers_of

if TYPE_CHECKING:
    from navcore_bake.layers.settings import LayerSource
    from navcore_bake.recipe import Recipe
    from navcore_tools.workers.pool import Workers


@click.command()
@click.argument("source", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="MAP.nav",
    help="The map to write. An older one is replaced only once the new one is whole.",
)
@click.option(
    "--profile",
    "profiles",
    metavar="NAME_OR_TOML",
    multiple=True,
    help="An agent (adult, elder, family, pursuer, mule, ox_cart), a cost function (such as "
    "length, tobler or langmuir) or a file. Repeat it for several.  [default: adult]",
)
@click.option(
    "--neighbours", type=click.Choice([8, 16]), help="The arcs from each cell.  [default: 8]"
)
@source_options
@click.option(
    "--learn",
    metavar="MODEL",
    help="auto (the default: train a heuristic if torch is installed), none, landmark-mix, "
    "mlp-cost or mlp-factor.",
)
@training_options
@click.option(
    "--reward",
    "rewards",
    metavar="NAME=WEIGHT",
    multiple=True,
    help="For the Q-table: collision, delay, deviation, rejoin or clear. Repeat it for several.",
)
@click.option("--q-plot", metavar="FILE.png", help="Draw the Q-table's learning curve and policy.")
@worker_options
@click.pass_context
def bake(context: click.Context, /, **flags: Any) -> None:
    """Turn a DEM, a 3D level or a Moving AI .map file into a map.

    Several DEMs make one mosaic. SOURCE may also be a TOML recipe, whose settings any flags
    override, or several recipes, which are baked side by side.
    """
    workers = flags.pop("workers"), flags.pop("scheduler")
    unset = click.core.ParameterSource.DEFAULT
    given = {key: flags[key] for key in flags if context.get_parameter_source(key) != unset}
    recipes = _recipes_of(given)
    for name, recipe in recipes.items():
        if not recipe.output and len(recipes) > 1:
            raise navcore.InputError(f"{name} has no output, which each of several recipes needs")
        if not recipe.output:
            raise click.UsageError("Missing option '-o' / '--output'.")
    from navcore_bake.ground import is_large_terrain

    first, *others = recipes.values()
    if not others and (workers == (None, None) or is_large_terrain(first)):
        _bake_here(first, workers_of(*workers))
    else:
        _bake_on(workers_of(*workers), recipes)


def _bake_here(recipe: "Recipe", workers: "Workers") -> None:
    """Bake in this process, straight to the disk. Any workers get the chunks of a large map."""
    from navcore_bake.pipeline import bake_recipe

    with progress_bar() as report, workers.started(1) as pool:
        baked = bake_recipe(recipe, Path(str(recipe.output)), report, pool=pool)
    _conclude(recipe, "\n".join([describe(baked.manifest), *baked.notes]))


def _bake_on(workers: "Workers", recipes: dict[str, "Recipe"]) -> None:
    from navcore_bake.many_maps import bake_many, check_recipes

    check_recipes(recipes)
    summaries: dict[str, str] = {}
    try:
        with progress_bar() as report, workers.started(len(recipes)) as pool:
            report("baking", 0)
            for name, summary in bake_many(recipes, pool):
                summaries[name] = summary
                report(f"baked {len(summaries)} of {len(recipes)}", len(summaries) / len(recipes))
    finally:  # Those that are written stay, whatever becomes of the rest.
        for name in (name for name in recipes if name in summaries):
            _conclude(recipes[name], summaries[name])


def _conclude(recipe: "Recipe", summary: str) -> None:
    output = Path(str(recipe.output))
    click.echo(summary)
    click.echo(f"wrote {output} ({output.stat().st_size / 1e6:,.1f} MB)")
    if recipe.q_plot is not None:
        from navcore_bake.pipeline import draw_q_plot

        draw_q_plot(recipe)
        click.echo(f"wrote {recipe.q_plot}")


def _recipes_of(flags: dict[str, Any]) -> dict[str, "Recipe"]:
    """The recipes that the command line describes, by the names of their files."""
    from navcore_bake.recipe import Recipe, read_recipe

    source = flags.pop("source")
    names = [name for name in source if name.lower().endswith(".toml")]
    if not names:
        return {source[0]: _overridden(Recipe(source=source), flags)}
    if len(names) < len(source):
        raise navcore.InputError(
            "a recipe names its own sources, so give it alone, or with other recipes"
        )
    if len(set(names)) > 1 and "output" in flags:
        raise navcore.InputError("-o names one map, so give each recipe its own output instead")
    return {name: _overridden(read_recipe(Path(name)), dict(flags)) for name in names}


def _overridden(recipe: "Recipe", flags: dict[str, Any]) -> "Recipe":
    from msgspec.structs import replace

    layers, rewards = _layers_of(flags), _rewards_of(flags.pop("rewards", ()))
    kept = (layer for layer in recipe.layers if layer.kind not in [new.kind for new in layers])
    layers = [*kept, *layers]
    if (zero := flags.pop("zero_cost", None)) is not None:
        if all(layer.kind != "cost" for layer in layers):
            raise navcore.InputError("--zero-cost explains a --cost-raster, so give that too")
        layers = [replace(one, zero_cost=zero) if one.kind == "cost" else one for one in layers]
    return replace(recipe, **flags, layers=tuple(layers), rewards=recipe.rewards | rewards)


def _layers_of(flags: dict[str, Any]) -> list["LayerSource"]:
    from navcore_bake.layers.settings import LayerSource, split_layer

    classes = flags.pop("classes", None)
    if classes is not None and "land_cover" not in flags:
        raise navcore.InputError("--classes explains a --land-cover, so give that too")
    return [
        LayerSource(kind, file, classes if kind == "land_cover" else None, layer=layer)  # type: ignore[arg-type]
        for name, (kind, _) in LAYER_FLAGS.items()
        for file, layer in map(split_layer, flags.pop(name, ()))
    ]


def _rewards_of(flags: tuple[str, ...]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for name, _, text in (flag.partition("=") for flag in flags):
        try:
            weight = parse_number(text)
        except ValueError:
            raise navcore.InputError(
                f"--reward {name[:40]} needs a number, as in {name[:40]}=2.5"
            ) from None
        earlier = weights.setdefault(name.strip().lower(), weight)
        if earlier is not weight and earlier != weight:
            raise navcore.InputError(
                f"--reward gives {name[:40]} twice; keep {earlier:g} or {weight:g}"
            )
    return weights
