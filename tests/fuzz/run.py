"""Runs the fuzzers one after another, each for some processor time. `make fuzz` calls this."""

import argparse
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

from fuzz.seeds import FUZZERS, dictionary, write_seeds

# As on a host with little memory: a library may survive a larger request, but Heddle's own code aborts.
SANITIZER_OPTIONS = "allocator_may_return_null=1:max_allocation_size_mb=256:malloc_context_size=12"
SECONDS_FOR_AN_INPUT = 30


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(program, name, seconds):
    """Returns whether it found nothing."""
    folder = program.parent.parent / "fuzzing" / name
    write_seeds(name, folder / "corpus", is_whole=True)
    (folder / "dictionary").write_text(dictionary(name))
    command = [program, "corpus", "-dict=dictionary", "-close_fd_mask=2"]
    command += [f"-timeout={SECONDS_FOR_AN_INPUT}", "-print_final_stats=1", "-print_funcs=0"]
    command += [f"-report_slow_units={SECONDS_FOR_AN_INPUT}"]
    environment = {**os.environ, "FUZZER": name, "ASAN_OPTIONS": SANITIZER_OPTIONS}
    start = processor_seconds()
    with (folder / "log").open("w") as log:
        fuzzer = subprocess.Popen(command, cwd=folder, env=environment, stderr=log)
        while fuzzer.poll() is None:
            ticks = Path(f"/proc/{fuzzer.pid}/stat").read_text().split()[13:15]
            if sum(map(int, ticks)) >= seconds * os.sysconf("SC_CLK_TCK"):
                fuzzer.terminate()
                fuzzer.wait()
            time.sleep(1)
    spent, text = processor_seconds() - start, (folder / "log").read_text(errors="replace")
    edges, runs = re.findall(r" cov: (\d+)", text), re.findall(r"number_of_executed_units: (\d+)", text)
    if "run interrupted" not in text or "Test unit written" in text or not edges:
        report = [line for line in text.splitlines() if not re.match(r"#\d", line)]
        print(*report[-100:], f"{name} failed; see {folder}", sep="\n")
        return False
    print(f"{name}: clean for {spent:.0f} s, {int(runs[-1]):,} inputs, {int(edges[-1]):,} edges", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("seconds", type=int)
    parser.add_argument("fuzzers", nargs="*", help=f"some of: {' '.join(FUZZERS)}")
    options = parser.parse_args()
    if unknown := set(options.fuzzers) - set(FUZZERS):
        parser.error(f"there is no fuzzer {min(unknown)}; choose from {', '.join(FUZZERS)}")
    results = [fuzz(options.program.resolve(), name, options.seconds) for name in options.fuzzers or FUZZERS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
