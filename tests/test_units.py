"""Runs each cmocka program of tests/unit."""

import subprocess

import pytest
from harness import BUILD, ROOT, TIMEOUT_SECONDS


@pytest.mark.parametrize("name", sorted(source.stem for source in (ROOT / "tests" / "unit").glob("*.c")))
def test_unit(name):
    done = subprocess.run(
        [BUILD / "tests" / name],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
