"""Typed buffers and images."""

import itertools
import math

from .plain import BUFFER, OPERATIONS, contend, describe_buffer, update
from .wave import cases, from_bits, read, registers, signed, to_bits, write

# The number of each data format, and its channels' bits from the lowest up.
DATA = {
    "8": (1, [8]),
    "16": (2, [16]),
    "8_8": (3, [8, 8]),
    "32": (4, [32]),
    "16_16": (5, [16, 16]),
    "10_11_11": (6, [11, 11, 10]),
    "2_10_10_10": (9, [10, 10, 10, 2]),
    "8_8_8_8": (10, [8] * 4),
    "32_32": (11, [32] * 2),
    "16_16_16_16": (12, [16] * 4),
    "32_32_32": (13, [32] * 3),
    "32_32_32_32": (14, [32] * 4),
}
NUMBER = {"UNORM": 0, "SNORM": 1, "USCALED": 2, "SSCALED": 3, "UINT": 4, "SINT": 5, "FLOAT": 7}


class Format:
    def __init__(self, data, number, picks=None):
        self.code, self.bits = DATA[data]
        self.number = number
        self.size = sum(self.bits) // 8
        self.is_integer = number.endswith("INT")
        self.picks = picks or "xyzw"[: len(self.bits)] + "0001"[len(self.bits) :]
        self.pick_bits = sum("01..xyzw".index(pick) << 3 * n for n, pick in enumerate(self.picks))

    def most(self, bits):
        return 2 ** (bits - self.number.startswith("S")) - 1

    def channels(self, texel):
        values = []
        for bits in self.bits:
            raw, texel = texel % 2**bits, texel >> bits
            whole = signed(raw, bits) if self.number.startswith("S") else raw
            if self.number == "FLOAT":
                values.append(from_bits(raw) if bits == 32 else from_bits(raw << max(15 - bits, 0), "e"))
            elif self.number.endswith("NORM"):
                values.append(from_bits(to_bits(max(whole / self.most(bits), -1))))
            else:
                values.append(whole)
        return values

    def pick(self, channels):
        return [int(pick) if pick in "01" else channels["xyzw".index(pick)] for pick in self.picks]

    def load(self, memory, at):
        return self.pick(self.channels(read(memory, at, self.size)))

    def store(self, memory, at, components):
        texel = 0
        for channel, bits in reversed(list(enumerate(self.bits))):
            value, most = components[self.picks.index("xyzw"[channel])], self.most(bits)
            if self.number == "FLOAT":
                raw = to_bits(value, "f" if bits == 32 else "e")
            elif self.number.endswith("NORM"):
                raw = round(min(max(value, -self.number.startswith("S")), 1) * most)
            else:
                raw = round(min(max(value, -most - 1 if self.number.startswith("S") else 0), most))
            texel = texel << bits | raw % 2**bits
        write(memory, at, self.size, texel)

    def word(self, value, half=False):
        return value % 2 ** (16 if half else 32) if self.is_integer else to_bits(value, "e" if half else "f")

    def prepare(self, w):
        """Leaves no NaN in memory, and returns each lane's components of a store."""
        if self.number == "FLOAT":
            for at in range(0, len(w.memory), self.size):
                below_top = sum(1 << end - 2 for end in itertools.accumulate(self.bits))
                write(w.memory, at, self.size, read(w.memory, at, self.size) & ~below_top)
        least = -300 if self.number != "UINT" else 0
        return [
            [w.random.randint(least, 300) / (1 if self.is_integer else 256) for _ in range(4)]
            for _ in range(64)
        ]


def put_components(w, lane, texel_format, components, half=False):
    words = [
        texel_format.word(int(value) if texel_format.is_integer else value, half) for value in components
    ]
    if half and w.processor != "gfx803":
        words = [low | high << 16 for low, high in zip(words[::2], words[1::2], strict=True)]
    for index, word in enumerate(words):
        w.v[12 + index][lane] = word


