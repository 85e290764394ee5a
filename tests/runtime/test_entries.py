"""Calls from Python into kernels: their arguments, their results, and the catalogue of both."""

import json
import threading
from typing import NamedTuple

import numpy as np
import pytest

from navcore.crowd.agents import AgentState, new_agents
from navcore.jit import catalogue, in_place, kernel, prebuilt


class Span(NamedTuple):
    values: np.ndarray
    scale: float


class Other(NamedTuple):
    scale: float
    values: np.ndarray


@kernel
def scaled_sum(span):
    total = 0.0
    for value in span.values.flat:
        total += span.scale * value
    return total


@kernel
def echo(flag, whole, number, point, pair):
    return not flag, whole + 1, (2 * number, point * 1j), pair[-1]


@kernel
def fastest(agents):
    most = 0.0
    for agent in agents:
        most = max(most, agent.speed)
    return most


@kernel
def positive(number):
    if number <= 0:
        raise ValueError


@pytest.fixture(autouse=True)
def _no_assistants(monkeypatch):
    monkeypatch.setattr(in_place, "_hire_assistants", lambda *_: None)


def spans():
    grid = np.random.default_rng(0).integers(-99, 99, (6, 8))
    views = grid, grid.T, grid[::2], grid[:, 3], grid[0], grid[0, ::-1], grid[:0], grid[2:3, 1]
    arrays = [*views, grid.astype(np.float32), grid.astype(np.int32), grid > 0]
    return [
        kind(values=one, scale=scale) for one in arrays for kind, scale in ((Span, 2), (Other, 0.5))
    ]


def test_no_entry_takes_arguments_that_are_another_ones():
    for span in spans() * 2:
        assert scaled_sum(span) == span.scale * span.values.sum()


def test_threads_may_call_with_different_types_at_once():
    def check(some):
        results.extend(scaled_sum(one) == one.scale * one.values.sum() for one in some * 200)

    results, threads = [], [threading.Thread(target=check, args=(spans()[k::3],)) for k in range(3)]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert results == [True] * 200 * len(spans())


def test_scalars_of_any_width_share_their_code():
    wanted = False, 4, (1.0, -2 + 1j), 7
    assert echo(True, 3, 0.5, 1 + 2j, (6, 7)) == wanted
    assert echo(np.True_, np.uint8(3), np.float32(0.5), np.complex128(1 + 2j), (6, 7)) == wanted
    assert echo(True, AgentState(3), np.float64(0.5), 1 + 2j, (np.int32(6), 7)) == wanted
    assert len(echo.loaded) == 1
    assert echo(True, -(2**63), 0.5, 0j, (1, 2, 3))[1::2] == (1 - 2**63, 3)


def test_records_are_known_by_their_fields():
    agents = new_agents(3)
    agents["speed"] = 1, 5, 2
    assert fastest(agents) == fastest(agents.copy().view(np.recarray)) == 5


def test_bad_arguments_and_failures_are_errors():
    assert positive(1) is None
    for given, error in (0, RuntimeError), (2**70, OverflowError), ("1", TypeError):
        with pytest.raises(error):
            positive(given)
    with pytest.raises(TypeError, match="takes 1"):
        positive(1, 2)


def test_a_server_with_no_compiler_runs_an_unforeseen_signature_as_python(monkeypatch, caplog):
    monkeypatch.setattr(prebuilt, "IS_ALL_THERE_IS", True)
    monkeypatch.setattr(prebuilt, "address_of", lambda _: None)
    unforeseen, span = kernel(scaled_sum.function), Span(np.arange(4, dtype=np.int16), 2.0)
    assert (unforeseen(span), unforeseen(span)) == (12, 12)
    assert ["runs slowly" in message for message in caplog.messages] == [True]


def test_the_catalogue_reads_back_as_it_was_written():
    signatures = catalogue.all_signatures()
    assert len({one.symbol for one in signatures}) == len(signatures) > 150
    assert json.loads(catalogue.as_json(signatures)) == json.loads(catalogue._FILE.read_bytes())
