"""Loads, stores and atomics that convert nothing."""

from .wave import (
    LANES,
    MEMORY_BYTES,
    WAIT,
    cases,
    from_bits,
    read,
    registers,
    signed,
    to_bits,
    write,
)

# v[16:17] points v8 bytes into the memory.
POINTER = "v_mov_b32 v17, s37\n {add} v16, vcc, s36, v8\n {carry} v17, vcc, 0, v17, vcc\n"
# s[40:43] is the descriptor s[16:19], moved to the memory.
BUFFER = "s_add_u32 s40, s16, s36\n s_addc_u32 s41, s17, s37\n s_mov_b64 s[42:43], s[18:19]\n"


def pointer(w):
    suffix = "_u32" if w.processor == "gfx803" else "_co_u32"
    return POINTER.format(add="v_add" + suffix, carry="v_addc" + suffix)


def describe_buffer(w, records, stride=0, swizzled=False, last_word=4 << 15):
    w.s.update({16: 0, 17: stride << 16 | swizzled << 31, 18: records, 19: last_word})


def instruction(w, family, name, data, returned=None):
    """An access v8 + 12 bytes into the memory. Only some families name a separate result."""
    load, glc = name.startswith("load"), " glc" if returned else ""
    result = f"{data}, " if load else f"{returned}, " if returned else ""
    source = "" if load else f", {data}"
    if family == "buffer":
        describe_buffer(w, MEMORY_BYTES)
        return f"{BUFFER} buffer_{name} {data}, v8, s[40:43], 4 offen offset:8{glc}"
    if family == "based":
        return f"global_{name} {result}v8{source}, s[36:37] offset:12{glc}"
    if family == "global":
        start = "v_add_u32 v8, 20, v8\n" + pointer(w) + "v_subrev_u32 v8, 20, v8\n"
        return f"{start} global_{name} {result}v[16:17]{source}, off offset:-8{glc}"
    start = pointer(w).replace("s36", "s40").replace("s37", "s41")
    return (
        f"s_add_u32 s40, s36, 12\n s_addc_u32 s41, s37, 0\n {start} flat_{name} {result}v[16:17]{source}{glc}"
    )


def scatter(w, size, alignment=1):
    """Gives the lanes places that do not overlap: side by side, or shuffled and at any alignment."""
    step = w.random.choice([size, size + alignment, size + 3 * alignment])
    places = w.random.sample(range(LANES), LANES) if step > size else range(LANES)
    first = alignment * w.random.randrange(24)
    w.fill(8, lambda lane: first + places[lane] * step)


