"""The offline half of navcore. Its interface is `bake` and the `navcore bake` command."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from navcore import Map

__all__ = ["bake"]


def bake(
    source: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    **recipe_keys: Any,
) -> Map:
    """Bake a map, as `navcore bake` does, and load it.

    Args:
        source: A DEM, a 3D level or a TOML recipe; or several DEMs, which make one mosaic.
        output: The map to write. An older one is replaced only once the new one is whole.
        **recipe_keys: Any other keys of a recipe, such as `profiles=["adult", "mule"]` or
            `learn="none"`. They override a recipe's own, and None leaves a key unset.

    Returns:
        The new map.
    """
    import navcore
    from navcore_bake.pipeline import bake_recipe, draw_q_plot
    from navcore_bake.recipe import recipe_of

    recipe = recipe_of({**recipe_keys, "source": source, "output": output})
    bake_recipe(recipe, Path(output))
    draw_q_plot(recipe)
    return navcore.load(output)
