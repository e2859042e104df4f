#!/usr/bin/env python3
"""Rewrites docs/support.md from the tables of instructions, special registers and calls.

The C preprocessor expands the tables, so nothing has to be built first.
"""

import functools
import re
import subprocess
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "src"
PTX = SOURCES / "isa" / "ptx"
PAGE = ROOT / "docs" / "support.md"

APIS = {"cudart": "Runtime API", "cuda": "Driver API"}

# What the manual has only for sm_90 or later, and no table has.
NEWER_INSTRUCTIONS = """
    clusterlaunchcontrol multimem st.bulk tcgen05
"""

INTRODUCTION = """\
# What is supported

`scripts/support_table.py` writes this page from the simulator's own tables. A kernel with any other
instruction, type or modifier does not launch, and the message names its line; the module's other kernels
still run.
"""

ARITHMETIC = """\
## Arithmetic, logic, comparisons and conversions

Types and modifiers combine as the PTX manual allows. Results are the manual's exact bits, but for `.approx`
and `.full`, which are within its error bounds and may differ from a card's. The scalar video instructions
follow the manual's pseudocode, where a card from `sm_70` on may not: when a result saturates as unsigned or
into part of a word, when it passes 32 bits before a `.min` or `.max`, and when `vmad` shifts or saturates a
sum of large unsigned operands.
"""

STRINGS = r'(?:"[^"]*"\s*)+'


def preprocess(text: str, *flags: str) -> str:
    command = ["cc", "-E", "-P", f"-I{SOURCES}", *flags, "-x", "c", "-"]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def joined(literals: str) -> str:
    """Returns the text of adjacent C string literals."""
    return "".join(re.findall(r'"([^"]*)"', literals))


def rows(file: Path, table: str) -> list[list[str]]:
    """Returns the first three columns of a table that is a macro with an X for each row."""
    text = f'#include "{file}"\n#define ROW(a, b, c) @ a @ b @ c @\n{table}(ROW)'
    found = re.findall(r"@([^@]*)@([^@]*)@([^@]*)@", preprocess(text))
    return [[cell.strip(' "') for cell in row] for row in found]


@functools.cache
def selected_opcodes() -> dict[str, set[str]]:
    """Returns the suffixes of each opcode of ptx_select."""
    text = preprocess("".join(f'#include "{file}"\n' for file in sorted((PTX / "ops").glob("*.c"))), "-w")
    suffixes: dict[str, set[str]] = defaultdict(set)
    for syntax in re.findall(rf"\{{\s*({STRINGS}),\s*{STRINGS},\s*&", text):
        opcode, *words = re.findall(r"\w+", joined(syntax))
        suffixes[opcode].update(words)
    return suffixes


@functools.cache
def lowered_opcodes() -> dict[str, str]:
    """Returns the class of each other opcode."""
    return {opcode: unit.lower() for opcode, _, unit in rows(PTX / "decode" / "lower.h", "LOWERED_OPCODES")}


def special_registers() -> list[str]:
    text = preprocess(f'#include "{PTX / "run" / "special.c"}"')
    names = []
    for literals, flags in re.findall(rf'\{{((?="%){STRINGS}),([^,]*),', text):
        suffix = ".{x,y,z}" if "HAS_AXES" in flags else "N" if "NUMBERED" in flags else ""
        names.append(joined(literals) + suffix)
    return names


def calls(api: str) -> dict[str, set[str]]:
    """Returns the kinds of row that each public call has, one for each of its versions."""
    kinds: dict[str, set[str]] = defaultdict(set)
    table = preprocess(f'#include "api/{api}/calls.def"')
    for kind, name, rest in re.findall(r"^([A-Z_]+)\((cu\w+)(.*)", table, re.MULTILINE):
        kinds[name].add("MISSING" if "_refuse_" in rest else kind)  # with a message of its own
    return kinds


def listed(names: Iterable[str]) -> str:
    return " ".join(f"`{name}`" for name in sorted(names))


def paragraph(label: str, names: Iterable[str]) -> str:
    return textwrap.fill(f"{label} {listed(names)}".strip(), 120) + "\n"


def arithmetic_table() -> str:
    lines = ["| Instruction | Types | Modifiers |", "|---|---|---|"]
    for opcode, suffixes in sorted(selected_opcodes().items()):
        types = {word for word in suffixes if re.fullmatch(r"pred|([bsuf]|[bt]f|e\dm)\d+(x2)?", word)}
        lines.append(f"| `{opcode}` | {' '.join(sorted(types))} | {' '.join(sorted(suffixes - types))} |")
    return "\n".join(lines) + "\n"


def lowered_table() -> str:
    opcodes = lowered_opcodes()
    lines = ["| Class in the statistics | Instructions |", "|---|---|"]
    for unit in sorted(set(opcodes.values())):
        lines.append(f"| `{unit}` | {listed(opcode for opcode in opcodes if opcodes[opcode] == unit)} |")
    return "\n".join(lines) + "\n"


def api_section(api: str) -> list[str]:
    kinds = calls(api)
    working = {name for name in kinds if kinds[name] - {"MISSING", "PROBE"}}
    probes = {name for name in kinds if kinds[name] == {"PROBE"}}
    return [
        f"## {APIS[api]}\n",
        paragraph(f"**{len(working)} of {len(kinds)} calls work:**", working),
        paragraph('**These answer "not supported", and the run goes on as usual:**', probes),
        paragraph('**These return "not supported", and are named once:**', kinds.keys() - working - probes),
    ]


def page() -> str:
    parts = [
        INTRODUCTION,
        ARITHMETIC,
        arithmetic_table(),
        "## Memory, control, warp, matrix and texture instructions\n",
        lowered_table(),
        "## Instructions that are not supported\n",
        paragraph("These need `sm_90` or later:", NEWER_INSTRUCTIONS.split()),
        "## Special registers\n",
        paragraph("", special_registers()),
    ]
    for api in APIS:
        parts += api_section(api)
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page())
