"""Trains one of the paper's networks: Adam on the mean absolute error, with early stopping."""

import copy
import math
import zipfile
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from navcore import InputError
from navcore.progress import Report
from navcore.storage.drafts import drafting
from navcore_bake.learning import Training
from navcore_bake.networks import repeatable, torch_device
from navcore_research.paper.dataset import Dataset, Pairs, Split
from navcore_research.paper.network import Mlp

_CHECKPOINT_VERSION = 1
_EPOCHS, _PATIENCE = 100, 30
_LEAST_EPOCH, _MOST_EPOCH = 4_096, 1_000_000  # samples
_BATCH, _LEARNING_RATE, _WARM_UP = 256, 2e-3, 0.03
_FIRST_LAYER_BOOST = 10  # It has few inputs, so its weights are large and have far to go.
_VALIDATION_PAIRS, _TEST_PAIRS = 8_192, 200_000
_SCALING, _VALIDATION, _TEST, _TRAINING = range(4)  # streams of random numbers


class Progress(msgspec.Struct):
    version: int
    checksums: list[int]  # of the dataset
    epoch: int = 0
    best_epoch: int = 0
    best_loss: float = 1e30


class TrainedNetwork(NamedTuple):
    network: Mlp
    samples: int  # fewer than the budget, if it stopped early
    errors: list[float]  # by map: the mean relative error on the test split
    constant_errors: list[float]  # by map: that error for the best constant factor


def train(data: Dataset, model: str, settings: Training, report: Report) -> TrainedNetwork:
    """Train a model. Each epoch is saved in the dataset's folder, and a second run resumes."""
    device = torch_device(settings.device)
    with repeatable(settings.seed):
        trainer = _Trainer(data, model, settings, device)
        while not trainer.is_done:
            report(f"training {model}", trainer.progress.epoch / trainer.epochs)
            trainer.run_epoch()
        report(f"testing {model}", 1.0)
        return trainer.result()


