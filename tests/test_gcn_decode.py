"""The GCN decoder and disassembler, against LLVM's."""

import itertools
import random
import re
import struct
import subprocess
from pathlib import Path

import pytest
from disassembly import PROCESSORS, compare, disagreements, disassemble

GRAPHICS = re.compile("^exp |v_interp|lds_direct")
ENCODED = re.compile(r"^\t(.*?)\s*; encoding: \[([0-9a-fx,]+)\]", re.MULTILINE)


def register(rng):
    return rng.randrange(0, 96, 4)


def scalar(rng):
    return rng.choice([register(rng), rng.randrange(128), rng.randrange(100, 128)])


def scalar_source(rng):
    return rng.choice(
        [scalar(rng), rng.randrange(128, 209), rng.randrange(235, 249), rng.choice([251, 252, 253, 255])]
    )


def source(rng):
    return rng.choice([scalar_source(rng), 256 + rng.randrange(256)])


def vgpr(rng):
    return 256 + register(rng)


def immediate(rng):
    return rng.getrandbits(rng.choice([4, 7, 10, 16]))


def literal(rng):
    return rng.choice([rng.getrandbits(32), rng.getrandbits(16), rng.randrange(65, 999), 0x3FF00000])


def scalar_offset(rng):
    return rng.choice([scalar(rng), rng.getrandbits(21)])


def select(rng):
    return rng.randrange(7)


def bits(count):
    return lambda rng: rng.getrandbits(count)


def flags(*places):
    return dict.fromkeys(places, bits(1))


def dpp_control(rng):
    return rng.choice([rng.randrange(0x160), rng.randrange(0x100, 0x160), rng.randrange(0x130, 0x144)])


SDWA = {32: bits(8), 40: select, 43: lambda rng: rng.randrange(3), 46: bits(2), 48: select, 56: select}
SDWA |= flags(45, 51, 52, 53, 55, 59, 60, 61, 63)
DPP = {32: bits(8), 40: dpp_control, 56: bits(8)} | flags(51, 52, 53, 54, 55)
SHORT = [
    (0x7E000000, 9, 128, {17: bits(8)}),
    (0, 25, 62, {9: bits(8), 17: bits(8)}),
    (0x7C000000, 17, 256, {9: bits(8)}),
]
BUFFER = {0: bits(12), 32: bits(8), 40: bits(8), 48: bits(5), 56: scalar_source} | flags(12, 13, 14, 55)
FLAT = {0: bits(13), 32: bits(8), 40: bits(8), 48: scalar, 56: bits(8)} | flags(13, 16, 17, 55)
LONG_SOURCES = {32: source, 41: source, 50: source, 59: bits(2)} | flags(15, 61, 62, 63)
PLAIN = [
    (0x00000100, 25, 62),
    (0x7E000100, 9, 128),
    (0xD0000000 | 256 << 32, 16, 680),
    (0xD0000000 | 256 << 32 | 256 << 41, 16, 680),
    (0xD0000000 | 256 << 32 | 260 << 41 | 264 << 50 | 12, 16, 680),
    (0xD0000000 | 256 << 32 | 260 << 41 | 12, 16, 680),
    (0xD3800000 | 256 << 32, 16, 128),
    (0xD3800000 | 256 << 32 | 256 << 41 | 256 << 50, 16, 128),
    (0xD8010000, 17, 256),
    (0xE0010000, 18, 128),
    (0xF0001100, 18, 128),
    (0xF0001300, 18, 128),
]

