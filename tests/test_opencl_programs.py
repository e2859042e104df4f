"""OpenCL programs: building, caching, binaries, linking, kernels and launches."""

import os
import re
import shutil
import subprocess
import time

import pytest
from harness import EVERGREEN_PRESETS, ROOT, compile_opencl, run
from opencl_builds import BUILD_FAILURE, FOLDER, INVALID_BINARY, INVALID_OPTIONS, build, lines, with_tool

VENDORS = ["h100", "mi210"]
ALL_TARGETS = [*VENDORS, "hd5870"]


def answering(expression, prelude=""):
    return f"{prelude}\nkernel void answer(global int *out) {{ *out = {expression}; }}"


@pytest.mark.parametrize("gpu", ALL_TARGETS)
def test_kernels_take_every_kind_of_argument_and_answer_queries(gpu):
    assert lines("kernels", gpu=gpu, functional=False) == []


@pytest.mark.parametrize("functional", [True, False])
@pytest.mark.parametrize("gpu", [*VENDORS, "r9nano"])
def test_edge_groups_have_their_actual_size(gpu, functional):
    assert lines("edges", gpu=gpu, functional=functional) == ["36", "5", "7"]


@pytest.mark.parametrize("gpu", ALL_TARGETS)
def test_objects_and_libraries_link(gpu):
    assert lines("linking", gpu=gpu) == (["user 1", "part 7"] if gpu in VENDORS else [])


OTHER_OPTIONS = ["-cl-opt-disable", "-cl-std=CL2.0", "-cl-std=CL3.0 -cl-denorms-are-zero"]


@pytest.mark.parametrize(
    "options", ["", *(pytest.param(text, marks=pytest.mark.long) for text in OTHER_OPTIONS)]
)
@pytest.mark.parametrize("gpu", VENDORS)
def test_builtins(gpu, options):
    printed = (
        "1.000000,2.000000,3.000000,4.000000|0x1,0xff|-1,2,3|1,-9223372036854775808|"
        "1.0,1.0,1.0,1.0,1.0,1.0,1.0,1.0| 1.00|text|z%"
    )
    assert build((FOLDER / "builtins.cl").read_text(), options, gpu=gpu) == [printed, "answer 0"]


@pytest.mark.parametrize(
    "gpu", ["h100", *(pytest.param(gpu, marks=pytest.mark.long) for gpu in ["mi210", *EVERGREEN_PRESETS])]
)
def test_math_is_within_the_specification(gpu):
    result = run(compile_opencl(FOLDER / "accuracy.c"), gpu=gpu, functional=True)
    assert result.status == 0
    beyond = {line.split("(")[0] for line in result.stdout.splitlines()}
    assert beyond <= ({"float tgamma"} if gpu == "mi210" else set()), result  # ROCm's, for negative arguments


