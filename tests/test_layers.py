"""Includes point one way, as the table of folders in docs/architecture.md says."""

import functools
import graphlib
import re

from harness import ROOT

SOURCES = ROOT / "src"

# No member of a family may include another. CUDA's driver and runtime are one library.
FAMILIES = [
    [("isa/ptx",), ("isa/gcn",), ("isa/evergreen",)],
    [("api/cuda", "api/cudart"), ("api/hip",), ("api/opencl",)],
    [("timing/subcores",), ("timing/clauses",)],
]


@functools.cache
def includes():
    """From each file to those that it includes, as paths within src."""
    found = {}
    for file in SOURCES.rglob("*"):
        if file.suffix in (".c", ".h", ".def", ".inc"):
            names = re.findall(r'^# *include "(.+)"', file.read_text(), re.MULTILINE)
            paths = [folder / name for name in names for folder in (file.parent, SOURCES)]
            found[file.relative_to(SOURCES)] = [
                path.resolve().relative_to(SOURCES) for path in paths if path.exists()
            ]
    return found


def edges():
    return [(file, included) for file, its in includes().items() for included in its]


def is_in(file, folders):
    return any(file.is_relative_to(folder) for folder in folders)


def layers():
    """In the table's order, each folder with those that it may include."""
    page = (ROOT / "docs" / "architecture.md").read_text()
    rows = re.findall(r"^\| `src/(\w+)` \|.*\|(.*)\|$", page, re.MULTILINE)
    return {folder: re.findall(r"`(\w+)`", allowed) for folder, allowed in rows}


def test_each_folder_has_a_row_that_names_only_rows_above_it():
    table = layers()
    assert sorted(table) == sorted(folder.name for folder in SOURCES.iterdir() if folder.is_dir())
    for place, allowed in enumerate(table.values()):
        assert set(allowed) <= set(list(table)[:place])


def test_a_folder_includes_only_what_its_row_allows():
    allowed = {folder: [folder, "base", *others] for folder, others in layers().items()}
    assert [edge for edge in edges() if not is_in(edge[1], allowed[edge[0].parts[0]])] == []


def test_of_the_tools_only_the_checkers_know_an_instruction_set():
    knowing = {file for file, included in edges() if is_in(file, ["tools"]) and is_in(included, ["isa"])}
    assert [file for file in knowing if not is_in(file, ["tools/check"])] == []


def test_nothing_beside_an_instruction_set_api_or_core_includes_it():
    for family in FAMILIES:
        for member in family:
            neighbours = [folder for other in family if other != member for folder in other]
            neighbours += ["api/common", "timing/core", "timing/memory"]
            assert [edge for edge in edges() if is_in(edge[0], neighbours) and is_in(edge[1], member)] == []


def test_no_header_includes_itself_through_others():
    assert len(list(graphlib.TopologicalSorter(includes()).static_order())) >= len(includes())
