"""Instructions, registers and lines of source as text, against the compilers' own and LLVM's tools."""

import re
import subprocess
from pathlib import Path

import pytest
from disassembly import code_objects
from harness import BUILD, NVCC, compile_cuda, compile_hip, compile_opencl, heddle, run
from opencl_builds import FOLDER, build
from random_programs.checking import FRAME
from random_programs.kernels import random_kernel

PROCESSORS = {"a40": "ptx", "mi210": "gfx90a", "hd5870": "cypress"}
REFUSED = 125

KERNELS = """
__global__ void gather(float *out, const float *in, int n)
{
    __shared__ float tile[64];
    float sum = 0.5f;
    for (int i = threadIdx.x; i < n; i += 64)
        sum += in[i] * __shfl_down_sync(~0u, sum, 1);
    tile[threadIdx.x] = sum;
    __syncthreads();
    *(float2 *)out = make_float2(tile[3], tile[63 - threadIdx.x]);
}
__global__ void clear(int *out) { out[-1] = 0; }
int main() { gather<<<1, 64>>>((float *)16, 0, 0); }
"""
STORE_LINE = 10

COLLATZ = """kernel void answer(global int *out) {
    int id = get_local_id(0), n = out[id] + 1, steps = 0;
    while (n != 1) {
        n = n & 1 ? 3 * n + 1 : n / 2;
        steps++;
    }
    if (id % 2 == 0)
        out[id] = steps * 1001;
}
"""


def disasm(*arguments):
    result = heddle("disasm", *arguments)
    assert (result.status, result.stderr) == (0, ""), result
    return result.stdout


def refusal(*arguments):
    result = heddle("disasm", *arguments)
    assert result.status == REFUSED, result
    return result.stderr


def rows(listing):
    """Each instruction's line or address, its text, and the last line of source that was named."""
    source = None
    for line in listing.splitlines():
        if match := re.match(r"  ; (.*?):(\d+)", line):
            source = (match[1], int(match[2]))
        elif match := re.fullmatch(r" *\d+ +(\w+)  (.*?)(  ; to pc \d+)?", line):
            yield int(match[1], 0), match[2], source


def names(listing):
    return sorted(re.findall(r"^kernel (\w+)", listing, re.MULTILINE))


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def cuda_program():
    return compile_cuda(KERNELS, "-lineinfo", "-Xfatbin", "-compress-all")


def opencl_binary(folder, source, options, gpu):
    path = folder / f"program{options}.bin"
    assert build(source, options, path, gpu=gpu)[-1].startswith("answer")
    return path


def test_ptx_is_listed_as_it_was_written():
    path = compile_cuda(KERNELS, "-ptx", "-lineinfo")
    written = [" ".join(line.split()).rstrip(";") for line in path.read_text().splitlines()]
    listing = disasm("--set", "assembler.fold=0", path)
    listed = {line: text for line, text, _ in rows(listing) if not text.startswith("(")}
    assert listed == {
        number: text for number, text in enumerate(written, 1) if re.match(r"@|[a-z][\w.]+( |$)", text)
    }
    assert {source[1] for _, text, source in rows(listing) if text.startswith("st.global.v2")} == {STORE_LINE}
    assert KERNELS.splitlines()[STORE_LINE - 1].strip() in listing


