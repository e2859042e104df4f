"""Measures long programs, with bench/long.cu. Run it as `PYTHONPATH=tests python3 bench/long.py`.

Parts:
  sampling  --sample against the full run: the error in cycles, and processor time, with --functional's
  warming   the cycles of single launches that --time-kernels chooses, against the same in the full run
  scaling   processor time and peak memory with ten times the launches, allocations, events, streams or memory

Times are of the program and the command together, on one thread. Compare only figures from one sitting.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import AMD_PRESETS, HEDDLE, compile_cuda, compile_hip

SOURCE = Path(__file__).with_suffix(".cu")
SIZES = {
    "stencil": 256,
    "vectors": 131072,
    "solve": 16384,
    "sparse": 8192,
    "transposes": 256,
    "search": 16384,
    "shrink": 192,
    "products": 96,
    "surprises": 32768,
    "concurrent": 8192,
}
CHOSEN = [5, 22, 38, 39]

# Each is run with a tenth of its last argument too.
GROWING = {
    "launches": [100000],
    "allocations": [100000],
    "pooled": [100000],
    "events": [100000],
    "streams": [100000],
    "memory": [8192, 80],
}

# The command's peak is read before it ends, since the kernel adds its children's afterwards.
REPORT_PEAKS = '"$@" && grep VmHWM /proc/$PPID/status'


@dataclass
class Run:
    seconds: float
    checksum: str
    peak_megabytes: float  # of the larger process
    command_megabytes: float
    rows: list[dict[str, str]]

    @property
    def cycles(self) -> int:
        return sum(int(row["cycles"]) for row in self.rows)


def measure(gpu: str, flags: list[str], arguments: list[object], reads_rows: bool = True) -> Run:
    program = (compile_hip if gpu in AMD_PRESETS else compile_cuda)(SOURCE)
    command = [HEDDLE, "run", "--threads=1", f"--gpu={gpu}", *flags]
    command += ["--stats=stats.csv"] * reads_rows + ["sh", "-c", REPORT_PEAKS, "sh", program]
    with tempfile.TemporaryDirectory() as folder:
        words = list(map(str, [*command, *arguments]))
        with subprocess.Popen(
            words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{arguments} failed:\n{output}")
        lines = (Path(folder) / "stats.csv").read_text().splitlines() if reads_rows else []
    return Run(
        usage.ru_utime + usage.ru_stime,
        output.split()[0],
        usage.ru_maxrss * 1024 / 1e6,
        int(output.split("VmHWM:")[1].split()[0]) * 1024 / 1e6,
        list(csv.DictReader(lines)),
    )


def error(value: float, wanted: float) -> str:
    return f"{100 * (value / wanted - 1):+.2f}%"


def sampling(options: argparse.Namespace) -> None:
    print("program       timed    error     full  sampled  faster functional")
    for name in options.programs or SIZES:
        arguments = [name, options.launches, SIZES[name] * options.scale]
        full, sampled = (
            measure(options.gpu, [*options.flags, *more], arguments) for more in ([], ["--sample"])
        )
        if sampled.checksum != full.checksum:
            sys.exit(f"{name} has other results with --sample")
        functional = measure(options.gpu, [*options.flags, "--functional"], arguments)
        timed = sum(row["timing"] == "timed" for row in sampled.rows)
        print(
            f"{name:12} {timed:6} {error(sampled.cycles, full.cycles):>8} {full.seconds:7.2f}s "
            f"{sampled.seconds:7.2f}s {full.seconds / sampled.seconds:6.1f}x {functional.seconds:9.2f}s"
        )


def warming(options: argparse.Namespace) -> None:
    print(f"{'program':12} error of launches {CHOSEN}")
    choice = "--time-kernels=" + ",".join(map(str, CHOSEN))
    for name in options.programs or [name for name in SIZES if name != "concurrent"]:
        arguments = [name, max(CHOSEN) + 1, SIZES[name] * options.scale]
        full, chosen = (measure(options.gpu, [*options.flags, *more], arguments) for more in ([], [choice]))
        errors = (error(int(chosen.rows[n]["cycles"]), int(full.rows[n]["cycles"])) for n in CHOSEN)
        print(f"{name:12}", *(f"{each:>8}" for each in errors))


def scaling(options: argparse.Namespace) -> None:
    print(f"{'program':36} {'seconds':>13} {'ratio':>6} {'peak MB':>11} {'command MB':>11}")
    for name in options.programs or GROWING:
        *fixed, most = GROWING[name]
        for flags in [[], ["--stats=stats.json"]] if name == "launches" else [[]]:
            small, large = (
                measure(options.gpu, [*options.flags, *flags], [name, *fixed, count], reads_rows=False)
                for count in (most // 10, most)
            )
            print(
                f"{' '.join([name, str(most), *flags]):36} {small.seconds:6.2f} {large.seconds:6.2f} "
                f"{large.seconds / small.seconds:6.1f} "
                f"{small.peak_megabytes:5.0f} {large.peak_megabytes:5.0f} "
                f"{small.command_megabytes:5.0f} {large.command_megabytes:5.0f}"
            )


def main() -> None:
    parts = {part.__name__: part for part in (sampling, warming, scaling)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--programs", nargs="+", choices=[*SIZES, *GROWING], help="of one part")
    parser.add_argument("--gpu", default="h100")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--launches", type=int, default=1000, help="for sampling")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the sizes")
    options = parser.parse_args()
    options.flags = [f"--set={setting}" for setting in options.set]
    for name in options.parts:
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
