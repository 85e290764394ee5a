"""The panel's HTML. All text passes through here, and none through markdown, which runs scripts."""

from collections.abc import Iterable
from html import escape

from navcore_bridge.viewer.overlays import Colour

_STYLE = "font-size:12.5px;line-height:1.5;padding:0 10px 6px;overflow-wrap:anywhere"
_SWATCH = "display:inline-block;width:10px;height:10px;border-radius:2px;margin-right:5px"
_LONGEST = 300  # letters


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def paragraph(*lines: str, style: str = "") -> str:
    text = "<br>".join(escape(line[:_LONGEST]) for line in lines if line)
    return f'<div style="{_STYLE};{style}">{text}</div>' if text else ""


def legend(entries: Iterable[tuple[str, Colour]]) -> str:
    items = "".join(
        f'<span><span style="{_SWATCH};background:rgb{colour}"></span>'
        f"{escape(name[:_LONGEST])}</span>"
        for name, colour in entries
    )
    return f'<div style="{_STYLE};display:grid;grid-template-columns:1fr 1fr">{items}</div>'