def test_a_cuda_program_has_the_resources_that_its_assembler_reports(tmp_path):
    listing = disasm("--brief", "--kernel", "gath", cuda_program())
    assert names(listing) == ["gather"]
    command = [
        Path(NVCC).resolve().parent / "ptxas",
        "-v",
        "-arch",
        re.search(r"sm_\d+", listing)[0],
        "-e",
        "_Z6gatherPfPKfi",
    ]
    command += [compile_cuda(KERNELS, "-ptx", "-lineinfo"), "-o", tmp_path / "code.cubin"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    registers, shared = re.search(r"Used (\d+) registers.* (\d+) bytes smem", report).groups()
    assert f"  registers: {registers}\n  shared memory: {shared} bytes\n" in listing


@pytest.mark.long
@pytest.mark.parametrize(
    "flags", ["-fatbin", "-c", "-rdc=true", "-cubin -lineinfo", "-shared -Xcompiler -fPIC"]
)
def test_other_products_of_nvcc_are_listed(flags):
    assert names(disasm(compile_cuda(KERNELS, *flags.split()))) == ["clear", "gather"]


@pytest.mark.long
@pytest.mark.parametrize("flags", [[], ["-rdc=true"]])
def test_every_source_file_of_a_program_is_listed(flags, tmp_path):
    other = tmp_path / "other.cu"
    other.write_text("__global__ void other(int *out) { *out = 1; }")
    program = compile_cuda(KERNELS, other, *flags)
    assert names(disasm(program)) == ["clear", "gather", "other"]
    assert "estimated" not in disasm("--kernel", "gather", program)


def test_files_without_kernels_are_told_from_damaged_ones(tmp_path):
    assert "has no device code" in refusal(BUILD / "tests" / "step_lane")
    assert "has no device code" in refusal(FOLDER / "host.h")
    assert "only NVIDIA's machine code" in refusal(compile_cuda(KERNELS, "-cubin"))
    whole = cuda_program().read_bytes()
    magic = (0xBA55ED50).to_bytes(4, "little") + b"\x01\x00\x10\x00"
    at = whole.rindex(magic) + len(magic)
    path = tmp_path / "damaged"
    for damaged, cause in [
        (whole[: len(whole) // 2], "truncated or corrupt"),
        (whole[:20], "header is truncated"),
        (whole[:at] + b"\xff" * 8 + whole[at + 8 :], "fat binary is corrupt"),
        (b"__CLANG_OFFLOAD_BUNDLE__\x02", "cut short"),
        (b".version 8.0\n.target sm_80\n.entry (", "damaged:3: expected"),
    ]:
        path.write_bytes(damaged)
        assert cause in refusal(path)


def test_mistakes_on_the_command_line_are_named(tmp_path):
    assert "--kernel" in disasm("--help")
    assert "one file" in refusal()
    assert "unknown option '--wrong'" in refusal("--wrong", cuda_program())
    assert "No such file" in refusal(tmp_path / "absent")
    assert "not a plain file" in refusal(tmp_path)
    assert 'has "scatter" in its name' in refusal("--kernel", "scatter", cuda_program())
    assert "is for ptx, but the GPU runs gfx90a" in refusal("--gpu", "mi210", cuda_program())


def test_a_bad_kernel_leaves_the_others_and_source_stays_text(tmp_path):
    (tmp_path / "a.cu").write_bytes(b"\xef\xbb\xbf\x1b[2Jfirst\r\nsecond\r\n")
    path = tmp_path / "a.ptx"
    path.write_text(
        f'.version 8.0\n.target sm_80\n.address_size 64\n.file 1 "{tmp_path}/a.cu"\n'
        ".entry bad() { frobnicate; }\n.entry good() {\n.loc 1 1 0\nret; }\n"
    )
    result = heddle("disasm", path)
    assert (result.status, names(result.stdout)) == (REFUSED, ["good"])
    assert "a.ptx:5: frobnicate" in result.stderr
    assert "a.cu:1: ?[2Jfirst\n" in result.stdout


def check_against_llvm(listing, code):
    theirs = re.findall(r"^\t(.*?) *// (\w+):", output_of("llvm-objdump-19", "-d", code), re.MULTILINE)
    text_at = {int(address, 16): text for text, address in theirs}
    ours = [row for row in rows(listing) if not row[1].startswith("(")]
    assert len(ours) > 20
    places = output_of("llvm-addr2line-19", "-e", code, *(hex(address) for address, _, _ in ours))
    for (address, text, source), place in zip(ours, places.splitlines(), strict=True):
        assert text == text_at[address]
        file, line = re.match(r"(?:\./)*(.*):(\d+)", place).groups()
        assert line == "0" or source == (file, int(line))


def test_gcn_is_listed_as_llvm_does(tmp_path):
    binary = opencl_binary(tmp_path, COLLATZ, "-g", "mi210")
    check_against_llvm(disasm(binary), binary)


@pytest.mark.long
@pytest.mark.parametrize("option", ["-g", "-gline-tables-only"])
def test_hip_has_lines(option, tmp_path):
    source = "#include <hip/hip_runtime.h>" + KERNELS.replace("__shfl_down_sync(~0u, ", "__shfl_down(")
    program = compile_hip(source, option)
    assert names(disasm("--brief", program)) == ["clear", "clear", "gather", "gather"]
    code = tmp_path / "code.so"
    code.write_bytes(dict(code_objects(program.read_bytes()))["gfx803"])
    check_against_llvm(disasm("--gpu", "r9nano", program), code)
    assert re.search(r"by global_store.*\(/.*:\d+\)", run(program, gpu="mi210", functional=True).stderr)


@pytest.mark.parametrize("gpu", PROCESSORS)
def test_opencl_gets_lines_when_it_is_profiled(gpu):
    program = compile_opencl(FOLDER / "programs.c")
    result = run(program, "build", COLLATZ, "", gpu=gpu, functional=True, options=["--profile"])
    profile = result.stats["profile"]
    (code,) = profile["code"]
    assert [profile["texts"][index] for index in code["sources"].values()] == [COLLATZ]
    assert [each["source_line"] for each in code["instructions"] if each.get("bytes")] == [2, 8]


@pytest.mark.parametrize("gpu", PROCESSORS)
def test_a_fault_names_its_line_of_opencl(gpu):
    source = "kernel void answer(global int *out) {\n    *out += 1;\n    out[-*out * 4000000] = 0;\n}"
    result = run(compile_opencl(FOLDER / "programs.c"), "build", source, "-g", gpu=gpu, functional=True)
    assert re.search(r"illegal address.*\n.*\n  by .* \(program-\w+\.cl:3\)", result.stderr), result


@pytest.mark.long
@pytest.mark.parametrize("gpu", [*PROCESSORS, "r9nano"])
@pytest.mark.parametrize("first", range(0, 40, 10))
def test_lines_change_no_code(gpu, first, tmp_path):
    source = COLLATZ + FRAME + "".join(str(random_kernel(seed)) for seed in range(first, first + 10))
    plain, lined = (
        list(rows(disasm(opencl_binary(tmp_path, source, options, gpu)))) for options in ("-w", "-w -g")
    )
    assert [text for _, text, _ in plain] == [text for _, text, _ in lined]
    assert len({source for _, _, source in lined}) > 20


def registers(text):
    return {name: int(value) for name, value in re.findall(r"(\S+)=(\d+)", text)}


@pytest.mark.parametrize("gpu", PROCESSORS)
def test_results_account_for_every_change_of_a_register(gpu, tmp_path):
    lane, values = 6, [7, 22, 11, 34, 17, 52, 26, 13, 40, 20, 10, 5, 16, 8, 4, 2, 1]
    with opencl_binary(tmp_path, COLLATZ, "-g", gpu).open("rb") as code:
        command = [BUILD / "tests" / "step_lane", PROCESSORS[gpu], str(lane)]
        trace = subprocess.run(command, stdin=code, capture_output=True, text=True, check=True).stdout
    steps = [step.split("\t") for step in trace.split("\n\n")[:-1]]
    known = {} if gpu == "a40" else registers(steps[0][3])
    written, masks = [], set()
    for executed, text, results, everything, divergence in steps:
        if executed == "1" or gpu != "a40":
            known |= registers(results)
            written += registers(results).values()
        assert registers(everything).items() <= known.items(), text
        masks |= {int(mask, 16) for mask in re.findall(r"^\w+ +(0x\w+)", divergence, re.MULTILINE)}
    assert any(registers(everything) for _, _, _, everything, _ in steps)

    remaining = iter(written)
    assert all(value in remaining for value in [*values, (len(values) - 1) * 1001])
    lanes = 32 if gpu == "a40" else 64
    assert {2**lanes - 2, int("01" * (lanes // 2), 2)} <= masks  # those that loop, and those that store
