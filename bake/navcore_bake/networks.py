"""What all networks need of torch: a device, repeatable training, and export to ONNX."""

import contextlib
import logging
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping

import torch
from torch import Tensor, nn

from navcore import InputError, checks
from navcore.internal.search import DEVICES

# One core does about this many of a network's multiplications in the time of an `exact` expansion.
PRODUCTS_PER_WORK = 5_000
_PEAK_RATE = 1e-2  # the highest learning rate in a cycle


def torch_device(choice: str) -> torch.device:
    if checks.choice(choice, DEVICES, "device") == "cpu":
        return torch.device("cpu")
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(2, 2, device="cuda").mm(torch.ones(2, 2, device="cuda")).cpu()
    except (AssertionError, RuntimeError) as error:  # A build without CUDA asserts.
        if choice != "cuda":
            return torch.device("cpu")
        if not torch.backends.cuda.is_built():
            raise InputError(
                f"torch cannot train on cuda: {torch.__version__} is built for the CPU, as pip's "
                "usual one for Windows is; install a CUDA build of it, or use --device auto"
            ) from None
        reason = str(error).partition("\n")[0][:200]
        raise InputError(f"torch cannot train on cuda: {reason}; use --device auto") from None
    return torch.device("cuda")


@contextlib.contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Seed torch and hold it to one thread, so that sums are the same on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # The moments of a dead unit decay into them, and they are slow.
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def minimise(
    network: nn.Module, loss_at: Callable[[int], Tensor], steps: int, most_norm: float | None = None
) -> None:
    """Train by Adam on a one-cycle schedule. Gradients are clipped to `most_norm`, if given."""
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _PEAK_RATE, steps, pct_start=0.1)
    for step in range(steps):
        optimiser.zero_grad()
        loss_at(step).backward()
        if most_norm is not None:
            nn.utils.clip_grad_norm_(network.parameters(), most_norm)
        optimiser.step()
        schedule.step()


def to_onnx(
    network: nn.Module,
    examples: Mapping[str, Tensor],
    identity: Mapping[str, str],
    any_width: Collection[str] = (),
) -> bytes:
    """Export a network, with `identity` as its metadata and inputs named as in `examples`.

    The first axis of each input may have any length, as may the second of those in `any_width`.
    """
    free = [range(1 + (name in any_width)) for name in examples]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            tuple(examples.values()),
            input_names=list(examples),
            output_names=["values"],
            dynamic_shapes=tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free),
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
