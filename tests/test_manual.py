"""The README and docs/ keep up with the code, and their links lead somewhere."""

import re
import tomllib
from pathlib import Path

import click
import pytest

import navcore
import navcore_bridge
from docs import make_api
from navcore.cli.main import _navcore

ROOT = Path(__file__).parents[1]
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]
SOURCE = [path for part in ("navcore", "bake", "bridge") for path in (ROOT / part).rglob("*.py")]
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
API = [entry for package in (navcore, navcore_bridge) for entry in make_api.entries(package)]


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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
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
    assert set(project["optional-dependencies"]) <= set(re.findall(r"`(\w+)`", prose(README)))


def test_the_commands_page_lists_each_command():
    table = " ".join(row[0] for row in rows(prose(DOCS / "commands.md")))
    assert set(re.findall(r"`(navcore [\w ]+)`", table)) == set(commands())


def test_each_flag_is_in_a_guide():
    text = " ".join(page.read_text("utf-8") for page in PAGES)
    assert set().union(*commands().values()) - set(FLAG.findall(text)) == set()


def test_the_samples_use_flags_that_exist():
    known, wrong = commands(), []
    for page in PAGES:
        text = re.sub(r"\\?\n +", " ", page.read_text("utf-8"))
        for line in re.findall(r"(?:^|`)(navcore [a-z][^`#\n]*)", text, re.M):
            for name, flags in known.items():
                if line.startswith(f"{name} ") and set(FLAG.findall(line)) - flags:
                    wrong.append((page.name, line))
    assert wrong == []


def test_the_api_reference_is_up_to_date():
    is_current = make_api.PAGE.read_text("utf-8") == make_api.render()
    assert is_current, "run `python docs/make_api.py`"


@pytest.mark.parametrize("entry", API, ids=lambda entry: entry.name)
def test_each_public_name_describes_its_parameters_and_attributes(entry):
    assert entry.docstring.short_description
    described = {one.arg_name.lstrip("*") for one in entry.docstring.params if one.description}
    assert described == entry.needed


def test_the_source_paths_and_pages_that_are_named_exist():
    text = " ".join(path.read_text("utf-8") for path in SOURCE)
    named = set(re.findall(r"docs/[\w-]+\.md", text))
    for page in PAGES:
        named.update(re.findall(r"`((?:navcore|bake|bridge|tests)/[\w/.]+)`", prose(page)))
    named -= {
        "navcore/command",
        "navcore/package_flags",
        "navcore/server_folder",
    }  # Godot's settings
    assert sorted(path for path in named if not (ROOT / path).exists()) == []


def test_every_limit_is_listed():
    names = {n for p in SOURCE for n in re.findall(r'"(NAVCORE_MAX_\w+)"', p.read_text("utf-8"))}
    assert names == set(re.findall(r"NAVCORE_MAX_\w+", prose(DOCS / "limits.md")))
