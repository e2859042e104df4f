"""Past a limit of docs/limits.md, the refusal names its cause, under caps on memory and processor time."""

import functools
import os
import re
import resource
import struct
import subprocess

import pytest
from harness import BUILD, HEDDLE, ROOT, TIMEOUT_SECONDS

REFUSED = 125
MIB = 1 << 20
PROCESSOR_SECONDS = 120  # each of these inputs would take hours if nothing bounded it
IS_SANITIZED = "HEDDLE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
HEADING = ".version 8.0\n.target sm_90\n.address_size 64\n"
REGISTERS = ".reg .b32 %r<2000000000>; .reg .b64 %a; .reg .pred %p;\n"


def capped(*arguments, mebibytes=512, stdin=subprocess.DEVNULL):
    def set_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS,) * 2)
        if not IS_SANITIZED:  # which reserves terabytes, and has a cap of its own
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB,) * 2)

    options = f"allocator_may_return_null=1:max_allocation_size_mb={mebibytes}"
    return subprocess.run(
        [HEDDLE, *map(str, arguments)],
        env={**os.environ, "ASAN_OPTIONS": options},
        preexec_fn=set_caps,
        stdin=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )


def refusal(*arguments, **options):
    done = capped(*arguments, **options)
    assert done.returncode == REFUSED, done.stderr[-2000:]
    return done.stderr


def listing(*arguments, **options):
    done = capped("disasm", *arguments, **options)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


