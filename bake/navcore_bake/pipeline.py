"""A whole bake, from a source file to a map file."""

import math
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

import navcore
from navcore import Learning, checks, limits
from navcore.internal.crowds import REWARDS
from navcore.internal.maps import Profile
from navcore.internal.search import (
    Device,
    MapState,
    ProfileGraph,
    Workshop,
    bake_graph,
    baked_graph,
    is_large,
    read_map_state,
)
from navcore.progress import Report
from navcore.storage import manifest
from navcore.storage.archive import replacing
from navcore.storage.manifest import GraphInfo, Manifest, ModelInfo, Neighbours, ProfileInfo
from navcore_bake.attached import dropped, keep_attached
from navcore_bake.avoidance.stage import bake_q_table
from navcore_bake.cover import digest_of
from navcore_bake.extras import FOR_TRAINING, lack_of, require_training
from navcore_bake.ground import bake_ground
from navcore_bake.learning import MIX, MLPS, Training
from navcore_bake.level_graph import bake_level_graph
from navcore_bake.profiles.reading import read_profiles
from navcore_bake.recipe import Recipe
from navcore_bake.stages import Parts, Stages, key_for
from navcore_bake.trials import bake_trials
from navcore_bake.work_folder import WorkFolder
from navcore_tools.workers.pool import Pool

_AS_USUAL = Training()


class Baked(NamedTuple):
    manifest: Manifest
    notes: list[str]


def bake_map(
    source: Path,
    output: Path,
    profiles: Sequence[str] = ("adult",),
    learn: str = "auto",
    **settings: Any,
) -> Baked:
    """Bake one source. `settings` are the other keys of a `Recipe`."""
    recipe = Recipe(source=(str(source),), profiles=tuple(profiles), learn=learn, **settings)
    return bake_recipe(recipe, output)


def check_recipe(
    recipe: Recipe, output: Path, ready_profiles: Sequence[Profile] = ()
) -> tuple[list[Profile], Learning]:
    """Refuse what is quick to find wrong. Returns the recipe's profiles and avoidance rewards."""
    profiles = read_profiles(ready_profiles or recipe.profiles)
    rewards = {checks.choice(key, REWARDS, "reward"): recipe.rewards[key] for key in recipe.rewards}
    learning = Learning(**rewards)
    checks.choice(recipe.learn, ("auto", "none", MIX, *MLPS), "model for --learn")
    _check_output(recipe.inputs, output)
    _check_plot(recipe)
    return profiles, learning


def bake_recipe(
    recipe: Recipe,
    output: Path,
    report: Report = lambda label, share: None,
    ready_profiles: Sequence[Profile] = (),
    previous: Path | None = None,
    pool: Pool | None = None,
) -> Baked:
    """Bake a recipe into the map at `output`.

    `ready_profiles` have been read already, and stand for those that the recipe names. `previous`
    is the map to keep stages from, if not the one that `output` replaces. The `pool` gets the
    chunks of a large map.
    """
    profiles, learning = check_recipe(recipe, output, ready_profiles)
    avoidance, device = (recipe.seed, learning), Device.for_baking(recipe.device)
    with WorkFolder(output, pool or Pool()) as folder, replacing(output) as writer:
        training = Training(recipe.samples, recipe.seed, recipe.device)
        stages = Stages(writer, previous or output)
        ground = bake_ground(stages, recipe, profiles, report)
        terrain, level, cover, floorplan, profiles, hashes = ground
        cells = math.prod(terrain.shape) if terrain else 0
        model, notes = _model_for(recipe.learn, training, cells)  # Only now: torch is slow to load.
        names = tuple(profile.name for profile in profiles)
        shared = read_map_state(stages, terrain, floorplan, cover, profiles, device)
        infos = [
            _bake_profile(
                stages,
                folder,
                shared,
                profile,
                recipe.neighbours,
                model,
                training,
                _part(report, names, n),
            )
            for n, profile in enumerate(profiles)
        ]
        del shared  # It maps files of the work folder.
        report("training avoidance", 0.7)
        stages.run("avoidance", avoidance, int, lambda: bake_q_table(*avoidance))
        result = Manifest(
            manifest.FORMAT,
            manifest.VERSION,
            f"navcore {navcore.__version__}",
            hashes,
            recipe.as_recorded(),
            terrain,
            level,
            cover,
            infos,
            stages.done,
            floorplan,
        )
        writer.add(manifest.FILE, msgspec.json.format(msgspec.json.encode(result)))
        notes += [f"the model {name} from `navcore train` is gone" for name in dropped(stages)]
        stages.close()
    if folder.resumed:
        notes.append(f"resumed after {folder.resumed:,} tasks of an earlier bake")
    if stages.reused:
        notes.append(f"kept from the previous map: {', '.join(stages.reused)}")
    return Baked(result, notes)


