"""Runs kernels written in GCN assembly, for the tests of the compute unit."""

import functools
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness

PROCESSORS = {"r9nano": "gfx803", "mi210": "gfx90a"}

# s2 is the work-group's number and v0 the thread's. s[4:5] and v[2:3] point at the buffer. v1 is the offset
# of the thread's own word, and v[4:5] points there.
KERNEL = """
.text
.globl {name}
.p2align 8
.type {name}, @function
{name}:
    s_load_dwordx2 s[4:5], s[0:1], 0
    s_mov_b32 m0, -1
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v2, s4
    v_mov_b32 v3, s5
    v_or_b32 v4, v2, v1
    v_mov_b32 v5, s5
{code}
    s_endpgm
.size {name}, . - {name}
.rodata
.p2align 6
.amdhsa_kernel {name}
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr {probe.vgprs}
    .amdhsa_next_free_sgpr {probe.sgprs}
    .amdhsa_group_segment_fixed_size {probe.lds}
    {accumulators}
.end_amdhsa_kernel
"""
METADATA = """
  - {{.name: {name}, .symbol: {name}.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8,
     .group_segment_fixed_size: {probe.lds}, .private_segment_fixed_size: 0, .wavefront_size: 64,
     .sgpr_count: {probe.sgprs}, .vgpr_count: {probe.vgprs}, .max_flat_workgroup_size: 1024,
     .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}}]}}"""


@dataclass(frozen=True)
class Probe:
    code: str = ""  # `;` separates instructions
    groups: int = 1
    threads: int = 64
    vgprs: int = 24
    sgprs: int = 32
    lds: int = 0
    own_stream: bool = False


def repeat(count, code):
    return f".rept {count}; {code}; .endr"


def loop(trips, code):
    return f"s_mov_b32 s3, {trips}; 1: {code}; s_sub_u32 s3, s3, 1; s_cmp_lg_u32 s3, 0; s_cbranch_scc1 1b"


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory()


@functools.cache
def _launcher():
    return harness.compile_c(
        harness.ROOT / "tests" / "gcn" / "launch.c", "-D__HIP_PLATFORM_AMD__", "-lamdhip64"
    )


@functools.cache
def _assemble(probes, processor):
    kernels, metadata = "", ""
    for number, probe in enumerate(probes):
        fields = {"name": f"probe{number}", "probe": probe, "code": probe.code.replace(";", "\n")}
        first_accumulator = min(probe.vgprs, 256) // 4 * 4
        accumulators = f".amdhsa_accum_offset {first_accumulator}" if processor == "gfx90a" else ""
        kernels += KERNEL.format(**fields, accumulators=accumulators)
        metadata += METADATA.format(**fields)
    note = f"amdhsa.version: [1, 2]\namdhsa.kernels:{metadata}"
    text = f"{kernels}.amdgpu_metadata\n{note}\n.end_amdgpu_metadata\n"
    path = Path(tempfile.mkdtemp(dir=_folder().name)) / "probes.co"
    assembler = ["llvm-mc-19", "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-filetype=obj"]
    subprocess.run([*assembler, "-o", path.with_suffix(".o")], input=text, text=True, check=True)
    subprocess.run(["ld.lld-19", "-shared", path.with_suffix(".o"), "-o", path], check=True)
    return path


def simulate(probes, settings=None, *, gpu="r9nano", launches=1, status=0, **options):
    """Launches each probe `launches` times in a row."""
    distinct = tuple(dict.fromkeys(probes))
    words = []
    for probe in probes:
        name = f"{'&' * probe.own_stream}probe{distinct.index(probe)}"
        words += [name, probe.groups, probe.threads] * launches
    code = _assemble(distinct, PROCESSORS[gpu])
    result = harness.run(_launcher(), code, *words, gpu=gpu, settings=settings, **options)
    assert status is None or result.status == status, result
    return result


def warm_kernels(probes, settings=None, **options):
    """The statistics of each probe's second launch, which finds its code cached and its data in the L2."""
    return simulate(probes, settings, launches=2, **options).kernels[1::2]
