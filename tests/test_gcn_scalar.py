"""GCN's scalar instructions, against references that work on whole numbers and on lists of bits."""

import itertools
import operator
import random
from dataclasses import dataclass

import pytest
from wave_probes import Probe, simulate


def signed(value, width):
    return value % 2**width - (value >> (width - 1) & 1) * 2**width


def bits(value, width):
    return [value >> index & 1 for index in range(width)]


def number(digits):
    return sum(digit << index for index, digit in enumerate(digits))


def find(digits, wanted):
    return digits.index(wanted) if wanted in digits else -1


def quads(value, width):
    return [value >> first & 15 != 0 for first in range(0, width, 4)]


def field(value, place, width, extends):
    digits = bits(signed(value, width) if extends else value, 192)[place % width :][: place >> 16 & 127]
    return signed(number(digits), len(digits)) if extends and digits else number(digits)


@dataclass
class State:
    a: int
    b: int
    d: int
    scc: int
    exec: int


def nonzero(value, width):
    return {"d": value, "scc": value % 2**width != 0}


def carries(value):
    return {"d": value, "scc": not 0 <= value < 2**32}


def overflows(value):
    return {"d": value, "scc": not -(2**31) <= value < 2**31}


def choose(first, state):
    return {"d": state.a if first else state.b, "scc": first}


LOGIC = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
}
TESTS = {
    "eq": operator.eq,
    "lg": operator.ne,
    "gt": operator.gt,
    "ge": operator.ge,
    "lt": operator.lt,
    "le": operator.le,
}


