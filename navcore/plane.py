"""Plane geometry for kernels. A vector is a complex number, so a product with one rotates."""

import math

import numpy as np

from navcore.arrays import Floats, Points
from navcore.jit import inline


def as_points(rows: Floats) -> Points:
    """The x and y columns of an (N, 2) or (N, 3) array."""
    return np.array(rows[:, :2], dtype=np.float64, order="C").view(np.complex128).ravel()


def as_rows(points: Points, z: Floats | float) -> Floats:
    rows = np.empty((len(points), 3))
    rows[:, 0], rows[:, 1], rows[:, 2] = points.real, points.imag, z
    return rows


@inline
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inline
def cross(a: complex, b: complex) -> float:
    """Positive when `b` points to the left of `a`."""
    return a.real * b.imag - a.imag * b.real


@inline
def norm(a: complex) -> float:
    # abs() guards against overflow, which costs several times as much.
    return math.sqrt(dot(a, a))


@inline
def scaled(a: complex, factor: float) -> complex:
    return complex(a.real * factor, a.imag * factor)


@inline
def unit(a: complex) -> complex:
    """The direction of `a`; east for a zero vector."""
    length = norm(a)
    return scaled(a, 1.0 / length) if length > 1e-12 else 1.0 + 0.0j


@inline
def within(a: complex, length: float) -> complex:
    """`a`, shortened to that length if it is longer."""
    squared = dot(a, a)
    return scaled(a, length / math.sqrt(squared)) if squared > length * length else a


@inline
def left_of(a: complex) -> complex:
    return complex(-a.imag, a.real)


@inline
def nearest_on(start: complex, end: complex, point: complex) -> complex:
    """The point of a segment that is closest to `point`."""
    span = end - start
    along = dot(point - start, span) / max(dot(span, span), 1e-24)
    return start + scaled(span, min(max(along, 0.0), 1.0))
