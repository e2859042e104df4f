"""CLBlast's own tests, which hold its kernels to a BLAS on the host."""

import re

import pytest
from harness import run


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["h100", "mi210", "r9nano"])
@pytest.mark.parametrize("routine", ["axpy", "dot", "gemv", "gemm"])
def test_routine(routine, gpu):
    result = run(f"clblast_test_x{routine}", gpu=gpu, functional=True)
    assert result.status == 0, result
    assert sum(map(int, re.findall(r"(\d+) test\(s\) passed", result.stdout))) > 100
    assert set(re.findall(r"(\d+) test\(s\) failed", result.stdout)) == {"0"}