def of_width(w):
    """Each is an instruction with its operands, and what it changes. Capitals are pairs of registers."""
    d, a, b = "DAB" if w == 64 else "dab"
    for name, function in LOGIC.items():
        yield f"s_{name}_b{w} {d} {a} {b}", lambda s, f=function: nonzero(f(s.a, s.b), w)
    yield from {
        f"s_mov_b{w} {d} {a}": lambda s: {"d": s.a},
        f"s_cmov_b{w} {d} {a}": lambda s: {"d": s.a} if s.scc else {},
        f"s_cselect_b{w} {d} {a} {b}": lambda s: choose(s.scc, s),
        f"s_not_b{w} {d} {a}": lambda s: nonzero(~s.a, w),
        f"s_wqm_b{w} {d} {a}": lambda s: nonzero(number(q for q in quads(s.a, w) for _ in range(4)), w),
        f"s_quadmask_b{w} {d} {a}": lambda s: nonzero(number(quads(s.a, w)), w),
        f"s_brev_b{w} {d} {a}": lambda s: {"d": number(bits(s.a, w)[::-1])},
        f"s_lshl_b{w} {d} {a} b": lambda s: nonzero(s.a * 2 ** (s.b % w), w),
        f"s_lshr_b{w} {d} {a} b": lambda s: nonzero(s.a // 2 ** (s.b % w), w),
        f"s_ashr_i{w} {d} {a} b": lambda s: nonzero(signed(s.a, w) // 2 ** (s.b % w), w),
        f"s_bfm_b{w} {d} a b": lambda s: {"d": number([0] * (s.b % w) + [1] * (s.a % w))},
        f"s_bfe_u{w} {d} {a} b": lambda s: nonzero(field(s.a, s.b, w, False), w),
        f"s_bfe_i{w} {d} {a} b": lambda s: nonzero(field(s.a, s.b, w, True), w),
        f"s_bcnt0_i32_b{w} d {a}": lambda s: nonzero(bits(s.a, w).count(0), 32),
        f"s_bcnt1_i32_b{w} d {a}": lambda s: nonzero(bits(s.a, w).count(1), 32),
        f"s_ff0_i32_b{w} d {a}": lambda s: {"d": find(bits(s.a, w), 0)},
        f"s_ff1_i32_b{w} d {a}": lambda s: {"d": find(bits(s.a, w), 1)},
        f"s_flbit_i32_b{w} d {a}": lambda s: {"d": find(bits(s.a, w)[::-1], 1)},
        f"s_flbit_i32{'_i64' * (w == 64)} d {a}": lambda s: {
            "d": find(bits(s.a, w)[::-1], 1 - (s.a >> (w - 1)))
        },
        f"s_bitset0_b{w} {d} a": lambda s: {"d": s.d & ~(2 ** (s.a % w))},
        f"s_bitset1_b{w} {d} a": lambda s: {"d": s.d | 2 ** (s.a % w)},
        f"s_bitcmp0_b{w} {a} b": lambda s: {"scc": bits(s.a, w)[s.b % w] == 0},
        f"s_bitcmp1_b{w} {a} b": lambda s: {"scc": bits(s.a, w)[s.b % w] == 1},
    }.items()


def masks():
    for name, function in (LOGIC | {"andn1": lambda a, b: ~a & b, "orn1": lambda a, b: ~a | b}).items():
        yield (
            f"s_{name}_saveexec_b64 D A",
            lambda s, f=function: nonzero(f(s.a, s.exec), 64) | {"d": s.exec, "exec": f(s.a, s.exec)},
        )
    yield "s_andn1_wrexec_b64 D A", lambda s: nonzero(~s.a & s.exec, 64) | {"exec": ~s.a & s.exec}
    yield "s_andn2_wrexec_b64 D A", lambda s: nonzero(s.a & ~s.exec, 64) | {"exec": s.a & ~s.exec}
    yield "s_xor_b64 exec exec A", lambda s: {"exec": s.exec ^ s.a, "scc": s.exec != s.a}


def comparisons():
    """`k` is an immediate: the low half of b."""
    for name, test in TESTS.items():
        yield f"s_cmp_{name}_u32 a b", lambda s, t=test: {"scc": t(s.a, s.b)}
        yield f"s_cmp_{name}_i32 a b", lambda s, t=test: {"scc": t(signed(s.a, 32), signed(s.b, 32))}
        yield f"s_cmpk_{name}_u32 a k", lambda s, t=test: {"scc": t(s.a, s.b % 2**16)}
        yield f"s_cmpk_{name}_i32 a k", lambda s, t=test: {"scc": t(signed(s.a, 32), signed(s.b, 16))}
    yield "s_cmp_eq_u64 A B", lambda s: {"scc": s.a == s.b}
    yield "s_cmp_lg_u64 A B", lambda s: {"scc": s.a != s.b}


REFERENCES = {
    "s_add_u32 d a b": lambda s: carries(s.a + s.b),
    "s_sub_u32 d a b": lambda s: carries(s.a - s.b),
    "s_addc_u32 d a b": lambda s: carries(s.a + s.b + s.scc),
    "s_subb_u32 d a b": lambda s: carries(s.a - s.b - s.scc),
    "s_add_i32 d a b": lambda s: overflows(signed(s.a, 32) + signed(s.b, 32)),
    "s_sub_i32 d a b": lambda s: overflows(signed(s.a, 32) - signed(s.b, 32)),
    "s_min_u32 d a b": lambda s: choose(s.a < s.b, s),
    "s_max_u32 d a b": lambda s: choose(s.a > s.b, s),
    "s_min_i32 d a b": lambda s: choose(signed(s.a, 32) < signed(s.b, 32), s),
    "s_max_i32 d a b": lambda s: choose(signed(s.a, 32) > signed(s.b, 32), s),
    "s_abs_i32 d a": lambda s: nonzero(abs(signed(s.a, 32)), 32),
    "s_absdiff_i32 d a b": lambda s: nonzero(abs(signed(s.a - s.b, 32)), 32),
    "s_mul_i32 d a b": lambda s: {"d": s.a * s.b},
    "s_mul_hi_u32 d a b": lambda s: {"d": s.a * s.b // 2**32},
    "s_mul_hi_i32 d a b": lambda s: {"d": signed(s.a, 32) * signed(s.b, 32) // 2**32},
    "s_sext_i32_i8 d a": lambda s: {"d": signed(s.a, 8)},
    "s_sext_i32_i16 d a": lambda s: {"d": signed(s.a, 16)},
    "s_pack_ll_b32_b16 d a b": lambda s: {"d": number(bits(s.a, 16) + bits(s.b, 16))},
    "s_pack_lh_b32_b16 d a b": lambda s: {"d": number(bits(s.a, 16) + bits(s.b, 32)[16:])},
    "s_pack_hh_b32_b16 d a b": lambda s: {"d": number(bits(s.a, 32)[16:] + bits(s.b, 32)[16:])},
    "s_bitreplicate_b64_b32 D a": lambda s: {"d": number(digit for digit in bits(s.a, 32) for _ in range(2))},
    "s_movk_i32 d k": lambda s: {"d": signed(s.b, 16)},
    "s_cmovk_i32 d k": lambda s: {"d": signed(s.b, 16)} if s.scc else {},
    "s_addk_i32 d k": lambda s: overflows(signed(s.d, 32) + signed(s.b, 16)),
    "s_mulk_i32 d k": lambda s: {"d": s.d * signed(s.b, 16)},
    **{f"s_lshl{n}_add_u32 d a b": lambda s, n=n: carries(s.a * 2**n + s.b) for n in range(1, 5)},
    **dict(itertools.chain(of_width(32), of_width(64), masks(), comparisons())),
}
REGISTERS = {
    "a": "s8",
    "A": "s[8:9]",
    "b": "s10",
    "B": "s[10:11]",
    "d": "s12",
    "D": "s[12:13]",
    "exec": "exec",
}
EDGES = [0, 1, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63, 2**64 - 1]

# Ends a probe, whose result is s[20:23].
REPORT = "s_mov_b64 exec, 1; " + "; ".join(f"v_mov_b32 v{8 + i}, s{20 + i}" for i in range(4))
REPORT += "; flat_store_dwordx4 v[2:3], v[8:11]; s_waitcnt vmcnt(0)"


def operand(rng):
    place = rng.randrange(70) << 16 | rng.randrange(70)
    return rng.choice([rng.choice(EDGES), rng.getrandbits(64), rng.getrandbits(rng.randrange(1, 64)), place])


def put(register, value):
    low, high = ("exec_lo", "exec_hi") if register == "exec" else (f"s{register}", f"s{register + 1}")
    return f"s_mov_b32 {low}, {value % 2**32}; s_mov_b32 {high}, {value >> 32}"


def case(index, text, reference, given):
    """Code that leaves `index`, SCC and the result in s20 to s23 if the reference disagrees."""
    name, *operands = text.split()
    a, b = (value % 2 ** (64 if pair in operands else 32) for value, pair in ((given.a, "A"), (given.b, "B")))
    after = vars(given) | reference(State(a, b, given.d, given.scc, given.exec))
    result = after["d"] % 2**64 if "D" in operands else after["d"] % 2**32 | given.d >> 32 << 32
    names = REGISTERS | {"k": str(b % 2**16)}
    lines = [put(8, given.a), put(10, given.b), put(12, given.d), put("exec", given.exec)]
    lines += [f"s_cmp_eq_u32 1, {given.scc}", f"{name} {', '.join(names[word] for word in operands)}"]
    lines += ["s_cselect_b32 s14, 1, 0", f"s_xor_b32 s15, s14, {int(after['scc'])}"]
    for register, value in (
        ("s12", result),
        ("s13", result >> 32),
        ("exec_lo", after["exec"]),
        ("exec_hi", after["exec"] >> 32),
    ):
        lines += [f"s_xor_b32 s16, {register}, {value % 2**32}", "s_or_b32 s15, s15, s16"]
    return "; ".join(
        [*lines, f"s_cmov_b32 s20, {index}", "s_cmov_b32 s21, s14", "s_cmov_b64 s[22:23], s[12:13]"]
    )


def results(code, gpu="mi210", **options):
    result = simulate(
        [Probe(f"s_mov_b64 s[20:21], 0; s_mov_b64 s[22:23], 0; {code}; {REPORT}", sgprs=64)],
        gpu=gpu,
        **options,
    )
    return [int(word) for word in result.stdout.split()]


@pytest.mark.parametrize("count", [20, pytest.param(200, marks=pytest.mark.long)])
def test_arithmetic(count):
    rng = random.Random(count)
    # The first case is wrong on purpose. It must be the last that is found to differ.
    cases = [("s_add_u32 d a b", lambda s: carries(s.a + s.b + 1), State(2, 3, 0, 0, 0))]
    for text, reference in REFERENCES.items():
        pairs = [(edge, edge) for edge in (0, 2**31, 2**64 - 1)] + [
            (operand(rng), operand(rng)) for _ in range(count)
        ]
        cases += [
            (text, reference, State(a, b, operand(rng), rng.getrandbits(1), operand(rng))) for a, b in pairs
        ]
    index, *found = results(
        "; ".join(case(index, *parts) for index, parts in enumerate(cases, 1)), functional=True
    )
    assert (index, found) == (1, [0, 5, 0]), cases[index - 1]


def taken(condition, branch):
    return (
        f"{condition}; s_cbranch_{branch} 1f; s_branch 2f; 1: s_bitset1_b32 s20, 0; 2: s_lshl_b32 s20, s20, 1"
    )


BRANCHES = "; ".join(
    taken(condition, branch)
    for conditions, branches in (
        (("s_cmp_eq_u32 0, 1", "s_cmp_eq_u32 0, 0"), ("scc0", "scc1")),
        (("s_mov_b64 vcc, 0", "s_lshl_b64 vcc, 1, 40"), ("vccz", "vccnz")),
        (("s_mov_b64 exec, 0", "s_lshl_b64 exec, 1, 63"), ("execz", "execnz")),
    )
    for condition in conditions
    for branch in branches
)
SKIP_FUNCTION = "s_branch 2f; 1: s_add_u32 s20, s20, 7; s_setpc_b64 s[8:9]; 2:"
# Code, and what it leaves in s20 to s23.
PROGRAMS = {
    "branches": (BRANCHES, [0b1001_1001_1001_0, 0, 0, 0]),
    "loop": (
        "1: s_add_u32 s21, s21, s20; s_add_u32 s20, s20, 1; s_cmp_le_u32 s20, 10; s_cbranch_scc1 1b",
        [11, 55, 0, 0],
    ),
    "call": (
        f"{SKIP_FUNCTION} s_getpc_b64 s[8:9]; s_sub_u32 s8, s8, 12; s_subb_u32 s9, s9, 0; "
        "s_swappc_b64 s[8:9], s[8:9]; s_mov_b32 s21, 1",
        [7, 1, 0, 0],
    ),
    "constants": ("s_mov_b64 s[20:21], -2; s_mov_b64 s[22:23], 0x80000000", [2**32 - 2, 2**32 - 1, 2**31, 0]),
    "floats": (
        "s_mov_b32 s20, -4.0; s_mov_b32 s21, 0.15915494; s_mov_b64 s[22:23], 0.5",
        [0xC0800000, 0x3E22F983, 0, 0x3FE00000],
    ),
    "indexed": (
        "s_mov_b64 s[12:13], 9; s_mov_b32 m0, 4; s_nop 0; s_movrels_b64 s[20:21], s[8:9]; "
        "s_movreld_b32 s18, s12; "
        "s_mov_b32 m0, -1; s_nop 0; s_movreld_b32 s24, s12",
        [9, 0, 9, 0],
    ),
    "mode": (
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), 0xf0; s_mov_b32 s8, 14; "
        "s_setreg_b32 hwreg(HW_REG_MODE, 2, 2), s8; "
        "s_getreg_b32 s20, hwreg(HW_REG_MODE, 0, 8); s_getreg_b32 s21, hwreg(HW_REG_MODE, 3, 2)",
        [0xF8, 3, 0, 0],
    ),
    "vector index": (
        "s_mov_b32 m0, 0xf00; s_set_gpr_idx_on 5, gpr_idx(DST); s_mov_b32 s20, m0; s_set_gpr_idx_idx 0x107; "
        "s_set_gpr_idx_mode gpr_idx(SRC1); s_mov_b32 s21, m0; s_getreg_b32 s22, hwreg(HW_REG_MODE, 27, 1); "
        "s_set_gpr_idx_off; s_getreg_b32 s23, hwreg(HW_REG_MODE, 27, 1)",
        [0x8F05, 0x2F07, 1, 0],
    ),
    # The stack of forks starts at s0.
    "fork": (
        "s_mov_b64 s[8:9], 7; s_cbranch_i_fork s[8:9], 1f; s_bcnt1_i32_b64 s20, exec; s_mov_b32 s22, s21; "
        "s_branch 2f; "
        "1: s_bcnt1_i32_b64 s21, exec; 2: s_cbranch_join s23",
        [61, 3, 3, 0],
    ),
    "no effect": (
        "s_trap 3; s_sleep 1; s_setprio 3; s_icache_inv; s_barrier; s_cbranch_cdbgsys 1f; "
        "s_mov_b32 s20, 1; 1:",
        [1, 0, 0, 0],
    ),
}


@pytest.mark.parametrize("gpu", ["r9nano", "mi210"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_control(name, gpu):
    code, expected = PROGRAMS[name]
    assert results(code, gpu) == expected


def test_direct_call_and_apertures():
    code = f"{SKIP_FUNCTION} s_call_b64 s[8:9], 1b; s_mov_b64 s[8:9], src_shared_base; "
    code += "s_mov_b64 s[10:11], src_private_base; "
    code += "s_getreg_b32 s21, hwreg(HW_REG_SH_MEM_BASES); s_mov_b32 s22, s9; s_mov_b32 s23, s11"
    called, bases, shared, private = results(code)
    assert (called, bases) == (7, shared | private >> 16) and shared != private


@pytest.mark.parametrize(
    ("code", "reason", "message"),
    [
        ("s_trap 2", "device_fault", "trap 2"),
        ("s_mov_b64 s[8:9], 64; s_setpc_b64 s[8:9]", "device_fault", "jump to 0x40"),
        ("s_mov_b32 s8, src_execz", "unsupported", "src_execz is not supported"),
        ("s_rfe_b64 s[0:1]", "unsupported", "s_rfe_b64"),
        ("s_getreg_b32 s8, hwreg(HW_REG_IB_STS)", "unsupported", "s_getreg_b32"),
    ],
)
def test_mistakes(code, reason, message):
    result = simulate([Probe(code)], gpu="mi210", status=None)
    assert result.status != 0 and result.stats["stop_reason"] == reason and message in result.stderr, result
