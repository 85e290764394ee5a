"""What a run took as given, so that its report stands alone."""

from collections.abc import Iterator

import msgspec

from navcore.internal.maps import manifest_of
from navcore.jacksboro import CREDIT
from navcore_tools.gis.geography import info_of
from navcore_tools.scenario.results.findings import ReportTable
from navcore_tools.scenario.results.study import Study
from navcore_tools.scenario.settings import SAMPLE, Run


def terrain_notes(study: Study) -> list[str]:
    """Lines on the terrain's source and size, and on all that its bake assumed."""
    info, manifest = info_of(study.terrain), manifest_of(study.terrain)
    (rows, columns), size, (low, high) = info.shape, info.cell_size, info.height_range
    is_sample = study.scenario.terrain.source == (SAMPLE,)
    return [
        CREDIT if is_sample else ", ".join(manifest.settings["source"]),
        f"{columns * size / 1000:,.1f} by {rows * size / 1000:,.1f} km in cells of {size:g} m, "
        f"heights {low:,.0f} to {high:,.0f} m",
        *(note.replace("--z-scale", "terrain.z_scale") for note in info.notes),
        *(manifest.cover.notes if manifest.cover else ()),
        *(f"with the structures of {name}" for name in manifest.settings.get("structures", ())),
        *(manifest.floorplan.notes if manifest.floorplan else ()),
    ]


def settings_table(study: Study) -> ReportTable:
    scenario = study.scenario
    top = [key for key in Run.__struct_fields__ if key not in ("title", "description")]
    rows = [["the run", ", ".join(f"{key} = {_shown(getattr(scenario, key))}" for key in top)]]
    for section in "groups", "profiles", "places", "obstacles":
        for name, entry in getattr(scenario, section).items():
            rows.append([f"{section}.{name}", ", ".join(_unusual(entry))])
    remark = "In metres, seconds and kg, with slopes as rise over run. Defaults are left out."
    return ReportTable("Settings", ["Of", "Keys"], rows, remark)


def _unusual(entry: msgspec.Struct) -> Iterator[str]:
    for field in msgspec.structs.fields(entry):
        value = getattr(entry, field.name)
        if value != field.default and field.name not in ("name", "cover"):
            yield f"{field.name} = {_shown(value)}"


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{round(value, 6):.12g}" if isinstance(value, float) else str(value)
