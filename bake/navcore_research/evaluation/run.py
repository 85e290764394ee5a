"""A whole evaluation, from maps to a folder of tables and plots."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

from navcore import InputError
from navcore.internal.search import CPU, LEARNED, ProfileGraph
from navcore.progress import Report
from navcore.threads import available
from navcore_bake.extras import lack_of
from navcore_bake.files import write_file
from navcore_research.evaluation import tables
from navcore_research.evaluation.contenders import chosen_contenders
from navcore_research.evaluation.measuring import Result, measure_map
from navcore_research.evaluation.plots import draw_all
from navcore_research.evaluation.queries import Sampling, held_out_queries

_RESPONSES = {
    "total_ms": "Time with inference",
    "search_ms": "Time of the search alone",
    "expanded": "Nodes expanded",
}
_MEASURES = "expanded", "search ms", "total ms", "mean excess", "worst", "bytes", "weight"
_FORMATS = "", ",.0f", ",.2f", ",.2f", ".2%", ".2%", ",.0f", ".3f"


def run_evaluation(
    graphs: Mapping[str, ProfileGraph],
    planners: Sequence[str],
    models: Sequence[str],
    sampling: Sampling,
    folder: Path,
    report: Report,
) -> str:
    """Write the tables and plots to a folder. Returns the text of its summary.md."""
    sampling.check()
    first = next(iter(graphs.values()))
    if planners and set(planners).isdisjoint(LEARNED):
        planners = [*planners, "learned"] if models else planners
    elif not models:
        shared = set.intersection(*(set(graph.info.models) for graph in graphs.values()))
        models = [model for model in first.info.models if model in shared]
    plans = []
    for number, (name, graph) in enumerate(graphs.items()):
        contenders = chosen_contenders(graph, planners, models)
        used = [one.method.model for one in contenders]
        names = [model for model in graph.info.models if graph.model(model) in used]
        queries = held_out_queries(name, graph, names, sampling, number)
        plans.append((name, graph, contenders, queries))
    if len({tuple(one.name for one in plan[2]) for plan in plans}) > 1:
        raise InputError("the maps' models of one name differ in kind; choose with --planner")
    folder.mkdir(parents=True, exist_ok=True)

    def progress(number: int, share: float) -> None:
        report(f"routes on {plans[number][0]}", (number + share) / len(plans))

    results = [
        result
        for number, plan in enumerate(plans)
        for result in measure_map(*plan, functools.partial(progress, number))
    ]
    report("tables and plots", 1.0)
    providers = sorted({first.model(model).provider for model in models})
    threads = f" ({available()} threads, where a search has one)" if CPU in providers else ""
    provider = f", with inference on the {' and '.join(providers)}{threads}" if models else ""
    title = f"{len(graphs) * sampling.paths:,} paths for {first.profile.name}{provider}"
    text = _write_tables(results, title, folder)
    for name, content in draw_all(graphs, results):
        write_file(folder / name, content)
    return text


def _write_tables(results: Sequence[Result], title: str, folder: Path) -> str:
    summary = tables.summary_table(results)
    tables.routes_table(results).write_csv(folder / "routes.csv")
    summary.write_csv(folder / "summary.csv")
    overall = [row[1:] for row in summary.rows][: len(tables.by_contender(results))]
    parts = [title, tables.ResultTable(("contender", *_MEASURES), overall).as_text(_FORMATS)]
    if lack := lack_of("statsmodels"):
        parts.append(f"There is no regression: that {lack}")
        (folder / "regression.csv").unlink(missing_ok=True)  # It would be another run's.
    else:
        fits = {response: tables.regression_table(results, response) for response in _RESPONSES}
        for response, fit in fits.items():
            parts += [_RESPONSES[response], fit.as_text(["", ".4g", ".2g", ",.1f", ".2g"])]
        rows = [(response, *row) for response, fit in fits.items() for row in fit.rows]
        tables.ResultTable(("response", *fit.header), rows).write_csv(folder / "regression.csv")
    text = "\n\n".join(parts)
    write_file(folder / "summary.md", f"{text}\n".encode())
    return text
