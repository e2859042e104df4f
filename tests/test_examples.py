"""Every example checks its own answer."""

import pytest
from harness import EXAMPLES, NVIDIA_PRESETS, example, run

NAMES = sorted(path.stem for path in EXAMPLES.glob("*.cu"))

# The oldest generation and the newest are enough for the quick tests.
PRESET_CASES = [
    pytest.param(gpu, marks=[] if gpu in ("v100", "h100") else pytest.mark.long) for gpu in NVIDIA_PRESETS
]


def passing_run(program, **options):
    result = run(program, **options)
    assert (result.status, result.stdout) == (0, "PASS\n"), result
    return result


def counts(result):
    return [(kernel["warp_instructions"], kernel["thread_instructions"]) for kernel in result.kernels]


@pytest.mark.parametrize("gpu", PRESET_CASES)
@pytest.mark.parametrize("name", NAMES)
def test_both_modes_on_every_preset(name, gpu):
    timed = passing_run(example(name), gpu=gpu)
    functional = passing_run(example(name), gpu=gpu, functional=True)
    assert counts(timed) == counts(functional) or name == "bfs"  # whose threads race
