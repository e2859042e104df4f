"""Compares kernels on a simulated GPU, or on PoCL, with the host, and shrinks those that fail."""

import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import NVIDIA_PRESETS, TIMEOUT_SECONDS, Result, compile_c, compile_opencl, run

from .configurations import Group, random_configuration, settings_of
from .tree import STATEMENT, Node

FOLDER = Path(__file__).parent
FRAME = (FOLDER / "frame.h").read_text() + (FOLDER / "layout.h").read_text()
POCL = "pocl"  # in place of a GPU's name
POCL_ENVIRONMENT = {
    "OCL_ICD_VENDORS": "pocl.icd",
    # It is only a reference, so it compiles each kernel once and as quickly as it can.
    "POCL_WORK_GROUP_SPECIALIZATION": "0",
    "POCL_WORK_GROUP_METHOD": "loops",
    "POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable",
}
CL_BUILD_PROGRAM_FAILURE = -11
LIMIT = ["--max-instructions", 50_000_000]  # ends a loop that was compiled wrongly
MANY_CORES, SHORT_WINDOW = 200, 20

# A mode is options of `heddle run`. The checkers would find a race that the generator let through.
TIMED, FUNCTIONAL, CHECKED = "", "--functional", "--functional --check"
STACK = "--functional --set core.divergence=stack"

# Lone lanes first: what is wrong there has nothing to do with divergence.
RANGES = ("12x1", "3x100")


def modes_of(gpu: str) -> list[str]:
    if gpu == POCL:
        return [TIMED]
    # In machine code, an atomic that the compiler has made into a store looks like a race.
    return [TIMED, FUNCTIONAL] + [STACK, CHECKED] * (gpu in NVIDIA_PRESETS)


def command(
    source: str, options: str = "", first: int = 0, ranges: tuple[str, ...] = RANGES
) -> tuple[Path, list[str]]:
    """compare.c and its arguments. Raises RuntimeError if the source is not C."""
    flags = ["-O0", "-w", "-shared", "-fPIC", "-fsigned-char", "-ffp-contract=off", "-lm"]
    library = compile_c(FRAME + source, *flags)
    program = compile_opencl(FOLDER / "compare.c", "-rdynamic")
    return program, [f"{library}.c", str(library), f"-w {options}", str(first), *ranges]


def compare(source: str, gpu: str, mode: str, options: str, first: int) -> Result:
    program, arguments = command(source, options, first)
    if gpu != POCL:
        return run(program, *arguments, gpu=gpu, options=[*LIMIT, *mode.split()])
    done = subprocess.run(
        [program, *arguments],
        env={**os.environ, **POCL_ENVIRONMENT},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    return Result(done.returncode, done.stdout, done.stderr)


def outcomes(kernels: dict[str, str], gpu: str, mode: str = FUNCTIONAL, options: str = "") -> dict[str, str]:
    """For each named kernel: `right`, or `wrong`, `refused`, `crashed` (PoCL) or `stopped`, with details."""

    def outcomes_of(names: list[str]) -> dict[str, str]:
        return outcomes({name: kernels[name] for name in names}, gpu, mode, options)

    found: dict[str, str] = {}
    while len(found) < len(kernels):
        result = compare("".join(kernels.values()), gpu, mode, options, first=len(found))
        failure = f"stopped: status {result.status}, {result.stderr}"
        if gpu == POCL and result.status < 0:
            failure = f"crashed: signal {-result.status}"
        lines = re.findall(r"^(\w+) (right|wrong.*|)$", result.stdout, re.MULTILINE)
        if not lines or (result.status and lines[-1][1]):
            break  # in the build, or at the end, as after a checker's finding
        found |= {name: verdict or failure for name, verdict in lines}
    else:
        return found

    blamed = dict(re.findall(r"^error: kernel (\w+) (.*)", result.stderr, re.MULTILINE))
    if blamed:
        refusals = {name: f"refused: {reason}" for name, reason in blamed.items()}
        return refusals | outcomes_of([name for name in kernels if name not in blamed])
    if f"error is {CL_BUILD_PROGRAM_FAILURE}," in result.stderr:
        failure = f"refused: {result.stderr}"
    names = list(kernels)
    if len(names) == 1:
        return {names[0]: failure}
    found = outcomes_of(names[: len(names) // 2]) | outcomes_of(names[len(names) // 2 :])
    if set(found.values()) == {"right"}:
        found[names[0]] = f"{failure} (only with the others)"
    return found


def kind_of(outcome: str) -> str:
    return outcome.partition(":")[0]


def harsh_configuration(preset: str, number: int) -> dict[str, str]:
    """May change any setting, and leaves a core only the room that everything.cl needs."""
    settings = random_configuration(preset, number, keep=(), group=Group(16, registers=60, shared_bytes=1280))

    def value(name: str) -> int:
        return int(settings.get(name, settings_of(preset)[name].value))

    # Every window visits every core, so thousands of cores and millions of windows would take minutes.
    window = 2 * value("crossbar.latency") + value("l2.latency")
    if value("core.count") > MANY_CORES and (value("context.random_interval") or window < SHORT_WINDOW):
        settings["core.count"] = str(MANY_CORES)
    return settings


def outcome_on(preset: str, settings: dict[str, str]) -> str:
    """Of everything.cl, on one host thread and on two: `right`, `slow`, or else a failure."""
    program, arguments = command((FOLDER / "everything.cl").read_text(), ranges=("8x128", "11x70"))
    # Random context switches on a slow memory can multiply the work by thousands.
    limits = LIMIT + ["--max-seconds", 240] * (settings.get("context.random_interval", "0") != "0")
    results = []
    for threads in (1, 2):
        result = run(program, *arguments, gpu=preset, settings=settings, threads=threads, options=limits)
        if "stop reason: max_seconds" in result.stderr:
            return "slow"
        if result.status:
            return f"stopped: status {result.status}, {result.stderr}"
        if result.stdout != "everything right\n":
            return result.stdout.removeprefix("everything ").strip()
        results.append(result.repeatable_text)
    return "right" if results[0] == results[1] else "unrepeatable: the statistics depend on the threads"


def shrink(kernel: Node, still_fails: Callable[[str], bool]) -> None:
    """Replaces nodes by simpler ones, from the root down, for as long as the kernel fails."""

    def accepts(parent: Node, index: int, candidate: Node) -> bool:
        before = parent.children
        parent.children = (*before[:index], candidate, *before[index + 1 :])
        try:
            if still_fails(str(kernel)):
                return True
        except RuntimeError:
            pass  # a jump lost its target
        parent.children = before
        return False

    def visit(parent: Node, kinds: Callable[[str], bool]) -> None:
        for index in reversed(range(len(parent.children))):
            if kinds(parent.children[index].kind):
                while any(accepts(parent, index, node) for node in parent.children[index].simpler()):
                    pass
            visit(parent.children[index], kinds)

    visit(kernel, lambda kind: kind == STATEMENT)
    visit(kernel, lambda kind: kind not in ("function", "table"))