@pytest.mark.long
def test_ptx_has_every_builtin_that_clang_declares(tmp_path):
    def output(*command):
        return subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout

    extensions = ["fp16", "fp64", "3d_image_writes", "int64_base_atomics", "int64_extended_atomics"]
    extensions += [
        f"{space}_int32_{kind}_atomics" for space in ("global", "local") for kind in ("base", "extended")
    ]
    clang = [
        "clang-19",
        "--target=nvptx64--nvidiacl",
        "-nogpulib",
        "-xcl",
        "-cl-std=CL1.2",
        "-D__IMAGE_SUPPORT__",
    ]
    clang += ["-Xclang", "-cl-ext=-all" + "".join(f",+cl_khr_{name}" for name in extensions)]
    tree = output(*clang, "-include", "opencl-c.h", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-")
    declared = set(re.findall(r'"mangledName": "(_Z\w+)', tree))
    defined = set(output("llvm-nm-19", "-jU", "/usr/lib/clc/nvptx64--nvidiacl.bc").split())
    for file in (ROOT / "src" / "api" / "opencl" / "compiler" / "builtins").glob("*.cl"):
        output(*clang, "-O0", "-w", "-DEDGE_GROUPS", "-emit-llvm", "-c", file, "-o", tmp_path / "library.bc")
        names = set(output("llvm-nm-19", "-jU", tmp_path / "library.bc").split())
        words = " ".join(re.findall(r"#pragma provides (.*)", file.read_text())).split()
        defined |= {name for name in names if any(word in name for word in words)}
    assert len(declared) > 10000
    assert sorted(declared - defined) == []


@pytest.mark.parametrize("processor", ["gfx803", "gfx900", "gfx906", "gfx908", "gfx90a"])
def test_the_compiler_follows_the_processor(processor):
    source = answering(f"*out + __{processor}__")
    assert build(source, gpu="mi210", settings={"gpu.processor": processor}) == ["answer 2"]


@pytest.mark.parametrize("gpu", ALL_TARGETS)
def test_an_inline_function_that_is_not_inlined_is_defined(gpu):
    source = answering("twice(*out)", "inline int twice(int x) { return 2 * x; }")
    assert build(source, "-cl-opt-disable -cl-denorms-are-zero -Werror", gpu=gpu) == ["answer 2"]


def test_a_function_makes_a_generic_pointer_on_gfx803():
    prelude = """__attribute__((noinline)) void add(int *to, int n) { *to += n; }
        __attribute__((noinline)) int sum(int n) { int total = 4; add(&total, n); return total; }"""
    source = answering("sum(*out)", prelude)
    assert build(source, "-cl-std=CL2.0 -cl-opt-disable", gpu="r9nano") == ["answer 5"]


def test_options_are_quoted_and_macros_describe_the_device(tmp_path):
    (tmp_path / "a folder").mkdir()
    (tmp_path / "a folder" / "seven.h").write_text("#define SEVEN 7")
    options = (
        f"""-I "{tmp_path}/a folder" -D SUM='1 + 2' -DTEXT=\\"ab\\"  -cl-fast-relaxed-math -cl-std=CL1.1"""
    )
    prelude = """#include "seven.h"
        #if __OPENCL_VERSION__ != 120 || __OPENCL_C_VERSION__ != 110 || !__IMAGE_SUPPORT__ || !cl_khr_fp64
        #error
        #elif !__FAST_RELAXED_MATH__ || !__ENDIAN_LITTLE__ || defined(cl_amd_media_ops)
        #error
        #endif"""
    assert build(answering("SUM * SEVEN + sizeof TEXT", prelude), options) == ["answer 18"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-fplugin=x", "-fplugin=x is not an option of the compiler"),
        ("-cl-std=CL1.5", "-cl-std=CL1.5 is not an option of the compiler"),
        ("-w -D", "-D lacks its value"),
        ("-DX='1", "the options lack a closing '"),
    ],
)
def test_invalid_options(options, message):
    assert build(answering(1), options) == [f"error: {message}", INVALID_OPTIONS]


def test_errors_and_warnings_reach_the_log():
    log = build(answering("absent"))
    assert ":2:" in log[0] and "undeclared identifier 'absent'" in log[0] and log[-1] == BUILD_FAILURE
    for _ in ("compiled", "cached"):
        log = build(answering(3, "#warning take care"))
        assert "warning: take care" in log[0] and log[-1] == "answer 3"
    assert build(answering(3, "#warning take care"), "-Werror")[-1] == BUILD_FAILURE


@pytest.mark.parametrize("gpu", ALL_TARGETS)
def test_an_undefined_function_fails_the_build(gpu):
    log = build(answering("sin(*out, 1).x", "__attribute__((overloadable)) int4 sin(int, int);"), gpu=gpu)
    assert "undefined" in log[0] and "sin(int, int)" in log[0] and log[-1] == BUILD_FAILURE


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("kill -SEGV $$", "crashed: Segmentation fault"),
        ("sleep 100", "was stopped after 1 s"),
        ('echo "$LD_PRELOAD" | grep heddle', "failed with status 1"),
        ("true", "gave no output"),
    ],
)
def test_a_broken_compiler_is_a_build_failure(tmp_path, script, message):
    start = time.monotonic()
    log = build(answering(1), env=with_tool(tmp_path, "clang-19", script) | {"HEDDLE_COMPILE_SECONDS": "1"})
    assert message in log[0] and log[1] == BUILD_FAILURE
    assert time.monotonic() - start < 50
    assert not (tmp_path / "cache").exists()


