"""Groups a Quake map's door leaves into doors."""

import numpy as np

from navcore.storage.manifest import DoorInfo
from navcore_bake.level.fittings import DoorLeaf


def find_doors(leaves: list[DoorLeaf], scale: float) -> dict[str, DoorInfo]:
    doors: dict[str, DoorInfo] = {}
    for group in _groups(leaves):
        name = min((leaf.name for leaf in group if leaf.name), default=f"door_{group[0].model}")
        while name in doors:
            name += "_"
        boxes = np.array([leaf.box for leaf in group]) * scale
        low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
        doors[name] = DoorInfo(
            tuple(((low + high) / 2).tolist()),
            tuple((high - low).tolist()),
            tuple((tuple(least), tuple(most)) for least, most in boxes.tolist()),
        )
    return doors


def _groups(leaves: list[DoorLeaf]) -> list[list[DoorLeaf]]:
    groups: list[list[DoorLeaf]] = []
    for leaf in leaves:
        joined = [group for group in groups if any(_open_together(leaf, each) for each in group)]
        groups = [group for group in groups if not any(group is other for other in joined)]
        groups.append([each for group in joined for each in group] + [leaf])
    return groups


def _open_together(one: DoorLeaf, other: DoorLeaf) -> bool:
    if one.name and one.name == other.name:
        return True
    # The game measures each model a unit larger all round.
    meet = (one.box[0] <= other.box[1] + 2).all() and (other.box[0] <= one.box[1] + 2).all()
    return one.is_linked and other.is_linked and bool(meet)