def _bake_profile(
    stages: Stages,
    folder: WorkFolder,
    shared: MapState,
    profile: Profile,
    neighbours: Neighbours,
    model: str | None,
    training: Training,
    report: Report,
) -> ProfileInfo:
    report("regions, landmarks and tiles", 0.0)
    steps = [f"graph/{profile.name}"]
    graph_info = _bake_graph(stages, folder, steps[-1], shared, profile, neighbours, report)
    info = ProfileInfo(profile, graph_info, {}, {}, "exact")
    if (
        shared.ground.heights.size > limits.WHOLE_CELLS.value
    ):  # A trial of `exact` would load it all.
        stages.release(steps[-1])
        return msgspec.structs.replace(info, auto="fast")
    if model is not None:
        graph, graph_key = baked_graph(shared, info), stages.key(steps[-1])
        steps.append(f"model/{profile.name}")
        trained = stages.run(
            steps[-1],
            (graph_key, model, training.seed, None if model == MIX else training.samples),
            ModelInfo,
            lambda: _bake_model(graph, graph_key, model, training, report),
        )
        info = msgspec.structs.replace(info, models={model: trained})
    report("trying the planners", 0.85)
    trial_inputs = stages.key(steps[-1])
    steps.append(f"trials/{profile.name}")
    final = baked_graph(shared, info)
    tried = stages.run(steps[-1], trial_inputs, ProfileInfo, lambda: (bake_trials(final), {}))
    for step in steps:
        stages.release(step)
    return msgspec.structs.replace(tried, models=tried.models | keep_attached(stages, final))


def _bake_graph(
    stages: Stages,
    folder: WorkFolder,
    name: str,
    shared: MapState,
    profile: Profile,
    neighbours: Neighbours,
    report: Report,
) -> GraphInfo:
    surface = shared.ground._replace(factors=shared.cover.factors_of(profile))
    inputs = (
        stages.key("terrain" if "terrain" in stages.done else "floors"),
        profile,
        neighbours,
        digest_of(surface.factors),
    )

    def make() -> tuple[GraphInfo, Parts]:
        if shared.is_level:
            return bake_level_graph(shared, profile)
        if not is_large(surface):
            return bake_graph(surface, profile, neighbours, Workshop(shared.device))
        return bake_graph(
            surface, profile, neighbours, folder.workshop(name, key_for(name, inputs), report)
        )

    return stages.run(name, inputs, GraphInfo, make)


def _part(report: Report, names: tuple[str, ...], place: int) -> Report:
    """A progress report for one profile, scaled to its share of the whole bake."""
    name, count = names[place], len(names)
    return lambda label, share: report(f"{name}: {label}", 0.05 + 0.65 * (place + share) / count)


def _bake_model(
    graph: ProfileGraph, graph_key: str, model: str, training: Training, report: Report
) -> tuple[ModelInfo, Parts]:
    # Only these need torch.
    from navcore_bake.heuristic.stage import bake_mix
    from navcore_research.paper.stage import bake_mlp

    if model == MIX:
        return bake_mix(graph, graph_key, training.seed, report)
    return bake_mlp(graph, model, training, report)


def _model_for(learn: str, training: Training, cells: int) -> tuple[str | None, list[str]]:
    """The model to train, and notes for the user."""
    if learn == "none":
        return None, []
    if learn == "auto" and cells > limits.WHOLE_CELLS.value:
        return None, ["no heuristic model was trained: that takes fields of the whole map"]
    limits.WHOLE_CELLS.check(cells)
    if learn == "auto" and training.device != "cuda" and (lack := lack_of(*FOR_TRAINING)):
        return None, [f"no heuristic model was trained: that {lack}"]
    require_training(f"--learn {learn}")
    if training.device == "cuda":
        from navcore_bake.networks import torch_device

        torch_device(training.device)  # Now, and not after the rest of the bake.
    if learn in MLPS:
        return learn, []
    is_ignored = training.device == "cuda" or training.samples != _AS_USUAL.samples
    return MIX, [f"{MIX} is small, so it trained on the CPU with its own budget"] * is_ignored


def draw_q_plot(recipe: Recipe) -> None:
    """Draw the Q-table of a recipe's finished map, if the recipe asks for that."""
    if recipe.q_plot is not None:
        from navcore_bake.avoidance.picture import draw_avoidance

        draw_avoidance(Path(str(recipe.output)), Path(recipe.q_plot))


def _check_plot(recipe: Recipe) -> None:
    if recipe.q_plot is not None and not recipe.q_plot.lower().endswith(".png"):
        raise navcore.InputError(f"--q-plot must name a .png file, not {recipe.q_plot}")
    if recipe.q_plot is not None and (plot := Path(recipe.q_plot)).exists():
        for file in (file for file in recipe.inputs if file.exists() and file.samefile(plot)):
            raise navcore.InputError(f"--q-plot would replace {file}, which the bake reads")


def _check_output(sources: list[Path], output: Path) -> None:
    """Refuse to replace anything but a map, so that a slip in the arguments cannot cost a DEM."""
    try:
        if not output.exists():
            return
        is_source = any(source.exists() and source.samefile(output) for source in sources)
        named_as_map = output.suffix == ".nav" and not is_source
        if output.is_file() and (named_as_map or not output.stat().st_size):
            return
        if output.is_file() and zipfile.is_zipfile(output):
            navcore.load(output).close()
            return
    except OSError as error:
        raise navcore.InputError(f"cannot write {output}: {error.strerror}") from None
    except navcore.MapError:
        pass
    raise navcore.InputError(f"{output} exists and is not a map, so it is not replaced; change -o")
