"""Runs the kernels of cuda/model/probes.cu and the microbenchmarks, for the tests of the timing model."""

import csv
import functools

import harness

MICROBENCHMARKS = harness.ROOT / "bench" / "micro"
MODEL = harness.ROOT / "tests" / "cuda" / "model"


@functools.cache
def _program(name):
    if (MICROBENCHMARKS / f"{name}.cu").exists():
        return harness.compile_cuda(MICROBENCHMARKS / f"{name}.cu"), True
    if name == "units":
        return harness.compile_cuda(
            MODEL / "units.cu", "-arch=sm_80", "-include", MODEL.parent / "check.h"
        ), True
    return harness.compile_cuda(MODEL / "probes.cu"), False


def simulate(command, settings=None, *, status=0, **options):
    """Runs "MICROBENCHMARK ARGUMENTS", "units ...", or "KERNEL BLOCKS THREADS A ..." of probes.cu."""
    words = command.split()
    program, is_microbenchmark = _program(words[0])
    result = harness.run(program, *words[is_microbenchmark:], settings=settings, **options)
    assert status is None or result.status == status, result
    return result


def table(result):
    """A microbenchmark's CSV, as {first column: {column: number}}."""
    header, *rows = csv.reader(result.stdout.splitlines())
    return {row[0]: dict(zip(header[1:], map(float, row[1:]), strict=True)) for row in rows}
