"""The signatures with which kernels are called, so that they can be compiled before that.

`python -m navcore.jit.catalogue` adds those in the cache to `catalogue.json`, and drops any that no
longer fit the code. With `--check` it fails instead if that would change the file.
"""

import functools
import json
import pkgutil
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from navcore.jit.signatures import SCALARS, ArrayKind, Kind, Signature, TupleKind, name_of
from navcore.records import RECORD_NAMES

_FILE = Path(__file__).with_name("catalogue.json")
_SCALARS = {scalar.__name__: scalar for scalar in SCALARS}

# A kernel or a tuple's class, and then its parts. A part that is a tuple is given by its name.
Row = list[str]


def all_signatures(package: str = "navcore") -> list[Signature]:
    """Those of the packages whose names start so, in about the order in which they are needed."""
    rows = [row for row in _read()["kernels"] if row[0].startswith(package)]
    return [*_still_fitting({**_read(), "kernels": rows})]


def as_json(signatures: list[Signature]) -> str:
    names: dict[TupleKind, str] = {}
    tuples: dict[str, Row] = {}

    def text_of(kind: Kind) -> str:
        if not isinstance(kind, TupleKind):
            return str(kind) if isinstance(kind, ArrayKind) else kind.__name__
        if kind not in names:
            row, stem = row_of(kind.named_tuple, kind), kind.named_tuple.__name__
            names[kind] = f"{stem} {sum(name.split()[0] == stem for name in tuples) + 1}"
            tuples[names[kind]] = row
        return names[kind]

    def row_of(owner: object, kind: TupleKind) -> Row:
        return [name_of(owner), *map(text_of, kind.parts)]

    kernels = ",\n".join(json.dumps(row_of(*signature)) for signature in signatures)
    lines = ",\n".join(f'"{name}": {json.dumps(tuples[name])}' for name in sorted(tuples))
    return f'{{"kernels": [\n{kernels}\n], "tuples": {{\n{lines}\n}}}}\n'


@functools.cache
def _read() -> Any:
    return json.loads(_FILE.read_bytes())


def _signature_in(row: Row, tuples: dict[str, Row]) -> Signature:
    function = pkgutil.resolve_name(row[0]).function
    if function.__code__.co_argcount != len(row) - 1:
        raise LookupError(f"{row[0]} has other parameters now")
    return Signature(function, TupleKind(tuple, tuple(_kind_in(one, tuples) for one in row[1:])))


def _kind_in(text: str, tuples: dict[str, Row]) -> Kind:
    if array := re.fullmatch(r"(.+)\[(\d)( strided)?\]", text):
        return ArrayKind(_dtype_named(array[1]), int(array[2]), bool(array[3]))
    if text in _SCALARS:
        return _SCALARS[text]
    named_tuple, parts = pkgutil.resolve_name(tuples[text][0]), tuples[text][1:]
    if len(getattr(named_tuple, "_fields", parts)) != len(parts):
        raise LookupError(f"{named_tuple.__name__} has other fields now")
    return TupleKind(named_tuple, tuple(_kind_in(part, tuples) for part in parts))


def _dtype_named(name: str) -> np.dtype[Any]:
    if ":" not in name:
        return np.dtype(name)
    pkgutil.resolve_name(name)  # Its module makes the record type.
    return {text: dtype for dtype, text in RECORD_NAMES.items()}[name]


def _still_fitting(catalogue: Any) -> Iterator[Signature]:
    for row in catalogue["kernels"]:
        try:
            yield _signature_in(row, catalogue["tuples"])
        except (AttributeError, ImportError, LookupError, ValueError):
            continue


def _bring_up_to_date(only_checks: bool) -> None:
    from navcore.jit.caching import recall_all

    notes = [note for note in recall_all("*.json") if b'"tests.' not in note]
    catalogues = _read(), *map(json.loads, notes)
    signatures = list(dict.fromkeys(one for each in catalogues for one in _still_fitting(each)))
    if not only_checks:
        _FILE.write_text(as_json(signatures), newline="\n")
    elif as_json(signatures) != _FILE.read_text():
        new = {name_of(one.function) for one in set(signatures) - set(_still_fitting(_read()))}
        sys.exit(f"the catalogue of kernels is stale, and lacks signatures of {sorted(new)}")


if __name__ == "__main__":
    _bring_up_to_date("--check" in sys.argv)
