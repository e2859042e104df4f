"""A seeded slice of each fuzzer. `make fuzz` runs them at length."""

import os
import subprocess

import pytest
from fuzz.run import SANITIZER_OPTIONS
from fuzz.seeds import FUZZERS, dictionary, write_seeds
from harness import BUILD, TIMEOUT_SECONDS

MUTANTS = 1000


@pytest.mark.parametrize("fuzzer", FUZZERS)
def test_mutants_are_accepted_or_refused_with_a_cause(fuzzer, tmp_path):
    seeds = write_seeds(fuzzer, tmp_path / "seeds", is_whole=False)
    done = subprocess.run(
        [BUILD / "tests" / "fuzz_slice", fuzzer, str(MUTANTS), *seeds],
        cwd=tmp_path,
        env={**os.environ, "ASAN_OPTIONS": SANITIZER_OPTIONS},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    accepted_seeds, accepted_mutants = map(int, done.stdout.split())
    assert accepted_seeds and 0 < accepted_mutants < MUTANTS
    assert dictionary(fuzzer)
