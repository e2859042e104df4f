"""Times Heddle on the programs of examples/. Run it as `make bench BENCH_FLAGS=...`.

Parts:
  speed    millions of warp instructions a second on one thread, timed and functional, and peak memory
  threads  two threads, and four for each processor, against one; each program runs for --seconds or more
  vendors  millions of instructions a CPU second, built for CUDA on --gpu and for HIP on --amd-gpu
  bundles  millions of bundles a second on --vliw-gpu against warp instructions on --ptx-gpu, in OpenCL
  checking processor time of a functional run with --check against one without
  scaling  time per instruction and peak memory with ten times the work

Times are the wall time inside the simulator, the best of --repeats; `vendors` and `checking` take the whole
run's processor time. They depend on the machine and its load, so compare only figures from one sitting.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import EXAMPLES, HEDDLE, OPENCL_EXAMPLES, compile_hip, example, opencl_example

LARGE_SCALE = 10
CHECK_FAILED = 123  # as it does for bfs


@dataclass
class Measurement:
    seconds: float
    instructions: int
    peak_megabytes: float
    cpu_seconds: float
    bundles: int

    @property
    def rate(self) -> float:
        """Millions of warp instructions a second."""
        return self.instructions / self.seconds / 1e6


@dataclass
class Workload:
    program: Path
    gpu: str
    options: argparse.Namespace

    def measure_once(self, flags: list[str], scale: int) -> Measurement:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "stats.json"
            command = [HEDDLE, "run", "--gpu", self.gpu, "--stats", path, *flags, self.program, scale]
            with subprocess.Popen(
                list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            ) as process:
                output = process.stdout.read() if process.stdout else ""
                _, status, usage = os.wait4(process.pid, 0)
            has_findings = "--check" in flags and os.waitstatus_to_exitcode(status) == CHECK_FAILED
            if (status and not has_findings) or "PASS" not in output:
                sys.exit(f"{self.program.name} failed:\n{output}")
            stats = json.loads(path.read_text())
        return Measurement(
            stats["host"]["seconds"],
            stats["total"]["warp_instructions"],
            usage.ru_maxrss * 1024 / 1e6,
            usage.ru_utime + usage.ru_stime,
            stats["total"].get("clauses", {}).get("bundles", 0),
        )

    def measure(self, threads: int = 1, scale: int = 1, functional: bool = False) -> Measurement:
        flags = [f"--threads={threads}"] + ["--functional"] * functional
        runs = [self.measure_once(flags, scale) for _ in range(self.options.repeats)]
        return min(runs, key=lambda run: run.seconds)


def speed(workload: Workload) -> dict[str, float]:
    timed, functional = workload.measure(), workload.measure(functional=True)
    return {
        "timed M/s": timed.rate,
        "functional M/s": functional.rate,
        "timed MB": timed.peak_megabytes,
        "functional MB": functional.peak_megabytes,
    }


def threads(workload: Workload) -> dict[str, float]:
    scale, one = 1, workload.measure()
    while one.seconds < workload.options.seconds:
        scale = math.ceil(1.1 * scale * workload.options.seconds / one.seconds)
        one = workload.measure(scale=scale)
    too_many = 4 * len(os.sched_getaffinity(0))
    two, crowd = (workload.measure(threads=count, scale=scale) for count in (2, too_many))
    return {
        "scale": scale,
        "1 thread s": one.seconds,
        "2 threads s": two.seconds,
        "speed-up": one.seconds / two.seconds,
        "crowded speed-up": one.seconds / crowd.seconds,
    }


def vendors(workload: Workload) -> dict[str, float]:
    options = workload.options
    for_amd = Workload(compile_hip(EXAMPLES / f"{workload.program.name}.cu"), options.amd_gpu, options)
    # Taking turns puts both under the same load.
    pairs = [
        [each.measure_once(["--threads=1"], 1) for each in (workload, for_amd)]
        for _ in range(options.repeats)
    ]
    ptx, gcn = (
        max(run.instructions / run.cpu_seconds / 1e6 for run in runs) for runs in zip(*pairs, strict=True)
    )
    return {"PTX M/s": ptx, "GCN M/s": gcn, "GCN / PTX": gcn / ptx}


def bundles(workload: Workload) -> dict[str, float]:
    options = workload.options
    on_vliw = Workload(workload.program, options.vliw_gpu, options)
    pairs = [
        [each.measure_once(["--threads=1"], 1) for each in (workload, on_vliw)]
        for _ in range(options.repeats)
    ]
    ptx = max(run.rate for run, _ in pairs)
    vliw = max(run.bundles / run.seconds / 1e6 for _, run in pairs)
    return {"PTX M/s": ptx, "bundles M/s": vliw, "bundles / PTX": vliw / ptx}


def checking(workload: Workload) -> dict[str, float]:
    pairs = [
        [workload.measure_once(["--functional", *flags], 1) for flags in ([], ["--check"])]
        for _ in range(workload.options.repeats)
    ]
    plain, checked = (min(runs, key=lambda run: run.cpu_seconds) for runs in zip(*pairs, strict=True))
    return {
        "plain s": plain.cpu_seconds,
        "checked s": checked.cpu_seconds,
        "checked / plain": checked.cpu_seconds / plain.cpu_seconds,
        "checked MB": checked.peak_megabytes,
    }


def scaling(workload: Workload) -> dict[str, float]:
    small, large = workload.measure(), workload.measure(scale=LARGE_SCALE)
    return {
        "x1 M/s": small.rate,
        f"x{LARGE_SCALE} M/s": large.rate,
        "slow-down": small.rate / large.rate,
        "x1 MB": small.peak_megabytes,
        f"x{LARGE_SCALE} MB": large.peak_megabytes,
    }


Part = Callable[[Workload], dict[str, float]]
PARTS: dict[str, Part] = {
    part.__name__: part for part in (speed, threads, vendors, bundles, checking, scaling)
}


def print_row(label: str, cells: list[str]) -> None:
    print(f"{label:14}" + "".join(f"{cell:>18}" for cell in cells), flush=True)


def print_part(name: str, workloads: list[Workload]) -> None:
    rows: list[dict[str, float]] = []
    for workload in workloads:
        row = PARTS[name](workload)
        if not rows:
            print_row(name, list(row))
        rows.append(row)
        print_row(workload.program.name, [f"{value:.2f}" for value in row.values()])
    means = [statistics.geometric_mean(row[column] for row in rows) for column in rows[0]]
    print_row("geometric mean", [f"{mean:.2f}" for mean in means])
    print()


def workloads_of(part: str, options: argparse.Namespace) -> list[Workload]:
    if part == "bundles":
        names = [name for name in options.programs if name in OPENCL_EXAMPLES]
        return [Workload(opencl_example(name), options.ptx_gpu, options) for name in names]
    return [Workload(example(name), options.gpu, options) for name in options.programs]


def main() -> None:
    names = sorted(source.stem for source in EXAMPLES.glob("*.cu"))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--programs", nargs="+", choices=names, default=names)
    parser.add_argument("--gpu", default="v100")
    parser.add_argument("--amd-gpu", default="mi210")
    parser.add_argument("--ptx-gpu", default="h100")
    parser.add_argument("--vliw-gpu", default="hd5870")
    parser.add_argument("--repeats", type=int, choices=range(1, 100), default=2, metavar="N")
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()

    for part in options.parts:
        workloads = workloads_of(part, options)
        if workloads:
            print_part(part, workloads)


if __name__ == "__main__":
    main()
