"""Compiles programs and runs the heddle command, for the tests and the benchmarks.

HEDDLE_BUILD names the build folder, and NVCC12 an optional nvcc of CUDA 12.
"""

import csv
import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("HEDDLE_BUILD", ROOT / "build")).resolve()
HEDDLE = BUILD / "bin" / "heddle"
FAKE = BUILD / "tests" / "fake_simulator"
EXAMPLES = ROOT / "examples"
OPENCL_EXAMPLES = sorted(source.stem for source in (EXAMPLES / "opencl").glob("*.c"))
OPENCL_HOST = ROOT / "tests" / "opencl" / "host.h"
PRESETS = sorted(path.stem for path in (ROOT / "gpus").glob("*.ini"))


def _processor(preset: str) -> str:
    keys = dict(re.findall(r"^(\w+) = (\S+)", (ROOT / "gpus" / f"{preset}.ini").read_text(), re.MULTILINE))
    return keys.get("processor") or (_processor(keys["base"]) if "base" in keys else "ptx")


NVIDIA_PRESETS = [name for name in PRESETS if _processor(name) == "ptx"]
# Tests hold figures for each of these, so a new preset does not join them.
AMD_PRESETS = ["mi210", "r9nano"]
EVERGREEN_PRESETS = ["hd5770", "hd5870"]

NVCC = shutil.which("nvcc") or str(ROOT / ".tools" / "cuda" / "bin" / "nvcc")
NVCC12 = os.environ.get("NVCC12") or shutil.which("nvcc", path=ROOT / ".tools" / "cuda12" / "bin")

# Compiled programs do not depend on how Heddle was built, so several builds can share them.
PROGRAM_CACHE = Path(os.environ.get("HEDDLE_PROGRAM_CACHE", BUILD / "programs"))
os.environ["XDG_CACHE_HOME"] = str(PROGRAM_CACHE)  # for OpenCL C
os.environ["HIP_PLATFORM"] = "amd"  # hipcc may choose NVIDIA's where it finds nvcc

# Only ends a run that hangs.
TIMEOUT_SECONDS = 600


@functools.cache
def _version(compiler: str) -> bytes:
    return subprocess.run([compiler, "--version"], capture_output=True, check=True).stdout


def _compile(compiler: str, suffix: str, source: Path | str, *flags: str | Path) -> Path:
    files = [part for part in (source, *flags) if isinstance(part, Path) and part.is_file()]
    folders = {EXAMPLES, *(file.parent for file in files)}
    if suffix == ".c":
        folders.add(OPENCL_HOST.parent)
    headers = sorted(
        header for folder in folders for kind in ("*.h", "*.cuh") for header in folder.glob(kind)
    )
    digest = hashlib.sha256(_version(compiler) + repr((source, flags)).encode())
    for file in (*files, *headers):
        digest.update(file.read_bytes())

    name = source.stem if isinstance(source, Path) else "program"
    folder = PROGRAM_CACHE / f"{name}-{digest.hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / name
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in parallel
        if not program.exists():
            if isinstance(source, str):
                program.with_suffix(suffix).write_text(source)
                source = program.with_suffix(suffix)
            unfinished = program.with_suffix(".new")
            command: list[str | Path] = [compiler, "-O2", f"-I{EXAMPLES}", source, *flags, "-o", unfinished]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode:
                raise RuntimeError(f"{compiler} failed on {source}:\n{result.stdout}{result.stderr}")
            unfinished.rename(program)
    return program


def compile_cuda(source: Path | str, *flags: str | Path, nvcc: str = NVCC) -> Path:
    """Returns the program built from a .cu file (a Path) or from source text (a str).

    Programs are cached by the compiler, the flags, the sources and the headers beside them.
    A Path among the flags is a further source file.
    """
    return _compile(nvcc, ".cu", source, *flags)


def compile_hip(
    source: Path | str, *flags: str | Path, processors: Iterable[str] = ("gfx803", "gfx90a")
) -> Path:
    """As compile_cuda, with hipcc. The default processors are those of the presets."""
    return _compile("hipcc", ".cpp", source, *(f"--offload-arch={name}" for name in processors), *flags)


