"""The results as tables: by route, by contender, and as a regression."""

import csv
import io
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats
from navcore_bake.evaluation.measuring import Result

ALL_MAPS = "(all)"
Row = Sequence[str | float]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Row]

    def as_csv(self) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(self.header)
        writer.writerows([_cell(value) for value in row] for row in self.rows)
        return text.getvalue().encode()

    def as_text(self, formats: Sequence[str]) -> str:
        """In Markdown, which reads well on a terminal too. The first column is text."""
        lines = [list(self.header), *(list(map(format, row, formats)) for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
        cells = (
            [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in lines
        )
        return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return f"{value:.10g}"
    # A spreadsheet would take these for formulas.
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def by_contender(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.contender.name, []).append(result)
    return groups


def column(results: Iterable[Result], name: str) -> Floats:
    return np.concatenate([getattr(result, name) for result in results])


def are_usual(costs: Floats) -> Bools:
    """Routes over cliffs can cost 1e40, and would decide a fit or an axis alone."""
    return np.asarray(costs <= 10 * np.median(costs))


def routes_table(results: Sequence[Result]) -> Table:
    def rows() -> Iterator[Row]:
        for one in results:
            parts = (
                one.optimal,
                one.costs,
                one.excess,
                one.expanded,
                one.search_ms,
                one.inference_ms,
            )
            for numbers in np.column_stack([one.queries, *parts]).tolist():
                yield one.map, one.contender.name, *numbers

    names = "map contender start_cell goal_cell optimal_cost cost excess expanded"
    return Table([*names.split(), "search_ms", "inference_ms"], rows())


def summary_table(results: Sequence[Result]) -> Table:
    """Means over all the maps, and then for each."""
    groups = [(ALL_MAPS, group) for group in by_contender(results).values()]
    groups += [(result.map, [result]) for result in results]
    names = "map contender expanded search_ms total_ms mean_excess worst_excess bytes weight"
    return Table(names.split(), [(name, *_summed_up(group)) for name, group in groups])


def _summed_up(group: list[Result]) -> Row:
    means = (column(group, name).mean() for name in ("expanded", "search_ms", "total_ms", "excess"))
    methods = [result.contender.method for result in group]
    weights = [one.weight if one.model is None else one.model.info.weight for one in methods]
    return (
        group[0].contender.name,
        *map(float, means),
        float(column(group, "excess").max()),
        float(np.mean([result.size for result in group])),
        float(np.mean(weights)),
    )


def regression_table(results: Sequence[Result], response: str) -> Table:
    """A Gamma model with a log link, on the path's cost and the contender.

    It covers the models, or everyone if there are not two. The first of them is the base.
    """
    from statsmodels.api import GLM, families

    learned = by_contender(one for one in results if one.contender.is_learned)
    groups = learned if len(learned) > 1 else by_contender(results)
    ordered, (base, *others) = [one for group in groups.values() for one in group], groups
    costs, which = (
        column(ordered, "costs"),
        np.repeat(list(groups), len(column(groups[base], "costs"))),
    )
    usual = are_usual(costs)
    unit = float(costs[usual].mean())
    terms = np.column_stack(
        [np.ones(len(costs)), costs / unit, *(which == name for name in others)]
    )
    values = np.maximum(column(ordered, response), 1e-6)
    with warnings.catch_warnings(action="ignore"):  # Too few paths show as NaN in the table.
        try:
            model = GLM(values[usual], terms[usual], families.Gamma(families.links.Log()))
            fit = model.fit(use_t=True)
            figures = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues])
        except (ValueError, ZeroDivisionError):
            figures = np.full((terms.shape[1], 4), math.nan)
    figures[1, :2] /= unit
    names = f"intercept, for {base}", "path cost", *others
    rows = [(name, *row) for name, row in zip(names, figures.tolist(), strict=True)]
    return Table(("term", "estimate", "std_error", "t", "p"), rows)
