"""Accesses to the local data share, and the permutes."""

from .plain import (
    FLOAT_ADD,
    FLOAT_MAX,
    FLOAT_MIN,
    OPERATIONS,
    contend,
    load,
    on_floats,
    scatter,
    store,
    update,
)
from .wave import LANES, SHARED_BYTES, cases, read, registers, write

SHARED = {"read_u8": 1, "read_i8": 1, "read_u16": 2, "read_i16": 2, "write_b8": 1, "write_b16": 2}
SHARED |= {f"{verb}_b{bits}": bits // 8 for verb in ("read", "write") for bits in (32, 64, 96, 128)}
SHARED_HALVES = {"write_b8_d16_hi": 1, "write_b16_d16_hi": 2}
SHARED_HALVES |= {
    f"read_{name}_d16{hi}": int(name[1:]) // 8 for name in ("u8", "i8", "u16") for hi in ("", "_hi")
}


@cases([(*each, offset) for each in SHARED.items() for offset in (16, SHARED_BYTES - 20 * each[1])])
@cases([(*each, 5) for each in SHARED_HALVES.items()], first="gfx900")
def shared_moves(w, name, size, offset):
    scatter(w, size, size if offset != 16 or w.processor == "gfx803" else 1)
    data = registers(12, (size + 3) // 4)
    w.run(f"ds_{name} {f'{data}, v8' if 'read' in name else f'v8, {data}'} offset:{offset}")
    for lane in w.lanes:
        (load if "read" in name else store)(w, lane, w.shared, w.v[8][lane] + offset, size, name)


# How tiled kernels read: lanes in runs that share an address or step through memory.
@cases(
    [
        (bits, run, step)
        for bits in (32, 64, 128)
        for run, step in ((64, 4), (16, 64), (8, 4), (1, 4), (1, 16), (2, 8))
    ]
)
def shared_reads_in_patterns(w, bits, run, step):
    period = w.random.choice([8, 16, 64])
    first = w.random.choice([0, SHARED_BYTES - bits // 8 - (LANES - 1) // run % period * step])
    w.fill(8, lambda lane: first + lane // run % period * step)
    w.run(f"ds_read_b{bits} {registers(8, bits // 32)}, v8")
    for lane in w.lanes:
        w.put(8, bits // 32, lane, read(w.shared, w.v[8][lane], bits // 8))


@cases(
    [
        (verb, stride, size, result)
        for verb in ("read", "write", "wrxchg")
        for stride in (1, 64)
        for size in (4, 8)
        for result in (8, 10)
        if result == 8 or verb == "read"
    ]
)
def two_addresses(w, verb, stride, size, result):
    words, offsets = size // 4, (2, 1) if stride == 64 else (70, 3)
    w.fill(10, lambda lane: size * (lane * 5 % LANES))
    first, second, both = registers(12, words), registers(14, words), registers(result, 2 * words)
    operands = {
        "read": f"{both}, v10",
        "write": f"v10, {first}, {second}",
        "wrxchg": f"{both}, v10, {first}, {second}",
    }
    name = f"ds_{verb}2{'st64' if stride == 64 else ''}{'_rtn' if verb == 'wrxchg' else ''}_b{8 * size}"
    w.run(f"{name} {operands[verb]} offset0:{offsets[0]} offset1:{offsets[1]}")
    for lane in w.lanes:
        address = w.v[10][lane]
        for half, offset in enumerate(offsets):
            at, new = address + offset * stride * size, w.get(12 + 2 * half, words, lane)
            if verb != "write":
                w.put(result + half * words, words, lane, read(w.shared, at, size))
            if verb != "read":
                write(w.shared, at, size, new)


SHARED_OPERATIONS = {f"{name}_u": OPERATIONS[name] for name in ("add", "sub", "inc", "dec")}
SHARED_OPERATIONS |= {f"{name}_b": OPERATIONS[name] for name in ("and", "or", "xor")}
SHARED_OPERATIONS |= {
    f"{name}_{kind}": OPERATIONS[sign + name] for name in ("min", "max") for kind, sign in ("is", "uu")
}
SHARED_OPERATIONS |= {
    "rsub_u": lambda old, a, b, bits: a - old,
    "mskor_b": lambda old, a, b, bits: old & ~a | b,
    "cmpst_b": lambda old, a, b, bits: b if old == a else old,
    "cmpst_f": on_floats(lambda old, a, b: b if old == a else old),
    "min_f": FLOAT_MIN,
    "max_f": FLOAT_MAX,
    "wrxchg_b": OPERATIONS["swap"],
}
RARER_OPERATIONS = {"add_f": FLOAT_ADD, "wrap_b": lambda old, a, b, bits: old - a if old >= a else old + b}


@cases([(name, size) for name in SHARED_OPERATIONS for size in (4, 8)] + [("add_f", 4), ("wrap_b", 4)])
@cases([("add_f", 8)], first="gfx90a")
def shared_atomics(w, name, size):
    words, returns = size // 4, name.startswith("wr") or w.random.random() < 0.7
    contend(w, w.shared, size, name, 0)
    second = f", {registers(12 + words, words)}" if name.startswith(("mskor", "cmpst", "wrap")) else ""
    start = (
        f"{name.replace('_', '_rtn_')}{8 * size} {registers(10, words)}," if returns else f"{name}{8 * size}"
    )
    w.run(f"ds_{start} v8, {registers(12, words)}{second} offset:16")
    for lane in w.lanes:
        update(
            w,
            lane,
            w.shared,
            w.v[8][lane] + 16,
            size,
            (SHARED_OPERATIONS | RARER_OPERATIONS)[name],
            returns and 10,
        )


@cases([()], last="gfx908")
def an_operand_can_be_in_shared_memory(w):
    w.fill(8, lambda lane: 512 + 4 * lane)
    w.run(f"ds_sub_src2_u32 v8 offset:{-100 & 0x7FFF}")
    for lane in w.lanes:
        at = w.v[8][lane]
        write(w.shared, at, 4, read(w.shared, at, 4) - read(w.shared, at - 400, 4))


@cases([()])
def m0_limits_only_gfx803(w):
    w.fill(8, lambda lane: 4 * lane)
    w.run("s_movk_i32 m0, 100\n s_nop 0\n ds_read_b32 v12, v8\n ds_write_b32 v8, v9")
    for lane in w.lanes:
        at = 4 * lane if 4 * lane < 100 or w.processor != "gfx803" else -1
        w.v[12][lane] = read(w.shared, at, 4)
        write(w.shared, at, 4, w.v[9][lane])


@cases([()], first="gfx900")
def the_lane_can_be_the_address(w):
    w.run("s_mov_b32 m0, 32\n s_nop 0\n ds_read_addtid_b32 v12 offset:8\n ds_write_addtid_b32 v9 offset:512")
    for lane in w.lanes:
        w.v[12][lane] = read(w.shared, 40 + 4 * lane, 4)
        write(w.shared, 544 + 4 * lane, 4, w.v[9][lane])


@cases([("append", 1), ("consume", -1)])
def counters(w, name, sign):
    w.run(f"s_mov_b32 m0, 32\n s_nop 0\n ds_{name} v12 offset:8")
    old = read(w.shared, 40, 4)
    write(w.shared, 40, 4, old + sign * len(w.lanes))
    for lane in w.lanes:
        w.v[12][lane] = old


def pull(w, source_of):
    values = [value if lane in w.lanes else 0 for lane, value in enumerate(w.v[12])]
    for lane in w.lanes:
        w.v[12][lane] = values[source_of(lane)]


@cases(range(3))
def lanes_pull(w, offset):
    w.run(f"ds_bpermute_b32 v12, v8, v12 offset:{4 * offset}")
    pull(w, lambda lane: (w.v[8][lane] // 4 + offset) % LANES)


@cases(range(3))
def lanes_push(w, offset):
    w.run(f"ds_permute_b32 v12, v8, v12 offset:{4 * offset}")
    sent = {(w.v[8][lane] // 4 + offset) % LANES: w.v[12][lane] for lane in w.lanes}
    for lane in w.lanes:
        w.v[12][lane] = sent.get(lane, 0)


SWIZZLES = {
    "swizzle(QUAD_PERM, 2, 0, 3, 3)": lambda lane: lane & ~3 | (2, 0, 3, 3)[lane % 4],
    "swizzle(SWAP, 16)": lambda lane: lane ^ 16,
    "swizzle(REVERSE, 8)": lambda lane: lane ^ 7,
    "swizzle(BROADCAST, 32, 5)": lambda lane: lane & 32 | 5,
    "0xc060": lambda lane: lane & 32 | (lane + 3) % 32,
    "0xe000": lambda lane: lane & 32 | int(f"{lane % 32:05b}"[::-1], 2),
}


@cases(list(SWIZZLES)[:4])
@cases(list(SWIZZLES)[4:], first="gfx900")
def swizzles(w, pattern):
    w.run(f"ds_swizzle_b32 v12, v12 offset:{pattern}")
    pull(w, SWIZZLES[pattern])
