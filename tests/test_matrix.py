"""The matrix instructions: their results, their cost, and the GPUs that refuse them."""

import harness
import pytest

PROGRAMS = harness.ROOT / "tests" / "cuda" / "matrix"


def probe(command, settings=None, gpu="a100"):
    """Runs "KERNEL BLOCKS THREADS ROUNDS PITCH" as probes.cu describes."""
    program = harness.compile_cuda(PROGRAMS / "probes.cu", "-arch=compute_89")
    return harness.run(program, *command.split(), gpu=gpu, settings=settings)


def check(name, **options):
    result = harness.run(harness.compile_cuda(PROGRAMS / f"{name}.cu", "-arch=compute_90"), **options)
    assert (result.status, result.stdout) == (0, "PASS\n"), result


@pytest.mark.parametrize("name", ["mma", "wmma"])
@pytest.mark.parametrize("functional", [False, True], ids=["timed", "functional"])
def test_every_form_gives_the_hosts_answer(name, functional):
    check(name, functional=functional)


@pytest.mark.parametrize("name", ["mma", "wmma"])
def test_so_it_does_without_vectors_or_the_assemblers_passes(name):
    settings = {"assembler.fold": "false", "assembler.schedule": "false", "core.divergence": "stack"}
    check(name, functional=True, settings=settings, env={"HEDDLE_VECTOR": "baseline"})


# The A100's data sheet gives these for 108 cores at 1,410 MHz, with a multiply-add as two operations.
@pytest.mark.parametrize(
    ("kernel", "multiply_adds", "tera_operations"),
    [
        ("f16", 16 * 8 * 16, 312),
        ("bf16", 16 * 8 * 16, 312),
        ("tf32", 16 * 8 * 8, 156),
        ("f64", 8 * 8 * 4, 19.5),
        ("s8", 16 * 8 * 32, 624),
        ("s4", 16 * 8 * 64, 1248),
        ("b1", 16 * 8 * 256, 4992),
        ("sparse", 16 * 8 * 32, 624),
        ("wmma", 16 * 16 * 16, 312),
    ],
)
def test_a_stream_of_products_reaches_the_peak_rate(kernel, multiply_adds, tera_operations):
    short, long = (probe(f"{kernel} 1 256 {rounds} 0").total["cycles"] for rounds in (16, 80))
    per_cycle = 8 * 4 * 64 * multiply_adds / (long - short)
    assert 2 * per_cycle * 108 * 1410e6 / 1e12 == pytest.approx(tera_operations, rel=0.03)


@pytest.mark.parametrize(("kernel", "tiles"), [("x1", 1), ("x2", 2), ("x4", 4), ("wmma_load", 4)])
@pytest.mark.parametrize(("pitch", "passes"), [(48, 1), (32, 2), (128, 8)])
def test_a_load_is_one_access_with_a_pass_for_each_tile_and_conflict(kernel, tiles, pitch, passes):
    none, ten = (probe(f"{kernel} 1 32 {rounds} {pitch}").counters for rounds in (0, 10))
    assert ten["shared.loads"] == 10
    assert ten["lsu.busy_cycles"] - none["lsu.busy_cycles"] == 10 * tiles * passes
    assert ten["shared.bank_conflicts"] == 10 * tiles * (passes - 1)


@pytest.mark.parametrize("kernel", ["f16", "wmma", "wmma_load"])
def test_a_gpu_without_a_matrix_unit_refuses_at_once(kernel):
    result = probe(f"{kernel} 1 32 1 32", {"core.matrix_unit": "false", "gpu.name": "Plain"})
    assert result.status != 0
    assert not result.kernels
    assert "mma." in result.stderr
    assert "Plain has none (core.matrix_unit is off)" in result.stderr


@pytest.mark.parametrize(
    ("kernel", "gpu", "needed"),
    [("bf16", "v100", 80), ("tf32", "v100", 80), ("x4", "v100", 75), ("e4m3", "a100", 89)],
)
def test_a_gpu_refuses_the_forms_of_later_ones(kernel, gpu, needed):
    result = probe(f"{kernel} 1 32 1 16", gpu=gpu)
    assert result.status != 0
    assert f"it needs gpu.compute_capability {needed}" in result.stderr


@pytest.mark.parametrize(
    ("command", "error", "message"),
    [
        ("f16 1 20 1 0", "cudaErrorIllegalInstruction", "needs all 32 lanes, and 20 execute it"),
        ("x4 1 32 1 8", "cudaErrorMisalignedAddress", "ldmatrix"),
        ("wmma_load 1 32 1 65536", "cudaErrorIllegalAddress", "wmma.load"),
    ],
)
def test_a_kernels_mistake_is_named(command, error, message):
    result = probe(command)
    assert result.stdout == f"{error}\n"
    assert message in result.stderr
