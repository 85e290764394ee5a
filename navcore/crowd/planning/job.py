"""A share of a world's planning, which may last for several steps."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.crowd.planning.goal_batches import GoalBatch
from navcore.pathfinding.batch import Batch, Finished
from navcore.pathfinding.graphs.changes import Change
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.inference.batches import Inference
from navcore.pathfinding.search.protocols import UNLIMITED


class Job(NamedTuple):
    """A batch of path queries, with the id and the urgency of the agent that each is for."""

    batch: Batch[Finished]
    graph: ProfileGraph
    planner: str | None  # None if the routes come from fields
    inference: Inference | None
    turns: Ints  # ascending: how far the inference must have got for each query
    ids: Ints
    urgencies: Floats
    missed: list[Change]  # edits since it began, which its routes have yet to be checked against
    revision: int  # of the obstacles that its graph was made with
    are_covered: Bools  # this and the next are as in `Wave`
    is_cut_off: bool
    fields: GoalBatch | None = None

    @property
    def lowest(self) -> float:
        """The lowest urgency among the agents that still wait for this job."""
        return float(self.urgencies[self.batch.queries.wanted].min(initial=np.inf))

    @property
    def is_inferring(self) -> bool:
        return self.inference is not None and not self.inference.done

    @property
    def ready(self) -> int:
        """How many queries, from the front, wait for no inference."""
        if self.inference is None or self.inference.done:
            return UNLIMITED
        return int(np.searchsorted(self.turns, self.inference.progress, "right"))