def test_the_cache_misses_only_when_something_changed(tmp_path):
    count = tmp_path / "count"
    script = f'printf . >>{count}; exec {shutil.which("clang-19")} "$@"'
    env = with_tool(tmp_path, "clang-19", script)

    def answer_and_runs(source, options):
        count.write_text("")
        return build(source, options, env=env), len(count.read_text())

    assert answer_and_runs(answering("N"), "-DN=1") == (["answer 1"], 2)
    assert answer_and_runs(answering("N"), "-DN=1") == (["answer 1"], 0)
    for entry in (tmp_path / "cache" / "heddle" / "opencl").iterdir():
        entry.write_bytes(entry.read_bytes().replace(b" 1", b" 9"))
    assert answer_and_runs(answering("N"), "-DN=1") == (["answer 1"], 2)
    assert answer_and_runs(answering("N"), "-DN=2") == (["answer 2"], 2)
    with_tool(tmp_path, "clang-19", script + " # another version")
    assert answer_and_runs(answering("N"), "-DN=2") == (["answer 2"], 2)

    for value, runs in [(2, 1), (3, 2)]:  # the front end always runs
        (tmp_path / "n.h").write_text(f"#define N {value}")
        assert answer_and_runs(answering("N", '#include "n.h"'), f"-I{tmp_path}") == (
            [f"answer {value}"],
            runs,
        )


def test_a_program_is_built_again_under_a_waiting_launch():
    assert lines("rebuild") == ["1 2"]


def test_the_cache_drops_what_has_long_been_unused(tmp_path):
    env, folder = {"XDG_CACHE_HOME": str(tmp_path)}, tmp_path / "heddle" / "opencl"
    build(answering(1), env=env)
    used = set(folder.iterdir())
    stale, recent, foreign = folder / ("0" * 32), folder / ("1" * 32), folder / "notes"
    for file in (*used, stale, recent, foreign):
        file.touch()
        os.utime(file, (0, time.time() - (29 if file == recent else 31) * 24 * 3600))
    build(answering(1), env=env)
    build(answering(2), env=env)
    assert not stale.exists()
    assert {*used, recent, foreign} < set(folder.iterdir())


def test_threads_build_at_once_without_a_usable_cache():
    assert lines("threads", answering(5), env={"XDG_CACHE_HOME": "/dev/null"}) == ["answer 5"] * 3


def test_binaries_for_another_processor_or_corrupt_are_refused(tmp_path):
    processors = {"h100": "ptx", "mi210": "gfx90a", "r9nano": "gfx803", "hd5870": "cypress"}
    for gpu in processors:
        assert build(answering(8), "", tmp_path / gpu, gpu=gpu) == ["answer 8"]
    for gpu, processor in processors.items():
        whole = (tmp_path / gpu).read_bytes()
        middle = len(whole) // 2
        (tmp_path / "cut").write_bytes(whole[:middle])
        (tmp_path / "flipped").write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
        (tmp_path / "noise").write_bytes(bytes(range(256)))
        (tmp_path / "newer").write_bytes(whole.replace(b"heddle format 1", b"heddle format 2"))
        names = [*processors, "cut", "flipped", "noise", "newer"]
        result = run(
            compile_opencl(FOLDER / "programs.c"), "load", *(tmp_path / name for name in names), gpu=gpu
        )
        assert result.stdout.splitlines() == ["answer 8" if name == gpu else INVALID_BINARY for name in names]
        for other in set(processors.values()) - {processor}:
            assert f"it is for {other}, but this GPU runs {processor}" in result.stderr
        assert f"it is for {processor} but is corrupt" in result.stderr
        assert "it has format 2, but this Heddle reads 1" in result.stderr


def test_code_from_another_compiler_is_a_binary(tmp_path):
    (tmp_path / "ptx").write_text(""".version 7.0
        .target sm_70
        .address_size 64
        .visible .entry answer(.param .u64 out) {
            .reg .b64 %a;
            ld.param.u64 %a, [out];
            st.global.u32 [%a], 12;
            ret;
        }""")
    assert lines("load", tmp_path / "ptx") == ["answer 12"]

    clang = ["clang-19", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx906", "-mcode-object-version=4", "-nogpulib"]
    subprocess.run(
        [*clang, "-O2", "-xcl", "-", "-o", tmp_path / "co"], input=answering(13).encode(), check=True
    )
    assert lines("load", tmp_path / "co", gpu="mi210", settings={"gpu.processor": "gfx906"}) == ["answer 13"]
    refused = run(compile_opencl(FOLDER / "programs.c"), "load", tmp_path / "co", gpu="mi210")
    assert refused.stdout.strip() == INVALID_BINARY
    assert "gfx906" in refused.stderr and "gfx90a" in refused.stderr