def load(w, lane, memory, at, size, name):
    value = read(memory, at, size)
    if "sbyte" in name or "sshort" in name or "_i" in name:
        value = signed(value, 8 * size)
    if "d16" in name:
        shift = 16 if name.endswith("hi") else 0
        value = w.v[12][lane] & ~(0xFFFF << shift) | (value & 0xFFFF) << shift
    w.put(12, (size + 3) // 4, lane, value)


def store(w, lane, memory, at, size, name):
    write(memory, at, size, w.get(12, (size + 3) // 4, lane) >> (16 if name.endswith("hi") else 0))


WORDS = {"dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}
WHOLE = {
    "load_ubyte": 1,
    "load_sbyte": 1,
    "load_ushort": 2,
    "load_sshort": 2,
    "store_byte": 1,
    "store_short": 2,
}
WHOLE |= {f"{verb}_{name}": size for verb in ("load", "store") for name, size in WORDS.items()}
HALVES = {"store_byte_d16_hi": 1, "store_short_d16_hi": 2}
HALVES |= {
    f"load_{name}_d16{hi}": 1 + (name == "short")
    for name in ("ubyte", "sbyte", "short")
    for hi in ("", "_hi")
}


@cases([(family, *each) for family in ("flat", "buffer") for each in WHOLE.items()])
@cases(
    [(family, *each) for family in ("global", "based") for each in (WHOLE | HALVES).items()], first="gfx900"
)
@cases([("buffer", *each) for each in HALVES.items()], first="gfx900")
def moves(w, family, name, size):
    scatter(w, size)
    w.run(instruction(w, family, name, registers(12, (size + 3) // 4)))
    for lane in w.lanes:
        (load if "load" in name else store)(w, lane, w.memory, w.v[8][lane] + 12, size, name)


@cases([(size, after_atomic) for size in (2, 3, 4) for after_atomic in (False, True)])
def unaligned_accesses_see_each_other(w, words, after_atomic):
    """An atomic makes a timed run put off the accesses to its sector, and so to those that they straddle."""
    w.fill(8, lambda lane: 60 * lane)
    atomic = "flat_atomic_add v[16:17], v9\n" if after_atomic else ""
    describe_buffer(w, MEMORY_BYTES)
    data = registers(12, words)
    w.run(
        f"{BUFFER} {pointer(w)} {atomic}"
        f"buffer_store_dwordx{words} {data}, v8, s[40:43], 0 offen offset:19\n"
        "buffer_store_byte v9, v8, s[40:43], 0 offen offset:26\n"
        f"buffer_load_dwordx{words} {data}, v8, s[40:43], 0 offen offset:21\n"
        "buffer_store_short v10, v8, s[40:43], 0 offen offset:27"
    )
    for lane in w.lanes:
        at = w.v[8][lane]
        write(w.memory, at, 4, read(w.memory, at, 4) + after_atomic * w.v[9][lane])
        store(w, lane, w.memory, at + 19, 4 * words, "")
        write(w.memory, at + 26, 1, w.v[9][lane])
        load(w, lane, w.memory, at + 21, 4 * words, "")
        write(w.memory, at + 27, 2, w.v[10][lane])


@cases(["flat_load_dword v12, v[16:17]", "flat_atomic_or v12, v[16:17], v18 glc"])
def results_arrive_in_order(w, earlier):
    """The compiler relies on it, and puts no wait between two loads of one register."""
    w.fill(8, lambda lane: 4 * lane)
    describe_buffer(w, MEMORY_BYTES)
    w.run(
        f"{BUFFER} {pointer(w)} v_mov_b32 v18, 0\n flat_atomic_or v[16:17], v18\n {earlier}\n"
        "buffer_load_dword v12, v8, s[40:43], 0 offen offset:1024"
    )
    for lane in w.lanes:
        w.v[12][lane] = read(w.memory, 1024 + 4 * lane, 4)


# Of the old value, the operands and their width.
OPERATIONS = {
    "swap": lambda old, a, b, bits: a,
    "cmpswap": lambda old, a, b, bits: a if old == b else old,
    "add": lambda old, a, b, bits: old + a,
    "sub": lambda old, a, b, bits: old - a,
    "smin": lambda old, a, b, bits: min(signed(old, bits), signed(a, bits)),
    "umin": lambda old, a, b, bits: min(old, a),
    "smax": lambda old, a, b, bits: max(signed(old, bits), signed(a, bits)),
    "umax": lambda old, a, b, bits: max(old, a),
    "and": lambda old, a, b, bits: old & a,
    "or": lambda old, a, b, bits: old | a,
    "xor": lambda old, a, b, bits: old ^ a,
    "inc": lambda old, a, b, bits: 0 if old >= a else old + 1,
    "dec": lambda old, a, b, bits: a if old == 0 or old > a else old - 1,
}


def on_floats(function):
    def operation(old, a, b, bits):
        code = {16: "e", 32: "f", 64: "d"}[bits]
        return to_bits(function(*(from_bits(value, code) for value in (old, a, b))), code)

    return operation


FLOAT_ADD = on_floats(lambda old, a, b: old + a)
FLOAT_MIN = on_floats(lambda old, a, b: min(old, a))
FLOAT_MAX = on_floats(lambda old, a, b: max(old, a))
FLOAT_OPERATIONS = {
    "add_f32": FLOAT_ADD,
    "add_f64": FLOAT_ADD,
    "min_f64": FLOAT_MIN,
    "max_f64": FLOAT_MAX,
    "pk_add_f16": lambda old, a, b, bits: sum(
        FLOAT_ADD(old >> shift & 0xFFFF, a >> shift & 0xFFFF, 0, 16) << shift for shift in (0, 16)
    ),
}


def contend(w, memory, size, name, first):
    """Several lanes share each place, and values come from so few that some are equal."""
    pool = [0, 1, 2 ** (8 * size - 1), w.random.getrandbits(8 * size), w.random.getrandbits(8 * size)]
    if "f16" in name:
        pool = [to_bits(n / 8, "e") << 16 | to_bits(-n / 3, "e") for n in (1, 5, -7)]
    elif "_f" in name:
        pool = [to_bits(value, "f" if size == 4 else "d") for value in (1.5, -0.1, 1000.0, -7.25)]
    w.fill(8, lambda lane: first + size * w.random.randrange(24))
    for register in (12, 12 + size // 4):
        w.fill(register, lambda lane: w.random.choice(pool), size // 4)
    for at in range(0, 256, size):
        write(memory, at, size, w.random.choice(pool))


def update(w, lane, memory, at, size, operation, result):
    old, words = read(memory, at, size), size // 4
    write(memory, at, size, operation(old, w.get(12, words, lane), w.get(12 + words, words, lane), 8 * size))
    if result:
        w.put(result, words, lane, old)


@cases([("flat", name + size) for name in OPERATIONS for size in ("", "_x2")])
@cases([("buffer", name) for name in ("cmpswap", "cmpswap_x2", "smin", "add_x2")])
@cases([("global", "sub"), ("based", "cmpswap_x2")], first="gfx900")
@cases([(family, name) for family in ("based", "buffer") for name in FLOAT_OPERATIONS], first="gfx90a")
def atomics(w, family, name):
    words = 2 if name.endswith(("x2", "f64")) else 1
    contend(w, w.memory, 4 * words, name, 4)
    result = w.random.choice([None, 10, 10, 10]) and (12 if family == "buffer" else 10)
    data = registers(12, words * (2 if "cmpswap" in name else 1))
    w.run(instruction(w, family, f"atomic_{name}", data, result and registers(result, words)))
    operation = (OPERATIONS | FLOAT_OPERATIONS)[name.removesuffix("_x2")]
    for lane in w.lanes:
        update(w, lane, w.memory, w.v[8][lane] + 12, 4 * words, operation, result)


# Buffers.


@cases([(verb, name) for verb in ("load", "store") for name in WORDS])
def each_word_is_checked_for_range(w, verb, name):
    size, records = WORDS[name], 300
    w.fill(8, lambda lane: 2**31 if lane == 9 else records - 4 + (lane - 12) * size)
    describe_buffer(w, records)
    w.run(f"{BUFFER} buffer_{verb}_{name} {registers(12, size // 4)}, v8, s[40:43], 0 offen")
    for lane in w.lanes:
        for word in range(size // 4):
            at = w.v[8][lane] + 4 * word
            at = at if at < records else -1
            if verb == "load":
                w.v[12 + word][lane] = read(w.memory, at, 4)
            else:
                write(w.memory, at, 4, w.v[12 + word][lane])


@cases([False, True])
def records_are_indexed(w, swizzled):
    stride, records, group = 24, 50, 16
    w.fill(8, lambda lane: w.random.randrange(records + 10))
    w.fill(9, lambda lane: 4 * w.random.randrange(3))
    in_bytes = w.processor == "gfx803" and not swizzled
    element_size = 1 << 19 if w.processor == "gfx803" else 0
    describe_buffer(
        w, records * stride if in_bytes else records, stride, swizzled, 1 << 21 | element_size | 4 << 15
    )
    w.run(f"{BUFFER} buffer_load_dwordx2 v[12:13], v[8:9], s[40:43], 0 idxen offen offset:4")
    for lane in w.lanes:
        for word in range(2):
            index, offset = w.v[8][lane], w.v[9][lane] + 4 + 4 * word
            at = index * stride + offset
            if swizzled:
                at = (index // group * stride + offset) * group + index % group * 4
            w.v[12 + word][lane] = read(w.memory, at, 4) if index < records else 0


@cases([("ubyte", 1), ("dword", 4)])
def a_buffer_loads_into_shared_memory(w, name, size):
    w.fill(8, lambda lane: 4 * w.random.randrange(100))
    describe_buffer(w, 320)
    w.run(f"{BUFFER} s_mov_b32 m0, 64\n s_nop 0\n buffer_load_{name} v8, s[40:43], 0 offen offset:8 lds")
    for lane in w.lanes:
        at = w.v[8][lane] + 8
        write(w.shared, 64 + 8 + 4 * lane, 4, read(w.memory, at, size) if at < 320 else 0)


def aperture(name):
    """Puts a window's upper word in s41."""
    return f"s_mov_b64 s[40:41], src_{name}_base\n"


@cases(["buffer"])
@cases(["scratch", "flat"], first="gfx900")
def scratch_is_private(w, family):
    w.fill(8, lambda lane: w.random.randrange(9))
    where = {"buffer": "{0}, v16, s[0:3], 0 offen", "scratch": "{0}, v16, off", "flat": "{0}, v[16:17]"}[
        family
    ]
    add = "v_add_u32 v16, vcc, v20, v8" if w.processor == "gfx803" else "v_add_u32 v16, v20, v8"
    high = aperture("private") + "v_mov_b32 v17, s41\n" if family == "flat" else ""
    w.run(
        "".join(f"buffer_store_dword v{12 + n}, v20, s[0:3], 0 offen offset:{4 * n}\n" for n in range(4))
        + f"buffer_store_byte v9, v20, s[0:3], 0 offen offset:6\n {add}\n {high}"
        + f"{family}_load_dwordx2 {where.format('v[10:11]')}"
    )
    for lane in w.lanes:
        private = bytearray(w.get(12, 4, lane).to_bytes(16, "little"))
        write(private, 6, 1, w.v[9][lane])
        w.put(10, 2, lane, read(private, w.v[8][lane], 8))


@cases([()], first="gfx900")
def a_flat_access_is_routed_by_lane(w):
    w.fill(8, lambda lane: 4 * lane)
    w.fill(9, lambda lane: w.random.randrange(3))
    choose = (
        "v_cmp_eq_u32 vcc, {0}, v9\n v_mov_b32 v18, s41\n"
        "v_cndmask_b32 v16, v16, {1}, vcc\n v_cndmask_b32 v17, v17, v18, vcc\n"
    )
    w.run(
        f"buffer_store_dword v10, v20, s[0:3], 0 offen\n {pointer(w)}"
        f"{aperture('shared')} {choose.format(1, 'v8')} {aperture('private')} {choose.format(2, 'v20')}"
        f"flat_load_dword v12, v[16:17]\n {WAIT} flat_store_dword v[16:17], v11\n {WAIT}"
        "buffer_load_dword v13, v20, s[0:3], 0 offen"
    )
    for lane in w.lanes:
        private = bytearray(w.v[10][lane].to_bytes(4, "little"))
        memory, at = [(w.memory, 4 * lane), (w.shared, 4 * lane), (private, 0)][w.v[9][lane]]
        w.v[12][lane] = read(memory, at, 4)
        write(memory, at, 4, w.v[11][lane])
        w.v[13][lane] = read(private, 0, 4)


# Scalar memory.


def dwords(count):
    return f"dwordx{count}" if count > 1 else "dword"


@cases([(count, family) for count in (1, 2, 4, 8, 16) for family in ("", "_buffer")])
def scalar_loads(w, count, family):
    w.lanes = w.lanes if count > 2 else []
    records, offset = 140, 4 * w.random.randrange(28, 33)
    describe_buffer(w, records)
    w.s[20] = offset
    base = "s[40:43]" if family else "s[36:37]"
    w.run(
        f"{BUFFER} s{family}_load_{dwords(count)} {registers(16, count, 's')}, {base}, "
        f"{'s20' if count % 4 else offset}"
    )
    for word in range(count):
        at = offset + 4 * word
        w.s[16 + word] = read(w.memory, at, 4) if at < records or not family else 0


@cases([1, 2, 4])
def a_scalar_load_sees_a_scalar_store(w, count):
    w.run(
        f"s_store_{dwords(count)} {registers(16, count, 's')}, s[36:37], 124\n s_dcache_wb\n "
        f"{WAIT} s_dcache_inv\n"
        "buffer_wbinvl1_vol\n s_load_dwordx8 s[24:31], s[36:37], 112"
    )
    for word in range(count):
        write(w.memory, 124 + 4 * word, 4, w.s[16 + word])
    w.s.update({24 + word: read(w.memory, 112 + 4 * word, 4) for word in range(8)})


@cases([("add", 1), ("smin_x2", 2)], first="gfx900")
def scalar_atomics(w, name, words):
    w.run(
        f"s_atomic_{name} {registers(16, words, 's')}, s[36:37], 40 glc\n s_load_dwordx8 s[24:31], "
        "s[36:37], 16"
    )
    old, operand = read(w.memory, 40, 4 * words), sum(w.s[16 + word] << 32 * word for word in range(words))
    write(w.memory, 40, 4 * words, OPERATIONS[name.removesuffix("_x2")](old, operand, 0, 32 * words))
    w.s.update({16 + word: old >> 32 * word & 0xFFFFFFFF for word in range(words)})
    w.s.update({24 + word: read(w.memory, 16 + 4 * word, 4) for word in range(8)})


@cases([("s_memtime", 100), ("s_memrealtime", 1)])
def clocks_advance(w, name, least):
    w.run(
        f"{name} s[40:41]\n {WAIT} s_mov_b32 s44, 100\n 1: s_sub_u32 s44, s44, 1\n s_cbranch_scc0 1b\n"
        f"{name} s[42:43]\n {WAIT} s_sub_u32 s42, s42, s40\n s_cmp_ge_i32 s42, {least}\n "
        "s_cselect_b32 s16, 1, 0"
    )
    w.s[16] = 1