@pytest.fixture
def file(tmp_path):
    def write(content, name="input"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


# PTX.


def numbered(pattern, count):
    """The pattern for each n, where m is the next."""
    return "".join(pattern.replace("@n", str(n)).replace("@m", str(n + 1)) + "\n" for n in range(count))


def kernel(body, before="", name="k"):
    return f"{HEADING}{before}\n.entry {name}() {{\n{REGISTERS}{body}\n}}\n"


def stores(count):
    return numbered("st.u32 [%a], %r@n;", count)


def chain_of_calls(count):
    functions = [f".func f{n}() {{ call f{n + 1}; }}" for n in reversed(range(count - 1))]
    return kernel("call f0;", "\n".join([f".func f{count - 1}() {{}}", *functions]))


BAD_PTX = {
    "blocks": (lambda: kernel("{" * 100_000 + "}" * 100_000), "nested more than 200 deep"),
    "brackets": (lambda: kernel(f"mov.b32 %r1, {'(' * 100_000};"), "nested more than 200 deep"),
    "operators": (lambda: kernel("", f".global .b32 x = {'-' * 100_000}1;"), "nested more than 200 deep"),
    "dimensions": (lambda: kernel("", f".global .b8 x{'[1]' * 17};"), "more than 16 dimensions"),
    "aliases": (
        lambda: kernel(
            "", numbered(".func f@n();", 999) + numbered(".alias f@n, f@m;", 900) + ".alias f950, f0;"
        ),
        "aliases are nested",
    ),
    "an array": (lambda: kernel("", ".global .b8 x[1 << 47];"), "no room for"),
    "an array's size": (lambda: kernel("", ".global .b64 x[1 << 40][1 << 40];"), "negative or too large"),
    "a local array": (lambda: kernel(".local .b8 x[1 << 32];"), "does not fit in its state space"),
    "gaps": (lambda: kernel("", numbered(".global .b8 x@n[2][40 << 20] = {{}, {1}};", 999)), "64 MiB"),
    "a gap that wraps": (
        lambda: kernel("", f".global .b8 x[][1 << 24][1 << 24] = {{{'{},' * 65535}{{{{1}}}}}};"),
        "64 MiB",
    ),
    "ranges": (lambda: kernel("", numbered(".shared .b8 x@n_<65536>;", 9999)), "64 MiB"),
    "long names in a range": (lambda: kernel("", f".shared .b8 {'x' * MIB}<65536>;"), "64 MiB"),
    "ranges of labels": (lambda: kernel(numbered("T@n: .branchtargets L<1000000>;", 999)), "64 MiB"),
    "a file's number": (lambda: kernel("", '.file 4000000000 "x"'), "above the limit"),
    "a file's name": (lambda: kernel("", f'.file 1 "{"x" * 5000}"'), "longer than 4096 bytes"),
    "a kernel's parameters": (lambda: HEADING + ".entry k(.param .b8 p[65537]) {}", "more than 64 KiB"),
    "a kernel as an alias": (lambda: HEADING + ".entry k(); .func f() {} .alias k, f;", "cannot become"),
    "calls": (lambda: chain_of_calls(4097), "more than 4096 deep"),
    "parameters": (
        lambda: kernel(".param .b8 p[65536];" + numbered(".param .b8 p@n[65536];", 9999)),
        "registers",
    ),
    "a shared list of labels": (
        lambda: kernel(numbered("L@n:", 20_000) + "T: .branchtargets L<20000>;" + "brx.idx %r1, T;" * 20_000),
        "too complex",
    ),
}


@pytest.mark.parametrize("case", BAD_PTX)
def test_ptx_past_a_limit(case, file):
    make, cause = BAD_PTX[case]
    assert cause in refusal("disasm", file(make()))


COSTLY_PTX = {
    "instructions": (lambda: kernel("membar.gl;" * (MIB + 1)), "more than 1048576 instructions"),
    "arguments": (
        lambda: kernel(".param .b8 p[65536];" + "call f, (p);" * 9999, ".func f(.param .b8 x[65536]) {}"),
        "more than 1048576 instructions",
    ),
    "live registers": (lambda: kernel(numbered("@%p bra L@n; L@n:", 50_000) + stores(50_000)), "too complex"),
    "loops": (lambda: kernel("L:" + "@%p bra L;" * 200_000), "too complex"),
    "values that flow backwards": (
        lambda: kernel(
            "L:" + numbered("add.s32 %r@n, %r@m, 1;", 60_000) + "mov.b32 %r60000, %tid.x;" + stores(1)
        ),
        "too complex",
    ),
    "divisions": (
        lambda: kernel(
            "mov.b32 %r0, %tid.x;"
            + numbered("L@n: div.u32 %r1, %r1, %r0; @%p bra L@m;", 60_000)
            + "L60000:"
            + stores(2)
        ),
        "too complex",
    ),
    "indirect calls": (
        lambda: kernel(
            "call %a, P;" * 50_000 + "P: .callprototype _();",
            numbered(".func f@n() {} .global .b64 p@n = f@n;", 20_000),
        ),
        "too complex",
    ),
    "recursion": (
        lambda: kernel("call f;", f".func f() {{ {REGISTERS} {'call f;' * 5000} {stores(5000)} }}"),
        "more than 1048576 instructions",
    ),
}


@pytest.mark.long
@pytest.mark.parametrize("case", COSTLY_PTX)
def test_a_kernel_that_would_take_too_long_to_decode(case, file):
    make, cause = COSTLY_PTX[case]
    assert cause in refusal("disasm", file(make()), mebibytes=1024)


def test_ptx_at_the_limits_is_listed(file):
    assert "%r1999999999" in listing(file(kernel("st.u32 [%a], %r1999999999;")))
    assert "kernel k" in listing(file(kernel("{" * 199 + "}" * 199)))
    assert "call f4095" in listing(file(chain_of_calls(4096)))
    wraps = f"{HEADING}.entry k() .maxntid 65536, 65536, 1 {{}}"
    assert "block: at most 4294967295" in listing(file(wraps))


def test_offsets_at_the_end_of_their_range_wrap(file):
    """The sanitizers would stop at a signed overflow."""
    body = """.shared .b32 s[4]; ld.shared.u32 %r1, [s + 2147483644];
              .shared .b32 t[4]; ld.shared.u32 %r3, [t + 2147483644];
              tensormap.replace.tile.rank.global.b1024.b32 [%a + 2147483647], 1;"""
    assert "tensormap.replace" in listing(file(kernel(body + stores(4))))


@pytest.mark.long
def test_large_modules_take_linear_time(file):
    functions = numbered(".func _ZN7library8functionE@n() {}", 300_000)
    assert "kernel k" in listing(file(kernel("", functions)), mebibytes=1024)
    copies = "".join(f"mov.b32 %r{n + 1}, %r{n};" for n in reversed(range(200_000)))
    assert "kernel k" in listing(file(kernel(f"exit; mov.b32 %r0, %tid.x; {copies}")), mebibytes=1024)
    transposition = "movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r0;"
    assert "kernel k" in listing("--brief", file(kernel(transposition * 500_000)), mebibytes=1024)


def test_a_symbol_whose_name_doubles_again_and_again_is_left_as_it_is(file):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    symbol = "_Z1k1pIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    assert f"kernel {symbol}\n" in listing("--brief", file(kernel("", name=symbol)))
    assert "kernel k(p<int, int>, p<p<int, int>, p<int, int> >)" in listing(
        file(kernel("", name=symbol[:20]))
    )


# Fat binaries and AMD's objects.

PTX, CUBIN = 1, 2


def fat_binary_of_one_letter(kind, size):
    """A frame of Zstandard, whose blocks each repeat a byte."""
    block = 128 * 1024
    headers = [block << 3 | 2 | (at + block == size) for at in range(0, size, block)]
    frame = b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(header.to_bytes(3, "little") + b" " for header in headers)
    entry = struct.pack("<HHIQI8xI8xQ8xQ", kind, 0x101, 64, len(frame), len(frame), 90, 0x8000, size) + frame
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry


@pytest.mark.parametrize(
    ("kind", "mebibytes", "cause"),
    [
        (PTX, 1, "expected .version"),
        (PTX, 257, "more than 256 MiB"),
        (CUBIN, 1025, "more than 1024 MiB"),
        (CUBIN, 1024, "the host has no room"),
    ],
)
def test_a_fat_binary_that_unpacks_to_too_much(kind, mebibytes, cause, file):
    assert cause in refusal("disasm", file(fat_binary_of_one_letter(kind, mebibytes * MIB)))


@pytest.mark.long
def test_many_fat_binaries_that_unpack_to_too_much(file):
    assert "more than 4 GiB" in refusal("disasm", file(fat_binary_of_one_letter(CUBIN, 128 * MIB) * 1000))


def test_a_file_of_device_code_is_not_cut_short(file):
    path = file(kernel(""))
    os.truncate(path, 1025 * MIB)
    assert "larger than 1024 MiB" in refusal("disasm", path)


@functools.cache
def amd_object(processor, source):
    flags = {"gfx90a": ["--target=amdgcn-amd-amdhsa", "-nogpulib"], "cypress": ["--target=r600--", "-c"]}
    command = [
        "clang-19",
        *flags[processor],
        f"-mcpu={processor}",
        "-cl-no-stdinc",
        "-O1",
        "-xcl",
        "-",
        "-o",
        "-",
    ]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=True).stdout


