"""The names that `--profile` knows."""

from navcore.profiles import BUILT_IN
from navcore_bake.texts.plain import folded

SHIPPED = {folded(name): name for name in BUILT_IN}


def is_profile_file(given: str) -> bool:
    return any(mark in given for mark in "./\\")
