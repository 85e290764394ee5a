"""Writes docs/api.md from the public docstrings: python docs/make_api.py

It inspects the live objects, since some get their signatures and docstrings at run time.
"""

import enum
import functools
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from docstring_parser import Docstring, DocstringRaises, DocstringReturns
from docstring_parser.google import GoogleParser, Section, SectionType

import navcore
import navcore_bridge

PAGE = Path(__file__).with_name("api.md")
_INTRODUCTION = """\
# Python API reference

<!-- Generated from the docstrings by `python docs/make_api.py`. Do not edit. -->

This page lists every public name of `navcore` and `navcore_bridge`, with each parameter's unit and
range. Their modules are private. Both packages are typed, and `help()` shows the types. To bake a
map, use the [command](baking.md)."""

# These come first, and the other names follow in alphabetical order.
_LEADING = (
    "load",
    "Map",
    "Route",
    "RouteStatus",
    "World",
    "Frame",
    "AgentState",
    "Reason",
    "Cause",
    "Client",
)
# Callers get these from other calls, so their constructors are private.
_NEVER_CONSTRUCTED = ("Map", "Route", "Frame", "Reason", "RemoteWorld", "Watcher")
# A remote class lists only what it adds to the class that it mirrors, and its own `close`.
_MIRRORS = {"Client": navcore.Map, "RemoteWorld": navcore.World}

_PARSER = GoogleParser()
for _title in ("Returns", "Yields"):  # By default, text before a colon would be taken for a type.
    _PARSER.add_section(Section(_title, _title.lower(), SectionType.SINGULAR))


class Entry(NamedTuple):
    """A public function, class, method or property."""

    name: str  # such as "Map.route"
    docstring: Docstring
    signature: inspect.Signature | None = None  # None for what is not called
    attributes: tuple[str, ...] = ()  # a class's members that cannot have docstrings of their own
    values: dict[str, Any] | None = None  # an enumeration's

    @property
    def needed(self) -> set[str]:
        """The names that the docstring must describe under `Args:` or `Attributes:`."""
        return {*(self.signature.parameters if self.signature else ()), *self.attributes}


def entries(package: Any) -> Iterator[Entry]:
    """Everything public in a package, in the order of the page."""
    leading = [name for name in _LEADING if name in package.__all__]
    for name in dict.fromkeys([*leading, *sorted(package.__all__)]):
        thing = getattr(package, name)
        if inspect.isclass(thing):
            yield from _class_entries(name, thing)
        else:
            yield Entry(name, _docstring(thing), _signature(thing))


def _class_entries(name: str, kind: type) -> Iterator[Entry]:
    mirrored = set(_members(_MIRRORS[name])) - {"close"} if name in _MIRRORS else set()
    members = [member for member in _members(kind) if member not in mirrored]
    found = {member: getattr(kind, member, None) for member in members}
    attributes = tuple(member for member in members if not _has_docstring(found[member]))
    docstring, signature, values = _docstring(kind), None, None
    if issubclass(kind, enum.Enum):
        values = {member.name: member.value for member in kind}
        attributes = tuple(values)
    elif inspect.isfunction(kind.__init__) and name not in _NEVER_CONSTRUCTED:
        signature = _signature(kind.__init__)
        docstring.meta += _docstring(kind.__init__).meta
    yield Entry(name, docstring, signature, attributes, values)
    for member, thing in found.items():
        if _has_docstring(thing):
            called = _signature(thing) if inspect.isroutine(thing) else None
            yield Entry(f"{name}.{member}", _docstring(thing), called)


def _members(kind: type) -> list[str]:
    """A class's public names, with its fields and the attributes that its own code sets."""
    names = []
    for base in kind.__mro__:
        if base.__module__.startswith("navcore"):
            assigned = re.findall(r"self\.(\w+)(?:: [^=\n]+)? = ", inspect.getsource(base))
            names += [*inspect.get_annotations(base), *vars(base), *assigned]
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def _has_docstring(member: object) -> bool:
    """Whether a member is of a kind that carries its own docstring: a method or a property."""
    is_property = isinstance(member, property | functools.cached_property)
    return is_property or inspect.isfunction(member) or inspect.ismethod(member)


def _docstring(thing: object) -> Docstring:
    return _PARSER.parse(thing.__doc__)


def _signature(call: Any) -> inspect.Signature:
    """A call's parameters and defaults, without `self` or the types, which are long."""
    parameters = inspect.signature(call).parameters.values()
    return inspect.Signature(
        [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    )


def _markdown(text: str | None) -> str:
    """Docstring text on one line, with the manual's pages as links and bare asterisks escaped."""
    parts = " ".join((text or "").split()).split("`")
    parts[::2] = [part.replace("*", r"\*") for part in parts[::2]]
    return re.sub(r"docs/([\w-]+\.md)(#[\w-]+)?", r"[\1](\1\2)", "`".join(parts))


def _blocks(entry: Entry) -> Iterator[str]:
    """The Markdown paragraphs of one entry."""
    docstring = entry.docstring
    yield f"{'####' if '.' in entry.name else '###'} `{entry.name}`"
    if entry.signature is not None:
        call = f"{entry.name.rpartition('.')[2]}{entry.signature}"
        yield f"```text\n{textwrap.fill(call, 100, subsequent_indent='    ')}\n```"
    yield from map(_markdown, (docstring.description or "").split("\n\n"))
    if docstring.params:
        rows = {}
        for one in docstring.params:
            value = f" = `{entry.values[one.arg_name]!r}`" if entry.values else ""
            meaning = _markdown(one.description).replace("|", r"\|")
            rows[one.arg_name] = f"| `{one.arg_name}`{value} | {meaning} |"
        yield "\n".join(["| Name | Meaning |", "| --- | --- |", *rows.values()])
    for section in docstring.meta:
        if isinstance(section, DocstringReturns):
            yield f"**{section.args[0].title()}:** {_markdown(section.description)}"
        elif isinstance(section, DocstringRaises):
            yield f"**Raises `{section.type_name}`:** {_markdown(section.description)}"


def render() -> str:
    """The whole page."""
    blocks = [_INTRODUCTION]
    for package in (navcore, navcore_bridge):
        listed = list(entries(package))
        index = (f"[`{one.name}`](#{one.name.lower()})" for one in listed if "." not in one.name)
        blocks += [f"## `{package.__name__}`", ", ".join(index)]
        blocks += [block for entry in listed for block in _blocks(entry) if block]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8", newline="\n")