def evergreen_object(kernels, more=""):
    section = f'__asm__(".section .heddle.kernels\\n{kernels}\\n{more}\\n.text");'
    return amd_object("cypress", section + "kernel void k(void) {}")


def with_copies_of_a_section(image, kind, copies):
    table, size, count = struct.unpack_from("<Q10xHH", image, 40)
    headers = [image[table + size * index :][:size] for index in range(count)]
    copied = next(header for header in headers if struct.unpack_from("<I", header, 4)[0] == kind)
    changed = bytearray(image[:table] + b"".join(headers) + copied * copies)
    struct.pack_into("<H", changed, 60, count + copies)
    return bytes(changed)


def test_a_code_object_whose_sections_overlap(file):
    image = amd_object("gfx90a", "kernel void k(void) {}")
    assert "kernel k" in listing(file(with_copies_of_a_section(image, kind=2, copies=0)))
    assert "sections or symbols" in refusal(
        "disasm", file(with_copies_of_a_section(image, kind=2, copies=60_000))
    )


@pytest.mark.long
def test_a_kernel_of_too_many_words(file):
    source = 'kernel void k(void) { __asm__ volatile(".fill 1100000, 4, 0xffffffff"); }'
    assert "more than 1048576 instructions" in refusal(
        "disasm", file(amd_object("gfx90a", source)), mebibytes=1024
    )


