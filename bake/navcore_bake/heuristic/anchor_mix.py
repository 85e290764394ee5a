"""The anchor-mix network, in torch.

A smooth guess at a cost field gives poor routes on steep ground, because routes depend on detail
at the scale of a cell. So the network guesses no costs. It blends exact fields to a few dozen
anchors, choosing the blend from the goal's own costs to them, and a batch of maps is one product.
"""

import logging
import warnings
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from navcore.arrays import Floats32
from navcore_bake.heuristic.dataset import Dataset

_WIDTH, _STEPS, _BATCH, _LEARNING_RATE = 128, 1200, 128, 4e-3
HELD_OUT = 0.1  # the share of goals that only measure the error


class AnchorMix(nn.Module):
    def __init__(self, anchors: int, scale: float) -> None:
        super().__init__()
        self.scale = scale  # a typical cost
        self.sharpness = nn.Parameter(torch.tensor(3.0))
        self.layers = nn.Sequential(
            nn.Linear(anchors, _WIDTH),
            nn.SiLU(),
            nn.Linear(_WIDTH, _WIDTH),
            nn.SiLU(),
            nn.Linear(_WIDTH, anchors + 1),
        )

    def forward(self, goals: Tensor, anchors: Tensor) -> Tensor:
        """(goals, nodes) estimates, from goal nodes and the (anchors, nodes) fields."""
        return self.blend(anchors.index_select(1, goals).T, anchors)

    def blend(self, goal_costs: Tensor, node_costs: Tensor) -> Tensor:
        features = (goal_costs / self.scale).clamp(max=20.0)
        output = self.layers(features - 1.0)
        # Training starts from the plain idea that the nearest anchors matter most.
        weights = torch.softmax(output[:, 1:] - self.sharpness.exp() * features, dim=1)
        return torch.addmm(0.1 * self.scale * output[:, :1], weights, node_costs)


def train(anchors: Floats32, data: Dataset, seed: int) -> tuple[AnchorMix, float]:
    """The trained network, and its mean relative error on held-out goals."""
    goal_costs = torch.tensor(anchors[:, data.goals].T)
    start_costs, costs = torch.tensor(anchors[:, data.starts]), torch.tensor(data.costs)
    known = costs.isfinite() & (costs > 0)
    scale = float(costs[known].median()) if known.any() else 1.0
    costs = torch.where(known, costs, scale)

    def errors(goals: Tensor, floor: float) -> Tensor:
        misses = (network.blend(goal_costs[goals], start_costs) - costs[goals]).abs()
        # The cap stops the few cells behind a cliff from swamping the rest.
        shares = (misses / (costs[goals] + floor)).clamp(max=2.0) * known[goals]
        return shares.sum() / known[goals].sum().clamp(min=1)

    held_out, threads = round(HELD_OUT * len(costs)), torch.get_num_threads()
    torch.set_num_threads(1)  # The sums, and so the map, are then the same on any number of cores.
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = AnchorMix(len(anchors), scale)
            optimiser = torch.optim.Adam(network.parameters())
            schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, _STEPS)
            for batch in torch.randint(held_out, len(costs), (_STEPS, _BATCH)):
                optimiser.zero_grad()
                errors(batch, 0.2 * scale).backward()
                optimiser.step()
                schedule.step()
        with torch.no_grad():
            return network.eval(), float(errors(torch.arange(held_out), 0.0))
    finally:
        torch.set_num_threads(threads)


def export(network: AnchorMix, anchors: int, identity: Mapping[str, str]) -> bytes:
    """The network as ONNX, for any number of goals, with `identity` in its metadata."""
    example = torch.zeros(2, dtype=torch.int64), torch.ones(anchors, 3)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            example,
            input_names=["goals", "anchors"],
            output_names=["maps"],
            dynamic_shapes=({0: "goal_count"}, {1: "node_count"}),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter's notes include stack traces, which would put the user's paths in the map.
    for part in model.graph.node:
        del part.metadata_props[:]
    del model.graph.metadata_props[:]
    for key, value in identity.items():
        model.metadata_props.add(key=key, value=value)
    return bytes(model.SerializeToString())
