"""What the report's pictures have in common."""

import base64
import io
import warnings
from typing import NamedTuple

from matplotlib.figure import Figure

from navcore_bake.scenario.results.study import Study

WIDTH = 10  # inches
_INKS = "#1446a0", "#8e2bb0", "#00796b", "#d1202f", "#e06c00", "#e0479e", "#6b3e12", "#111111"


class Picture(NamedTuple):
    caption: str
    png: str  # in base64


def ink_of(study: Study, group: str) -> str:
    return _INKS[list(study.scenario.groups).index(group) % len(_INKS)]


def label_of(name: str) -> str:
    """Matplotlib hides a label that begins with an underscore."""
    return f" {name}"


def picture_of(figure: Figure, caption: str) -> Picture:
    with io.BytesIO() as file, warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes, which is warning enough.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(file, format="png", dpi=120, bbox_inches="tight")
        return Picture(caption, base64.b64encode(file.getvalue()).decode())