# Fixed bits, where the opcode is and how many there may be, and how to fill the field at each other place.
FORMATS = [
    (0x80000000, 23, 96, {0: scalar_source, 8: scalar_source, 16: scalar, 32: literal}),
    (0xB0000000, 23, 29, {0: immediate, 16: scalar, 32: literal}),
    (0xBE800000, 8, 64, {0: scalar_source, 16: scalar, 32: literal}),
    (0xBF000000, 16, 32, {0: scalar_source, 8: scalar_source, 32: literal}),
    (0xBF800000, 16, 32, {0: immediate}),
    (0xC0000000, 18, 176, {0: bits(6), 6: scalar, 32: scalar_offset, 57: scalar} | flags(14, 16, 17)),
    *((fixed, at, count, fields | {0: source, 32: literal}) for fixed, at, count, fields in SHORT),
    *((fixed | 249, at, count, fields | SDWA) for fixed, at, count, fields in SHORT),
    *((fixed | 250, at, count, fields | DPP) for fixed, at, count, fields in SHORT),
    (0xD0000000, 16, 680, {0: scalar} | flags(*range(8, 15)) | LONG_SOURCES),
    (0xD3800000, 16, 128, {0: bits(8)} | flags(*range(8, 15)) | LONG_SOURCES),
    (
        0xD3800000 | 256 << 32 | 256 << 41,
        16,
        128,
        {0: register, 32: register, 41: register, 50: source, 8: bits(8), 59: bits(5)},
    ),
    # Some rows are valid only with these operands: vector sources, GDS, LDS and an image's channels.
    *((fixed, at, count, {}) for fixed, at, count in PLAIN),
    (0xD8000000, 17, 256, {0: immediate, 32: bits(8), 40: bits(8), 48: bits(8), 56: bits(8)} | flags(16, 25)),
    *((0xDC000000 | segment << 14, 18, 128, FLAT) for segment in range(3)),
    *((0xDC000000 | segment << 14 | 127 << 48, 18, 128, FLAT) for segment in (1, 2)),
    (0xE0000000, 18, 128, BUFFER | flags(16, 17)),
    (0xE8000000, 15, 16, BUFFER | {19: bits(7)} | flags(54)),
    (
        0xF0000000,
        18,
        128,
        {8: bits(4), 32: bits(8), 40: bits(8), 48: bits(5), 53: bits(5)} | flags(*range(12, 18), 25, 63),
    ),
]


def candidates(rng, tries):
    """Every opcode of every format, with fields that are zero more or less often."""
    for fixed, at, count, fields in FORMATS:
        for number in range(count):
            for attempt in range(tries):
                filled = attempt / tries
                value = fixed | number << at
                for place, fill in fields.items():
                    if rng.random() < filled:
                        value |= fill(rng) << place
                yield value


def llvm_mc(processor, text, *options):
    command = ["llvm-mc-19", "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", *options]
    done = subprocess.run(
        command, input=text, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, check=False
    )
    assert done.returncode in (0, 1)  # it passes over the lines that it refuses
    return done.stdout


def llvm_disassemble(processor, values):
    lines = "".join(f"[{' '.join(map(hex, value.to_bytes(8, 'little')))}]\n" for value in values)
    return llvm_mc(processor, lines, "-disassemble")


def words_of(encoding):
    data = bytes.fromhex(encoding.replace("0x", "").replace(",", ""))
    return struct.unpack(f"<{len(data) // 4}I", data)


def valid_encodings(processor, values):
    """LLVM's text for the instructions that it makes of those values, by their words."""
    # Its disassembler lets through much that its assembler refuses.
    assembled = llvm_mc(processor, llvm_disassemble(processor, values), "-show-encoding")
    lines = "".join(f"[{encoding}]\n" for _, encoding in ENCODED.findall(assembled))
    listed = ENCODED.findall(llvm_mc(processor, lines, "-disassemble", "-show-encoding"))
    return {words_of(encoding): text for text, encoding in listed if not GRAPHICS.search(text)}


def row_names(texts):
    return {re.sub("_(e32|e64|sdwa|dpp)$", "", text.split()[0]) for text in texts}


@pytest.mark.parametrize("tries", [4, pytest.param(100, marks=pytest.mark.long)])
@pytest.mark.parametrize("processor", PROCESSORS.values())
def test_random_encodings(processor, tries):
    values = sorted(set(candidates(random.Random(processor), tries)))
    expected = valid_encodings(processor, values)
    assert not disagreements(processor, expected)[:20]

    # Every row was compared, so none is Heddle's own invention.
    lines = disassemble(processor, ((value & 0xFFFFFFFF, value >> 32) for value in values))
    decoded = row_names(line[2:] for line in lines if line[0] != "0")
    assert len(decoded) > 900
    assert decoded == row_names(expected.values())


