"""Whole programs on several host threads. `make test-threads` runs these under ThreadSanitizer."""

import pytest
from harness import EXAMPLES, compile_hip, example, opencl_example, run

pytestmark = pytest.mark.long

SMALL = {"core.count": 20}
PROGRAMS = {
    "atomics": lambda: (example("histogram"), "h100", SMALL),
    "many launches": lambda: (example("bfs"), "v100", SMALL),
    "scattered stores": lambda: (example("transpose"), "a100", {**SMALL, "l1.write_policy": "back"}),
    "context switches": lambda: (example("stencil"), "v100", {**SMALL, "context.random_interval": 2000}),
    "wait counters": lambda: (compile_hip(EXAMPLES / "reduce.cu"), "mi210", SMALL),
    "clauses": lambda: (opencl_example("histogram"), "hd5870", {}),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_threads_change_nothing(name):
    program, gpu, settings = PROGRAMS[name]()
    results = [run(program, gpu=gpu, settings=settings, threads=threads) for threads in (2, 5)]
    for result in results:
        assert "ThreadSanitizer" not in result.stderr, result
        assert result.status == 0, result
        assert "PASS" in result.stdout, result
    assert results[0].repeatable_text == results[1].repeatable_text
