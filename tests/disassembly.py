"""Holds Heddle's GCN disassembler to LLVM's.

`python tests/disassembly.py PATH...` compares every instruction of the code objects in those files and
folders, also those inside a bundle, a program or a cache entry.
"""

import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import BUILD

PROCESSORS = {0x2A: "gfx803", 0x2C: "gfx900", 0x2F: "gfx906", 0x30: "gfx908", 0x3F: "gfx90a"}
CODE_OBJECT = re.compile(rb"\x7fELF\x02\x01\x01\x40.{10}\xe0\x00", re.DOTALL)
LISTED = re.compile(r"^\t(.*?)\s*// [0-9A-F]+:((?: [0-9A-F]{8})+)", re.MULTILINE)

Words = tuple[int, ...]


def disassemble(processor: str, instructions: Iterable[Words]) -> list[str]:
    """Each instruction's size in bytes and Heddle's text for it."""
    lines = "".join(" ".join(f"{word:x}" for word in words) + "\n" for words in instructions)
    command = [str(BUILD / "tests" / "gcn_disassemble"), processor]
    return subprocess.run(
        command, input=lines, capture_output=True, text=True, check=True
    ).stdout.splitlines()


def disagreements(processor: str, expected: dict[Words, str]) -> list[str]:
    return [
        f"{processor} {' '.join(f'{word:08x}' for word in words)}: LLVM has `{text}`, Heddle `{ours}`"
        for (words, text), ours in zip(expected.items(), disassemble(processor, expected), strict=True)
        if ours != f"{4 * len(words)} {text}"
    ]


def code_objects(data: bytes) -> Iterator[tuple[str, bytes]]:
    for match in CODE_OBJECT.finditer(data):
        sections, flags, size, count = struct.unpack_from("<QI6xHH", data, match.start() + 40)
        if flags & 0xFF in PROCESSORS:
            yield PROCESSORS[flags & 0xFF], data[match.start() : match.start() + sections + size * count]


def listing(image: bytes) -> list[tuple[Words, str]]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(image)
        file.flush()
        done = subprocess.run(
            ["llvm-objdump-19", "-d", file.name], capture_output=True, text=True, check=True
        )
    return [
        (tuple(int(word, 16) for word in words.split()), text) for text, words in LISTED.findall(done.stdout)
    ]


@dataclass
class Comparison:
    code_objects: int = 0
    instructions: int = 0
    disagreements: list[str] = field(default_factory=list)


def compare(paths: Iterable[Path]) -> Comparison:
    result = Comparison()
    expected: dict[str, dict[Words, str]] = {}
    for file in (file for path in paths for file in (path, *path.rglob("*")) if file.is_file()):
        for processor, image in code_objects(file.read_bytes()):
            instructions = listing(image)
            expected.setdefault(processor, {}).update(instructions)
            result.code_objects += 1
            result.instructions += len(instructions)
    for processor, texts in expected.items():
        result.disagreements += disagreements(processor, texts)
    return result


if __name__ == "__main__":
    found = compare(Path(argument) for argument in sys.argv[1:])
    print(*found.disagreements, sep="\n")
    print(
        f"{found.code_objects} code objects, {found.instructions} instructions, "
        f"{len(found.disagreements)} disagree"
    )
    sys.exit(bool(found.disagreements) or not found.instructions)
