"""Seeded random valid configurations, drawn from the settings and ranges that `heddle config` prints.

This prints configuration 7 of h100, a KEY=VALUE to a line, so that two builds can be compared on it:

    PYTHONPATH=tests python3 -m random_programs.configurations h100 7 | sed 's/^/--set /'

From Python, that is `harness.run(program, gpu="h100", settings=random_configuration("h100", 7))`. By default
it still runs the preset's programs: the settings of PROGRAM_SEES stay, and a core has room for a USUAL_GROUP.
"""

import argparse
import functools
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from random import Random

from harness import heddle

FAMILIES = ["h100", "mi210", "hd5870"]  # a preset for each instruction set
PROGRAM_SEES = ("gpu.processor", "gpu.compute_capability", "core.warp_size", "memory.size")
SHARES_CHANGED = (0.05, 0.2, 0.5, 1.0)
UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
AMOUNT = r"\d+(?:[KMG]iB)?"
MAX_REDRAWS = 2000

# What can cure a lack of room, by a word of `heddle occupancy`'s complaint.
CAPACITIES = {
    "scalar": ["core.scalar_registers", "core.scalar_register_granule", "core.subcores"],
    "registers": ["core.registers", "core.register_granule", "core.subcores"],
    "shared": ["shared.size", "shared.reserved", "shared.group_granule", "l1.size", "l1.ways"],
    "": ["core.max_threads", "core.max_group_threads"],
}


@dataclass(frozen=True)
class Group:
    """What a work-group takes of a core."""

    threads: int
    registers: int
    shared_bytes: int
    scalar_registers: int = 104


USUAL_GROUP = Group(threads=256, registers=60, shared_bytes=16 << 10)


def amount(text: str) -> int:
    unit = text.lstrip("0123456789")
    return int(text.removesuffix(unit)) * UNITS[unit]


@dataclass(frozen=True)
class Setting:
    value: str  # the preset's
    allowed: str  # a range, or words between bars

    def draw(self, random: Random) -> str:
        """An end of the range, a value of any magnitude within it, or one near the preset's."""
        bounds = re.match(f"({AMOUNT}) to ({AMOUNT})", self.allowed)
        if not bounds:
            return random.choice(self.allowed.split("|"))
        least, most = map(amount, bounds.groups())
        anywhere = math.exp(random.uniform(math.log(least + 1), math.log(most + 2))) - 1
        near = (amount(self.value) + 1) * 2 ** random.uniform(-3, 2)
        (number,) = random.choices([least, most, anywhere, near], weights=[2, 1, 3, 4])
        whole = min(max(int(number), least), most)
        return str(1 << round(math.log2(whole)) if "a power of two" in self.allowed else whole)


@functools.cache
def settings_of(preset: str) -> dict[str, Setting]:
    """All but those that are text."""
    rows = re.findall(r"^\w+ = (.*?) +# (\S+): .* \((.*)\)$", heddle("config", preset).stdout, re.MULTILINE)
    return {name: Setting(value, allowed) for value, name, allowed in rows if not allowed.startswith("text")}


def to_blame(preset: str, settings: dict[str, str], group: Group) -> list[str]:
    """The settings for which Heddle refuses the configuration, or the group. Empty if it takes both."""
    options = [f"--set={name}={value}" for name, value in settings.items()]
    options += [f"--block={group.threads}", f"--registers={group.registers}"]
    options += [f"--shared={group.shared_bytes}"]
    if settings.get("gpu.processor", settings_of(preset)["gpu.processor"].value).startswith("gfx"):
        options.append(f"--scalar-registers={group.scalar_registers}")
    result = heddle("occupancy", "--gpu", preset, *options)
    if result.status == 0 and "refused" not in result.stdout:
        return []
    complaint = result.stderr or result.stdout.partition("limited by")[2]
    named = [name for name in re.findall(r"\w+\.\w+", complaint) if name in settings_of(preset)]
    return sorted(set(named)) or next(names for word, names in CAPACITIES.items() if word in complaint)


def random_configuration(
    preset: str, number: int, *, keep: Collection[str] = PROGRAM_SEES, group: Group = USUAL_GROUP
) -> dict[str, str]:
    """The settings in which configuration `number` differs from its preset."""
    table = {name: setting for name, setting in settings_of(preset).items() if name not in keep}
    share = SHARES_CHANGED[number % len(SHARES_CHANGED)]
    # Each setting has its own stream, so that a new one leaves the others' values alone.
    streams = {name: Random(f"{preset} {number} {name}") for name in table}
    settings = {name: table[name].draw(random) for name, random in streams.items() if random.random() < share}
    chooser = Random(f"{preset} {number}")
    for _ in range(MAX_REDRAWS):
        blamed = to_blame(preset, settings, group)
        if not blamed:
            return {name: settings[name] for name in table if name in settings}
        name = chooser.choice([name for name in blamed if name in table])
        settings[name] = table[name].draw(streams[name])
    raise RuntimeError(f"configuration {number} of {preset} is still refused for {blamed}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("preset")
    parser.add_argument("number", type=int)
    arguments = parser.parse_args()
    for pair in random_configuration(arguments.preset, arguments.number).items():
        print(*pair, sep="=")
