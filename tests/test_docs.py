"""The manual's examples run if they need no download; all are checked against the real options."""

import ast
import inspect
import re
import sys
from pathlib import Path

import click
import pytest
from manual import (
    PAGES,
    RELEASED_PAGES,
    ROOT,
    find_anchors,
    find_links,
    iter_commands,
    read_code_blocks,
    read_prose,
)

import microbelink as ml
from microbelink.cli.main import main
from microbelink.datasets.catalog import CATALOG

for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

DOWNLOADED_DATASETS = set(CATALOG) - {"example"}
SLOW_OR_EXTERNAL = {"reproduce", "fetch", "--scheduler", "cuda", "gatmda", "kgnmda", "-"}
#: Pages that new users copy from: they must define every input file that they use.
SELF_CONTAINED = {"README.md", "tutorial.md", "report.md", "api.md"}


def resolve_command(arguments):
    """Return the command that `arguments` name, its context, and the remaining arguments."""
    command, context = main, click.Context(main)
    while isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
        name, *arguments = arguments
        command = command.get_command(context, name)
        assert command is not None, f"there is no command {name!r}"
        context = click.Context(command, context, name)
    return command, context, arguments


def find_input_files(arguments):
    """Parse `arguments` as the command does, and return the files that it would read."""
    command, context, remaining = resolve_command(arguments)
    if {"--help", "-h", "--version"} & set(remaining):
        return []
    parameters = command.make_context(context.info_name, list(remaining), context.parent).params
    outputs = {option.name for option in command.params if "-o" in option.opts}
    texts = [
        item
        for key, value in parameters.items()
        for item in (value if isinstance(value, tuple) else [value])
        if key not in outputs and isinstance(item, str)
    ]
    classes = [text for text in texts if re.fullmatch(r"[a-z_.]+:[A-Z]\w+", text)]
    paths = [text for text in texts if re.search(r"\.[a-z]{2,7}$|/|^[A-Z$]{4,}$", text)]
    return paths + [f"{name.partition(':')[0]}.py" for name in classes]


def run_script(block, page, run):
    stdout = None
    for arguments in iter_commands(block.text):
        missing = [path for path in find_input_files(arguments) if not Path(path).exists()]
        is_excluded = (DOWNLOADED_DATASETS | SLOW_OR_EXTERNAL) & set(arguments)
        if block.directive.startswith("not run") or is_excluded:
            continue
        assert not (missing and page.name in SELF_CONTAINED), f"the page does not define {missing}"
        stdout = None if missing else run(*arguments).stdout
    return stdout


def run_python(block, page, namespace):
    nodes = list(ast.walk(tree := ast.parse(block.text)))
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "ml":
            assert node.attr in ml.__all__, f"there is no ml.{node.attr}"
    constants = {node.value for node in nodes if isinstance(node, ast.Constant)}
    if not block.directive.startswith("not run") and not constants & DOWNLOADED_DATASETS:
        exec(compile(tree, page.name, "exec"), namespace)


@pytest.mark.parametrize(
    "page", PAGES + RELEASED_PAGES, ids=lambda page: str(page.relative_to(ROOT))
)
def test_examples_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    stdout, namespace = None, {"ml": ml, "__name__": "__main__"}
    for block in read_code_blocks(page):
        if block.directive.startswith("file: "):
            Path(block.directive.removeprefix("file: ")).write_text(block.text, encoding="utf-8")
        elif block.directive == "output":
            # A page may show only the first rows and columns.
            expected, actual = (
                [line.split() for line in text.splitlines()] for text in (block.text, stdout)
            )
            rows = zip(expected, actual, strict=False)
            assert expected == [row[: len(expected_row)] for expected_row, row in rows]
        elif block.language == "sh":
            stdout = run_script(block, page, run)
        elif block.language == "python":
            run_python(block, page, namespace)


def get_flags(option):
    return {*option.opts, *option.secondary_opts}


@for_each_page
def test_inline_commands_use_existing_options(page):
    for span in re.findall(r"`microbelink ([^`\n]+)`", read_prose(page)):
        command, context, remaining = resolve_command(re.split(r"\s+|\\?\|\S+", span))
        flags = set().union(*map(get_flags, command.get_params(context)))
        assert set(re.findall(r"--[a-z-]+", " ".join(remaining))) <= flags, span


@for_each_page
def test_links_and_scripts_exist(page):
    for link in find_links(page):
        if not re.match(r"[a-z]+:", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in find_anchors(target), link
    text = page.read_text("utf-8")
    for script in re.findall(r"\b(?:benchmarks|scripts|tests)/[\w/]+\.py", text):
        assert (ROOT / script).exists(), script


def iter_leaf_commands(command, path=()):
    if not isinstance(command, click.Group):
        yield path, command
        return
    for name in command.list_commands(None):
        yield from iter_leaf_commands(command.get_command(None, name), (*path, name))


def test_command_reference_lists_every_option():
    _, *sections = re.split(r"^## ", read_prose(ROOT / "docs/commands.md"), flags=re.MULTILINE)
    flags = {
        text.partition("\n")[0]: set(re.findall(r"--?[a-z][a-z-]*", text)) for text in sections
    }
    shared = flags["Options for DATA"] | flags["Other shared options"]
    for path, command in iter_leaf_commands(main):
        options = [option for option in command.params if isinstance(option, click.Option)]
        listed = flags[path[0]] | shared
        assert [option.opts for option in options if not get_flags(option) & listed] == [], path


def test_api_pages_list_every_public_name():
    listed = set(re.findall(r"`(?:ml\.)?(\w+)", read_prose(ROOT / "docs/api.md")))
    assert set(ml.__all__) - listed == set()
    generated = re.findall(r"::: microbelink\.(\w+)", read_prose(ROOT / "docs/reference.md"))
    assert set(generated) == set(ml.__all__) - {"__version__"}


@pytest.mark.parametrize(
    "name", [name for name in ml.__all__ if inspect.isfunction(getattr(ml, name))]
)
def test_public_function_documents_every_parameter(name):
    function = getattr(ml, name)
    _, _, section = inspect.getdoc(function).partition("Parameters\n----------\n")
    declarations = re.findall(r"^[\w*, ]+(?= :|$)", section, re.MULTILINE)
    documented = set(re.findall(r"\w+", " ".join(declarations)))
    assert set(inspect.signature(function).parameters) <= documented


def test_readme_and_site_list_every_page():
    names = {page.name for page in PAGES[1:]}
    assert {f"docs/{name}" for name in names - {"index.md"}} <= set(find_links(PAGES[0]))
    assert names == set(re.findall(r"[\w-]+\.md", (ROOT / "zensical.toml").read_text()))


@pytest.mark.parametrize("line", ["predict example --best 3", "evaluate atlas --split nonsense"])
def test_invalid_option_in_example_raises(line):
    [arguments] = iter_commands(f"A=1 .venv/bin/microbelink {line} | head  # a comment")
    with pytest.raises(click.UsageError):
        find_input_files(arguments)
