import argparse
import sys
from collections import Counter

from . import __doc__ as description
from .checking import POCL, harsh_configuration, kind_of, modes_of, outcome_on, outcomes, shrink
from .configurations import FAMILIES
from .kernels import random_kernel

BATCH = 25  # kernels in a program, since starting the compilers takes longer than compiling one


def reduced(seed: int, gpu: str, mode: str, options: str, kind: str) -> str:
    def still_fails(source: str) -> bool:
        (outcome,) = outcomes({f"seed_{seed}": source}, gpu, mode, options).values()
        return kind_of(outcome) == kind

    kernel = random_kernel(seed)
    shrink(kernel, still_fails)
    return str(kernel)


def check_kernels(seeds: range, gpus: list[str], options: str, reduce: bool) -> bool:
    totals = {(gpu, mode): Counter[str]() for gpu in gpus for mode in modes_of(gpu)}
    doubtful = set()
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        kernels = {f"seed_{seed}": str(random_kernel(seed)) for seed in batch}
        for (gpu, mode), kinds in totals.items():
            found = outcomes(kernels, gpu, mode, options)
            for seed, name in zip(batch, kernels, strict=True):
                kind = kind_of(found[name])
                kinds[kind] += 1
                if kind != "right":
                    doubtful.add(seed)
                    print(name, "on", gpu, mode, found[name], flush=True)
                    if reduce:
                        print(reduced(seed, gpu, mode, options, kind), flush=True)
    for (gpu, mode), kinds in totals.items():
        print(gpu, mode, dict(kinds))
    print(len(seeds) - len(doubtful), "of", len(seeds), "kernels are right everywhere")
    # PoCL has faults of its own, and those are no failure of Heddle's.
    return all(set(kinds) <= {"right", "refused"} for (gpu, _), kinds in totals.items() if gpu != POCL)


def check_configurations(numbers: range, presets: list[str]) -> bool:
    kinds = Counter[str]()
    for number in numbers:
        for preset in presets:
            settings = harsh_configuration(preset, number)
            outcome = outcome_on(preset, settings)
            kinds[kind_of(outcome)] += 1
            if outcome != "right":
                print(number, "of", preset, outcome, *(f"{key}={value}" for key, value in settings.items()))
    print("configurations", dict(kinds))
    return set(kinds) <= {"right", "slow"}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["kernels", "configurations"])
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--gpu", action="append", help="a preset, or for kernels `pocl`; may be repeated")
    parser.add_argument("--options", default="", help="for clBuildProgram")
    parser.add_argument("--reduce", action="store_true", help="print a small kernel for each failure")
    arguments = parser.parse_args()
    numbers = range(arguments.first, arguments.last + 1)
    if arguments.what == "configurations":
        return int(not check_configurations(numbers, arguments.gpu or FAMILIES))
    gpus = arguments.gpu or [*FAMILIES, POCL]
    return int(not check_kernels(numbers, gpus, arguments.options, arguments.reduce))


sys.exit(main())