def test_a_branch_to_nowhere_outside_the_kernel_is_listed_with_no_target(file):
    source = """__attribute__((noinline)) void f(void) { __asm__ volatile("s_cbranch_scc0 30000"); }
                kernel void k(void) { f(); }"""
    assert "  s_cbranch_scc0 30000\n" in listing(file(amd_object("gfx90a", source)))


@pytest.mark.parametrize(
    ("kernels", "more", "cause"),
    [
        (".rept 4097\\n.byte 107, 10\\n.endr", "", "more than 4096 kernels"),
        (".byte 107", ".bss\\n.zero 1000000000", "larger than 64 MiB"),
        (".byte 107", numbered("s@n:", 16384).replace("\n", "\\n"), "more than 16384 symbols"),
    ],
    ids=["kernels", "bytes", "symbols"],
)
def test_an_evergreen_object_past_a_limit(kernels, more, cause, file):
    assert cause in refusal("disasm", file(evergreen_object(kernels, more)))


# The command's files.

READERS = {
    "gpu.ini": lambda path: ["config", path],
    "gpu.config": lambda path: ["config", path],
    "sweep.ini": lambda path: ["sweep", path],
    "card.csv": lambda path: ["calibrate", "--fit", path, "--base", "a100"],
}


@pytest.mark.parametrize("name", READERS)
def test_a_text_past_a_limit(name, file, tmp_path):
    assert "more than 1 MiB" in refusal(*READERS[name](file("#" * (MIB + 1), name)))
    assert "more than 20000 lines" in refusal(*READERS[name](file("#\r" * 20_001, name)))
    assert "too large" not in refusal(*READERS[name](file("\u00a0" * (MIB // 2), name)))
    (tmp_path / name).unlink()
    (tmp_path / name).symlink_to("/dev/zero")
    assert "is binary" in refusal(*READERS[name](tmp_path / name))


def test_other_readers_refuse_an_endless_file():
    assert "not plain text" in refusal("run", "--faults", "/dev/zero", "true")
    assert "not a plain file" in refusal("disasm", "/dev/zero")
    assert "not the JSON" in refusal("report", "/dev/zero")


def test_bases(file):
    paths = [file(f"base = {f'{n - 1}.ini' if n else 'a100'}", f"{n}.ini") for n in range(17)]
    assert capped("config", paths[15]).returncode == 0
    assert "more than 16 deep" in refusal("config", paths[16])
    file("base = 1.ini", "0.ini")
    assert "in a circle" in refusal("config", paths[1])


def test_a_sweep_of_more_points_than_a_number_holds(file):
    text = "format = 1\ngpus = a100\n[programs]\np = true\n[settings]\n" + numbered("key@n = 1, 2", 2000)
    assert re.search("input:19: .* the most is 10000", refusal("sweep", file(text)))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 0 registers 0", "at most 100000 faults"),
        ("#" * 999, "more than 64 MiB"),
        ("#" * 65537, "too long"),
    ],
    ids=["faults", "bytes", "line"],
)
def test_faults_without_end(line, cause):
    with subprocess.Popen(["yes", line], stdout=subprocess.PIPE) as lines:
        assert cause in refusal("run", "--faults", "/dev/stdin", "true", stdin=lines.stdout)


def test_the_page_of_limits_has_the_values_of_the_code():
    header = (ROOT / "src" / "base" / "input_limits.h").read_text()
    page = (ROOT / "docs" / "limits.md").read_text()
    limits = re.findall(r"(MAX_\w+) = (\d+)(?: << (\d+))?,", header)
    assert len(limits) == header.count(" = ")
    for name, number, shift in limits:
        value = int(number) << int(shift or 0)
        spellings = [f"{value:,}", f"{value} GiB", f"{value / 1024:g} KiB", f"{value / MIB:g} MiB"]
        assert any(f"| {spelling} | `{name}` |" in page for spelling in spellings), name