def test_literals_that_no_assembler_would_write():
    """Compilers leave bits above a 16-bit operand, and a relocation can make any value."""
    names = "v_add_u16 v_add_f16 v_add_f32 v_add_u32 v_fmac_f64 v_dot2c_f32_f16 v_dot2c_i32_i16"
    lines = [f"{name} {'v[0:1], 0x99, v[0:1]' if '64' in name else 'v0, 0x99, v0'}" for name in names.split()]
    lines += ["v_madak_f16 v0, v0, v0, 0x99", "v_cmp_lt_i64 vcc, 0x99, v[0:1]", "s_mov_b64 s[0:1], 0x99"]
    listed = ENCODED.findall(llvm_mc("gfx90a", "\n".join(lines), "-show-encoding"))
    assert len(listed) == len(lines)
    literals = [0, 64, 0xFFFF, 0x3C00, 0xFFFFB800, 0xFFFFFFF0, 0x10001, 0x3F800000, 0x3FF00000, 0x3E22F983]
    words = [(words_of(encoding)[0], literal) for _, encoding in listed for literal in literals]
    texts = llvm_disassemble("gfx90a", (first | second << 32 for first, second in words)).splitlines()[1:]
    assert not disagreements("gfx90a", dict(zip(words, map(str.strip, texts), strict=True)))


@pytest.mark.parametrize("processor", PROCESSORS.values())
def test_any_words_are_decoded_or_refused(processor):
    rng = random.Random(processor)
    words = [tuple(rng.getrandbits(32) for _ in range(rng.choice([1, 2, 2, 2]))) for _ in range(40000)]
    for given, line in zip(words, disassemble(processor, words), strict=True):
        size, text = line.split(" ", 1)
        assert int(size) <= 4 * len(given) and text


@pytest.mark.parametrize(
    ("processor", "words", "reason"),
    [
        ("gfx90a", (), "the code ends"),
        ("gfx90a", (0xBE8000FF,), "s_mov_b32: the code ends in the middle"),
        ("gfx803", (0xDC508000, 0x007F0000), "is not an instruction of gfx803"),
        ("gfx906", (0xD3C00000, 0x04020100), "is not an instruction of gfx906"),
        ("gfx900", (0xC400000F, 0), "exp is an instruction for graphics"),
        ("gfx900", (0xD4000000,), "v_interp is an instruction for graphics"),
        ("gfx900", (0x7E0002FE,), "lds_direct is for graphics"),
        ("gfx90a", (0xBE810100,), "not aligned"),
        ("gfx90a", (0xBEFD0000,), "scalar register that does not exist"),
        ("gfx90a", (0xC0121E00, 0), "scalar register that does not exist"),
        ("gfx90a", (0xDC5C8000, 0xFE7F0000), "vector register that does not exist"),
        ("gfx90a", (0xD1CB0000, 0x000000FF), "no room for a literal"),
        ("gfx90a", (0x7E0002F9, 0x00070600), "no known part"),
        ("gfx908", (0x7E0002FA, 0xFF015100), "no known DPP pattern"),
    ],
)
def test_refusals_name_their_cause(processor, words, reason):
    [line] = disassemble(processor, [words])
    assert line.startswith("0 ") and reason in line


@pytest.mark.long
def test_compiled_code(tmp_path):
    """piglit's programs, with the processors taking turns."""
    libraries = Path("/usr/lib/x86_64-linux-gnu")
    sources = sorted((libraries / "piglit/tests/cl/program/execute").rglob("*.cl"))
    for number, (source, processor) in enumerate(zip(sources, itertools.cycle(PROCESSORS.values()))):
        command = [
            "clang-19",
            "-target",
            "amdgcn-amd-amdhsa",
            f"-mcpu={processor}",
            "-cl-std=CL1.2",
            "-O2",
            "-w",
        ]
        command += [
            f"--rocm-device-lib-path={libraries}/amdgcn/bitcode",
            source,
            "-o",
            tmp_path / f"{number}.co",
        ]
        subprocess.run(command, capture_output=True, check=False)  # a few need options of their own
    found = compare([tmp_path])
    assert found.code_objects > 0.9 * len(sources)
    assert not found.disagreements[:20]