def compile_c(source: Path | str, *flags: str | Path) -> Path:
    """As compile_cuda, for a C program."""
    return _compile("cc", ".c", source, *flags)


def compile_opencl(source: Path | str, *flags: str | Path) -> Path:
    """As compile_cuda, for the host side of an OpenCL program. It can include tests/opencl/host.h."""
    return compile_c(source, "-O1", f"-I{OPENCL_HOST.parent}", *flags, "-lOpenCL", "-lm", "-pthread")


def example(name: str, *flags: str, nvcc: str = NVCC) -> Path:
    """Returns the program built from examples/NAME.cu."""
    return compile_cuda(EXAMPLES / f"{name}.cu", *flags, nvcc=nvcc)


def joined_examples(names: list[str]) -> str:
    """One program whose argument names the example to run, since compiling is mostly reading headers."""
    parts = [f"namespace {name}_example {{\n{(EXAMPLES / f'{name}.cu').read_text()}}}" for name in names]
    choices = [
        f'if (argv[1] == std::string("{name}")) return {name}_example::main(1, argv);' for name in names
    ]
    headers = ['#include "workload.h"', "#include <string>", "#include <utility>"]
    return "\n".join([*headers, *parts, "int main(int, char **argv) {", *choices, "return 2; }"])


def opencl_example(name: str) -> Path:
    """Returns the program built from examples/opencl/NAME.c."""
    return compile_opencl(EXAMPLES / "opencl" / f"{name}.c")


def microbenchmarks(api: str) -> Path:
    """The program that the build makes of bench/micro: for cuda, hip or opencl."""
    return BUILD / "libexec" / f"micro-{api}"


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    stats_text: str = ""

    @functools.cached_property
    def stats(self) -> dict[str, Any]:
        stats: dict[str, Any] = json.loads(self.stats_text)
        return stats

    @property
    def kernels(self) -> list[dict[str, Any]]:
        return list(self.stats["kernels"])

    @property
    def total(self) -> dict[str, Any]:
        return dict(self.stats["total"])

    @property
    def counters(self) -> dict[str, int]:
        """The counters summed over all kernels."""
        return dict(self.total["counters"])

    @property
    def rows(self) -> list[dict[str, str]]:
        """The statistics of a run with stats="csv"."""
        return list(csv.DictReader(self.stats_text.splitlines(keepends=True)))

    @property
    def figures(self) -> dict[str, float]:
        """What the microbenchmarks printed, by BENCHMARK[/VARIANT]:X."""
        return {
            f"{row['benchmark']}/{row['variant']}".rstrip("/") + f":{row['x']}": float(row["value"])
            for row in csv.DictReader(self.stdout.splitlines())
            if row["x"]
        }

    @property
    def repeatable_text(self) -> str:
        """The JSON's text without `host`, which must be the same on every run."""
        return self.stats_text[: self.stats_text.rindex('"host"')]

    def __repr__(self) -> str:
        return f"Result(status={self.status}, stdout={self.stdout[-2000:]!r}, stderr={self.stderr[-2000:]!r})"


def heddle(*arguments: object, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> Result:
    """Runs the command with exactly these arguments. `env` adds to the environment."""
    done = subprocess.run(
        [HEDDLE, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    return Result(done.returncode, done.stdout, done.stderr)


def run(
    program: Path | str,
    *arguments: object,
    gpu: Path | str | None = None,
    settings: Mapping[str, object] | None = None,
    functional: bool = False,
    threads: int = 1,
    options: Iterable[object] = (),
    stats: str = "json",
    env: Mapping[str, str] | None = None,
) -> Result:
    """Simulates a program and collects its statistics."""
    command = ["run", "--threads", threads, *options]
    if gpu:
        command += ["--gpu", gpu]
    if functional:
        command.append("--functional")
    for key, value in (settings or {}).items():
        command += ["--set", f"{key}={value}"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"stats.{stats}"
        result = heddle(*command, "--stats", path, "--", program, *arguments, env=env)
        if path.exists():
            result.stats_text = path.read_text(encoding="utf-8")
    return result