def data_registers(w, count, half):
    return registers(12, count // 2 if half and w.processor != "gfx803" else count)


STORABLE = [
    ("8", "UNORM"),
    ("16", "SNORM"),
    ("8_8", "SINT"),
    ("32", "UINT"),
    ("16_16", "FLOAT"),
    ("2_10_10_10", "UNORM"),
    ("8_8_8_8", "SNORM"),
    ("8_8_8_8", "UINT"),
    ("16_16", "SSCALED"),
    ("32_32_32", "FLOAT"),
    ("16_16_16_16", "UNORM"),
    ("32_32_32_32", "FLOAT"),
]


@cases([("buffer", verb, *each, False) for verb in ("load", "store") for each in STORABLE])
@cases([("tbuffer", verb, "8_8_8_8", "UNORM", half) for verb in ("load", "store") for half in (False, True)])
@cases([("buffer", "load", "10_11_11", "FLOAT", False), ("buffer", "load", "8_8", "SINT", True)])
def typed_buffers(w, family, verb, data, number, half):
    texel_format = Format(data, number, "zyxw" if data == "8_8_8_8" and family == "buffer" else None)
    colours, size, records = texel_format.prepare(w), texel_format.size, 60
    described = texel_format.pick_bits | NUMBER[number] << 12 | texel_format.code << 15
    describe_buffer(
        w,
        records * (size if w.processor == "gfx803" else 1),
        size,
        last_word=described if family == "buffer" else 4 << 15,
    )
    w.fill(8, lambda lane: lane * 5 % 64)
    for lane, colour in enumerate(colours):
        put_components(w, lane, texel_format, colour, half)
    named = f"format:[BUF_DATA_FORMAT_{data},BUF_NUM_FORMAT_{number}]" if family == "tbuffer" else ""
    # An atomic that changes nothing makes a timed run put off some lanes.
    w.run(
        f"{BUFFER} v_mov_b32 v16, 0\n buffer_atomic_or v16, off, s[40:43], 0 offset:32\n"
        f"{family}_{verb}_format{'_d16' * half}_xyzw {data_registers(w, 4, half)}, v8, s[40:43], "
        f"0 {named} idxen"
    )
    for lane in w.lanes:
        at = w.v[8][lane] * size if w.v[8][lane] < records else -1
        if verb == "load":
            put_components(w, lane, texel_format, texel_format.load(w.memory, at), half)
        else:
            texel_format.store(w.memory, at, colours[lane])


# s[40:47] is the descriptor s[16:23], moved to the memory.
IMAGE = (
    "s_lshr_b64 s[40:41], s[36:37], 8\n s_or_b32 s41, s41, s17\n s_mov_b64 s[42:43], s[18:19]\n"
    "s_mov_b64 s[44:45], s[20:21]\n s_mov_b64 s[46:47], s[22:23]\n"
)
# The type's number, and a width, height and depth or number of layers.
SHAPES = {
    "1d": (8, 16, 1, 1),
    "2d": (9, 8, 4, 1),
    "3d": (10, 4, 4, 4),
    "1da": (12, 8, 1, 3),
    "2da": (13, 4, 4, 3),
}


class Image:
    def __init__(self, w, shape, texel_format, levels=1):
        kind, *self.size = SHAPES[shape]
        self.format, self.memory, self.levels = texel_format, w.memory, levels
        self.dimensions, self.is_array = int(shape[0]), shape.endswith("a")
        self.pitch = self.size[0] + 3
        self.flags = " da" * self.is_array
        width, height, depth = (size - 1 for size in self.size)
        old = w.processor == "gfx803"
        w.s[17] = texel_format.code << 20 | NUMBER[texel_format.number] << 26
        w.s[18] = width | height << 14
        w.s[19] = texel_format.pick_bits | levels - 1 << 16 | (8 << 20 if old else 0) | kind << 28
        w.s.update({20: depth | self.pitch - 1 << 13, 21: depth << 13 if old else 0, 22: 0, 23: 0})

    def size_at(self, level):
        return [
            max(size >> level, 1) if axis < self.dimensions else size for axis, size in enumerate(self.size)
        ]

    def place(self, coordinates, level=0):
        """-1 outside the image."""
        x, y, z = [*coordinates[: self.dimensions], 0, 0][:3]
        z = coordinates[self.dimensions] if self.is_array else z
        size = self.size_at(level)
        if level >= self.levels or not all(0 <= at < end for at, end in zip((x, y, z), size, strict=True)):
            return -1
        rows_before = sum(math.prod(self.size_at(earlier)[1:]) for earlier in range(level))
        return ((rows_before + z * size[1] + y) * self.pitch + x) * self.format.size


@cases(
    [
        (verb, shape, *STORABLE[n * 5 % 12], False)
        for verb in ("load", "store")
        for n, shape in enumerate(SHAPES)
    ]
)
@cases(
    [(verb, shape, "8_8_8_8", "UNORM", True) for verb in ("load", "store") for shape in ("2d", "2da", "3d")]
)
def image_moves(w, verb, shape, data, number, mip):
    texel_format = Format(data, number, "yzwx" if mip else None)
    image, colours = Image(w, shape, texel_format, 3 if mip else 1), texel_format.prepare(w)
    count = image.dimensions + image.is_array
    for lane, colour in enumerate(colours):
        put_components(w, lane, texel_format, colour)
    for axis in range(count):
        w.fill(8 + axis, lambda lane: w.random.choice([0, 0, 1, 1, 2, 3, 4, 7, -1]))
    w.fill(8 + count, lambda lane: w.random.randrange(4) * mip)
    w.run(
        f"{IMAGE} image_{verb}{'_mip' * mip} v[12:15], {registers(8, count + mip)}, "
        f"s[40:47] dmask:0xf unorm{image.flags}"
    )
    for lane in w.lanes:
        at = image.place([w.v[8 + axis][lane] for axis in range(count)], w.v[8 + count][lane])
        if verb == "load":
            put_components(w, lane, texel_format, texel_format.load(w.memory, at))
        else:
            texel_format.store(w.memory, at, colours[lane])


@cases([(0b1010, False), (0b1111, True)])
def the_mask_chooses_components(w, mask, half):
    texel_format = Format("16_16_16_16", "FLOAT")
    image = Image(w, "1d", texel_format)
    texel_format.prepare(w)
    w.fill(8, lambda lane: lane % 16)
    w.run(
        f"{IMAGE} image_load {data_registers(w, mask.bit_count(), half)}, v8, "
        f"s[40:47] dmask:{mask} unorm{' d16' * half}"
    )
    for lane in w.lanes:
        colour = texel_format.load(w.memory, image.place([lane % 16]))
        put_components(
            w, lane, texel_format, [value for n, value in enumerate(colour) if mask >> n & 1], half
        )


@cases([("add", 4), ("cmpswap", 4), ("smax", 8), ("cmpswap", 8)])
def image_atomics(w, name, size):
    image = Image(w, "2d", Format("32" if size == 4 else "32_32", "UINT"))
    contend(w, w.memory, size, name, 0)
    w.fill(8, lambda lane: w.random.randrange(9))
    w.fill(9, lambda lane: w.random.randrange(2))
    words = size // 4 * (2 if name == "cmpswap" else 1)
    w.run(
        f"{IMAGE} image_atomic_{name} {registers(12, words)}, v[8:9], s[40:47] dmask:{2**words - 1} unorm glc"
    )
    for lane in w.lanes:
        update(w, lane, w.memory, image.place([w.v[8][lane], w.v[9][lane]]), size, OPERATIONS[name], 12)


@cases(["2d", "3d", "2da"])
def the_query_gives_sizes(w, shape):
    image = Image(w, shape, Format("8", "UNORM"), levels=3)
    w.fill(8, lambda lane: lane % 3)
    w.run(f"{IMAGE} image_get_resinfo v[12:15], v8, s[40:47] dmask:0xf{image.flags}")
    for lane in w.lanes:
        for index, value in enumerate([*image.size_at(lane % 3), 3]):
            w.v[12 + index][lane] = value


CLAMPS = {
    "wrap": (0, lambda index, size: index % size),
    "mirror": (1, lambda index, size: min(index % (2 * size), (-1 - index) % (2 * size))),
    "edge": (2, lambda index, size: min(max(index, 0), size - 1)),
    "border": (6, lambda index, size: index),
}


def sample(image, clamp, linear, places, layer, level=0):
    """OpenCL's formulas, for places in texels."""
    taps = []
    for place, size in zip(places, image.size_at(level), strict=False):
        first = math.floor(place - 0.5 * linear)
        weight = place - 0.5 - first if linear else 0
        taps.append(
            [(CLAMPS[clamp][1](first + n, size), share) for n, share in enumerate((1 - weight, weight))]
        )
    total = [0] * 4
    for corner in itertools.product(*taps):
        colour = image.format.load(image.memory, image.place([index for index, _ in corner] + [layer], level))
        weight = math.prod(share for _, share in corner)
        total = [before + weight * value for before, value in zip(total, colour, strict=True)]
    return total


def prepare_sampling(w, shape, clamp, linear, normalized, levels=1):
    """Places are eighths of a texel and texels have few bits, so the arithmetic is exact."""
    texel_format = Format("16_16", "FLOAT", "y0x1") if linear else Format("8_8_8_8", "SINT")
    if linear:
        for at in range(0, len(w.memory), 2):
            write(w.memory, at, 2, to_bits(w.random.randint(1, 99) / 4, "e"))
    image = Image(w, shape, texel_format, levels)
    w.s[24] = CLAMPS[clamp][0] * 0o111 | (not normalized) << 15
    w.s.update({25: 0xFFF << 12, 26: linear * 0x500000 | (levels > 1) << 27, 27: 0})
    places = [
        [w.random.randrange(-10 * size, 20 * size) / 8 for size in image.size[: image.dimensions]]
        for _ in range(64)
    ]
    return image, places


def put_places(w, first, image, places, normalized):
    for lane, place in enumerate(places):
        for axis, at in enumerate(place):
            w.v[first + axis][lane] = to_bits(at / image.size[axis] if normalized else at)


@cases([(shape, clamp, linear) for shape in SHAPES for clamp in CLAMPS for linear in (False, True)])
def samples(w, shape, clamp, linear):
    normalized = clamp in ("wrap", "mirror") or w.random.random() < 0.5
    image, places = prepare_sampling(w, shape, clamp, linear, normalized)
    put_places(w, 8, image, places, normalized)
    w.fill(8 + image.dimensions, lambda lane: to_bits(lane % 5 - 1))
    name = "image_sample" if w.processor == "gfx90a" else "image_sample_lz"
    w.run(
        f"{IMAGE} {name} v[12:15], {registers(8, image.dimensions + image.is_array)}, s[40:47], "
        f"s[24:27] dmask:0xf{image.flags}"
    )
    for lane in w.lanes:
        layer = min(max(lane % 5 - 1, 0), image.size[2] - 1)
        put_components(w, lane, image.format, sample(image, clamp, linear, places[lane], layer))


@cases(["l", "d"], last="gfx908")
def samples_between_levels(w, how):
    image, places = prepare_sampling(w, "2d" if how == "l" else "1d", "wrap", True, True, levels=3)
    levels = [w.random.randrange(9) / 4 if how == "l" else w.random.randrange(3) for _ in places]
    put_places(w, 8 if how == "l" else 10, image, places, True)
    if how == "l":
        w.fill(10, lambda lane: to_bits(levels[lane]))
    else:
        w.fill(8, lambda lane: to_bits(2 ** levels[lane] / image.size[0]))
        w.fill(9, lambda lane: 0)
    w.run(f"{IMAGE} image_sample_{how} v[12:15], v[8:10], s[40:47], s[24:27] dmask:0xf")
    for lane in w.lanes:
        lower, share = math.floor(levels[lane]), levels[lane] % 1
        pair = [
            sample(image, "wrap", True, [at / 2**level for at in places[lane]], 0, level)
            for level in (lower, min(lower + 1, 2))
        ]
        put_components(
            w, lane, image.format, [(1 - share) * a + share * b for a, b in zip(*pair, strict=True)]
        )


@cases([()], last="gfx908")
def a_gather_with_offsets(w):
    image, places = prepare_sampling(w, "2d", "edge", False, True)
    put_places(w, 9, image, places, True)
    w.fill(8, lambda lane: -2 & 0x3F | 1 << 8)
    w.run(f"{IMAGE} image_gather4_lz_o v[12:15], v[8:10], s[40:47], s[24:27] dmask:0x4")
    for lane in w.lanes:
        x, y = places[lane]
        corners = [
            (x - 2 + dx, y + 1 + dy) for dx, dy in ((-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5))
        ]
        put_components(
            w, lane, image.format, [sample(image, "edge", False, corner, 0)[2] for corner in corners]
        )
