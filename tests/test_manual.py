"""The README and docs/ keep up with the code, and their links lead somewhere."""

import inspect
import re
import tomllib
from pathlib import Path

import click
import pytest

import navcore
import navcore_bridge
from navcore.cli.main import _navcore

ROOT = Path(__file__).parents[1]
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
PUBLIC = {name: getattr(p, name) for p in (navcore, navcore_bridge) for name in p.__all__}


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", prose(page))


def anchors(page):
    """As GitHub makes them, where a repeated heading gets a number."""
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    return {*slugs, *(f"{slug}-{n}" for slug in slugs for n in range(1, slugs.count(slug)))}


def rows(text):
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in re.findall(r"^\|.*", text, re.M)]


def commands(command=_navcore, name="navcore"):
    """The flags of each command, by its full name."""
    if not isinstance(command, click.Group):
        flags = (flag for p in command.params for flag in p.opts + p.secondary_opts)
        return {name: {flag for flag in flags if flag.startswith("--")}}
    context, found = click.Context(command), {}
    for word in command.list_commands(context):
        found |= commands(command.get_command(context, word), f"{name} {word}")
    return found


def members(kind):
    """With its fields, and the attributes that its own code sets."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("navcore")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    for base in ours:
        names.update(re.findall(r"self\.(\w+)(?:: [^=\n]+)? = ", inspect.getsource(base)))
    return {name for name in names if not name.startswith("_")}


def calls(text):
    """The names in backticks, each with the arguments shown for it."""
    found = re.findall(r"`(\w+)(?:\(([^`]*)\))?`", text)
    return {name: re.findall(r"\w+", arguments) for name, arguments in found}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    broken = []
    for link in links(page):
        if not link.startswith("https://"):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page_and_extra():
    table = " ".join(row[0] for row in rows(prose(README)))
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert set(project["optional-dependencies"]) <= set(calls(prose(README)))


def test_the_command_reference_has_each_command_with_its_flags():
    table, listed = rows(prose(DOCS / "commands.md")), {}
    shared = {row[0].strip(): row[1] for row in table if row[0].startswith(" *")}
    for usage, _, flags in table:
        if name := re.match(r" `(navcore(?: [a-z]\w*)+)", usage):
            spelt_out = re.sub(r"\*\w+\*", lambda word: shared[word[0]], flags)
            listed[name[1]] = set(FLAG.findall(spelt_out))
            if like := re.search(r"As `(\w+)`", flags):
                listed[name[1]] |= listed[f"navcore export {like[1]}"]
    assert listed == commands()


def test_the_samples_use_flags_that_exist():
    known, wrong = commands(), []
    for page in PAGES:
        text = re.sub(r"\\?\n +", " ", page.read_text("utf-8"))
        for line in re.findall(r"(?:^|`)(navcore [a-z][^`#\n]*)", text, re.M):
            for name, flags in known.items():
                if line.startswith(f"{name} ") and set(FLAG.findall(line)) - flags:
                    wrong.append((page.name, line))
    assert wrong == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_api_reference_has_each_name_with_its_members(name):
    text, thing = prose(DOCS / "api.md"), PUBLIC[name]
    row = next(row for row in rows(text) if name in calls(row[0]))
    listed = {name: calls(row[0])[name]}
    if inspect.isclass(thing):
        section = re.search(rf"^### `{name}`$(.*?)^#", text, re.M | re.S)
        cells = [row[0] for row in rows(section[1])] if section else row[1:]
        shown = calls(" ".join(cells))
        # A client's class names the class that it mirrors, in place of those members.
        mirrored = {m for other in shown.keys() & {"Map", "World"} for m in members(PUBLIC[other])}
        own = {m: shown[m] for m in shown.keys() - mirrored - {"Map", "World", "NavError"}}
        assert own.keys() | (mirrored - {"load"}) == members(thing)
        listed |= own
    for member, arguments in listed.items():
        if arguments:
            call = thing if member == name else getattr(thing, member)
            real = [p for p in inspect.signature(call).parameters if p != "self"]
            assert arguments == real[: len(arguments)], member


def test_every_limit_is_listed():
    code = [p for part in ("navcore", "bake", "bridge") for p in (ROOT / part).rglob("*.py")]
    names = {n for p in code for n in re.findall(r'"(NAVCORE_MAX_\w+)"', p.read_text("utf-8"))}
    assert names == set(re.findall(r"NAVCORE_MAX_\w+", prose(DOCS / "limits.md")))