class _Trainer:
    def __init__(self, data: Dataset, model: str, settings: Training, device: torch.device) -> None:
        self._data, self._settings, self._device = data, settings, device
        self._path = data.folder / f"{model}-{settings.samples}-{settings.seed}.npz"
        usual = min(_EPOCHS, -(-settings.samples // _LEAST_EPOCH))
        self.epochs = max(usual, -(-settings.samples // _MOST_EPOCH))
        self._network = Mlp(model == "mlp-factor", self._draw("train", 50_000, _SCALING)).to(device)
        self._best = copy.deepcopy(self._network)
        first, *rest = self._network.first, self._network.hidden, self._network.last
        self._optimiser = torch.optim.Adam(
            [
                {"params": first.parameters(), "boost": _FIRST_LAYER_BOOST},
                *({"params": part.parameters(), "boost": 1} for part in rest),
            ],
            betas=(0.9, 0.99),
            fused=True,
        )
        self._validation = self._draw("validation", _VALIDATION_PAIRS, _VALIDATION)
        self.progress = Progress(_CHECKPOINT_VERSION, [one.checksum for one in data.index.maps])
        if self._path.exists():
            self._load()

    @property
    def is_done(self) -> bool:
        epoch = self.progress.epoch
        return epoch >= self.epochs or epoch - self.progress.best_epoch >= _PATIENCE

    def run_epoch(self) -> None:
        progress, network = self.progress, self._network
        first, stop = (self._samples_by(progress.epoch + done) for done in (0, 1))
        pairs = self._draw("train", stop - first, _TRAINING, progress.epoch)
        starts, goals, values = self._tensors(
            pairs.take(np.arange(stop - first) % len(pairs.costs))
        )
        if self._data.index.symmetric:  # The table holds each pair one way round.
            starts[::2], goals[::2] = goals[::2].clone(), starts[::2].clone()
        for begun in range(0, stop - first, _BATCH):
            spent = (first + begun + 1) / self._settings.samples
            batch = slice(begun, begun + _BATCH)
            for group in self._optimiser.param_groups:
                rate = min(spent / _WARM_UP, (1 - spent) / (1 - _WARM_UP))
                group["lr"] = _LEARNING_RATE * group["boost"] * rate
            self._optimiser.zero_grad()
            misses = network(starts[batch], goals[batch]) - values[batch]
            (misses.abs().mean() / network.scale).backward()
            self._optimiser.step()
        progress.epoch += 1
        truths = np.minimum(network.values_of(self._validation), float(network.scale))
        loss = float(np.abs(self._predict(network, self._validation) - truths).mean())
        if loss < progress.best_loss:
            progress.best_loss, progress.best_epoch = loss, progress.epoch
            self._best.load_state_dict(network.state_dict())
        self._save()

    def result(self) -> TrainedNetwork:
        pairs = self._draw("test", min(_TEST_PAIRS, max(self._settings.samples // 4, 4096)), _TEST)
        errors = np.abs(self._predict(self._best, pairs) / self._best.values_of(pairs) - 1)
        by_map = [pairs.starts[:, 0] == map_id for map_id in range(len(self._data.tables))]
        return TrainedNetwork(
            self._best.cpu(),
            self._samples_by(self.progress.epoch),
            [float(errors[rows].mean()) if rows.any() else 0.0 for rows in by_map],
            [constant_error(pairs.factors[rows]) if rows.any() else 0.0 for rows in by_map],
        )

    def _samples_by(self, epoch: int) -> int:
        return self._settings.samples * epoch // self.epochs

    def _draw(self, split: Split, count: int, *stream: int) -> Pairs:
        return self._data.draw(split, count, np.random.default_rng([self._settings.seed, *stream]))

    def _tensors(self, pairs: Pairs) -> list[Tensor]:
        parts = pairs.starts, pairs.goals, self._network.values_of(pairs)
        return [torch.tensor(part, device=self._device) for part in parts]

    @torch.no_grad()
    def _predict(self, network: Mlp, pairs: Pairs) -> np.ndarray:
        starts, goals, _ = (part.split(2048) for part in self._tensors(pairs))
        return torch.cat(list(map(network, starts, goals))).cpu().numpy()

    def _save(self) -> None:
        states = {"now": self._network.state_dict(), "best": self._best.state_dict()}
        states |= {str(n): state for n, state in self._optimiser.state_dict()["state"].items()}
        arrays = {
            f"{owner}/{name}": tensor.cpu().numpy()
            for owner, state in states.items()
            for name, tensor in state.items()
        }
        with drafting(self._path) as file:
            np.savez(file, progress=np.bytes_(msgspec.json.encode(self.progress)), **arrays)

    def _load(self) -> None:
        states: dict[str, dict[str, Tensor]] = {}
        try:
            with self._path.open("rb") as file, np.load(file) as saved:
                progress = msgspec.json.decode(saved["progress"].item(), type=Progress)
                for key in set(saved.files) - {"progress"}:
                    owner, _, name = key.partition("/")
                    states.setdefault(owner, {})[name] = torch.tensor(saved[key])
            ours = self.progress.version, self.progress.checksums
            if (progress.version, progress.checksums) != ours:
                raise ValueError("it is for another dataset, or from a later navcore")
            self._network.load_state_dict(states.pop("now"))
            self._best.load_state_dict(states.pop("best"))
            moments = {int(number): state for number, state in states.items()}
            self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
        except (ValueError, KeyError, TypeError, RuntimeError, EOFError, zipfile.BadZipFile) as e:
            reason = str(e).partition("\n")[0][:100]
            raise InputError(
                f"cannot go on from {self._path} ({reason}); delete it to train afresh"
            ) from None
        self.progress = progress


def constant_error(factors: np.ndarray) -> float:
    """The least mean relative error of any one factor, which is that of a weighted median."""
    ordered = np.sort(factors).astype(float)
    weights = np.cumsum(1 / ordered)
    best = ordered[np.searchsorted(weights, weights[-1] / 2)]
    return math.fsum(np.abs(best / ordered - 1)) / len(ordered)
