"""A dataset as text, in the paper's columns."""

from pathlib import Path

from navcore.progress import Report
from navcore.storage.drafts import drafting
from navcore_research.paper.dataset import SPLITS, Dataset, Pairs
from navcore_research.paper.sampling import check_room, pair_count

_BYTES_PER_LINE = 65
_HEADER = "map_id,start_x,start_y,start_z,goal_x,goal_y,goal_z,cost,factor\n"


def export_csv(data: Dataset, report: Report) -> list[Path]:
    """One file for each split, in the dataset's folder. Pairs that no path joins are left out."""
    check_room(data.folder, _BYTES_PER_LINE * pair_count(data.index), "the CSV")
    paths = [data.folder / f"{split}.csv" for split in SPLITS]
    for split, path in zip(SPLITS, paths, strict=True):
        with drafting(path) as file:
            file.write(_HEADER.encode())
            for map_id, (table, samples) in enumerate(zip(data.tables, data.samples, strict=True)):
                report(f"writing {path.name}", map_id / len(data.tables))
                features = samples["features"]
                points = [",".join(map(str, point)) for point in features[:, 1:]]
                for starts, goals, costs in table.read(table.rows_of(split)):
                    factors = Pairs(features[starts], features[goals], costs).factors
                    columns = (part.tolist() for part in (starts, goals, costs, factors))
                    lines = [
                        f"{map_id},{points[start]},{points[goal]},{cost:.8g},{factor:.7g}\n"
                        for start, goal, cost, factor in zip(*columns, strict=True)
                    ]
                    file.write("".join(lines).encode())
    return paths
