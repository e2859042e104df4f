"""The state that a case starts from, which its model turns into the state that it should end in."""

import random
import struct
from pathlib import Path

import harness

LANES = 64
MEMORY_BYTES = 4096
SHARED_BYTES = 2048
PROCESSORS = ["gfx803", "gfx900", "gfx906", "gfx908", "gfx90a"]
CASES = []
WAIT = "s_waitcnt vmcnt(0) lgkmcnt(0)\n"


def cases(arguments, first="gfx803", last="gfx90a"):
    """Registers a function of a Wave once for each tuple of further arguments."""

    def register(function):
        on = PROCESSORS[PROCESSORS.index(first) : PROCESSORS.index(last) + 1]
        CASES.extend((function, each if isinstance(each, tuple) else (each,), on) for each in arguments)
        return function

    return register


def signed(value, bits):
    return (value & (1 << bits) - 1 ^ 1 << bits - 1) - (1 << bits - 1)


def to_bits(value, code="f"):
    return int.from_bytes(struct.pack(code, value), "little")


def from_bits(bits, code="f"):
    return struct.unpack(code, bits.to_bytes(struct.calcsize(code), "little"))[0]


def read(memory, at, size):
    """Beyond the memory there are zeros."""
    return int.from_bytes(memory[at : at + size], "little") if 0 <= at <= len(memory) - size else 0


def write(memory, at, size, value):
    if 0 <= at <= len(memory) - size:
        memory[at : at + size] = (value % 256**size).to_bytes(size, "little")


def registers(first, count, file="v"):
    return f"{file}[{first}:{first + count - 1}]"


class Wave:
    def __init__(self, processor, name):
        self.processor = processor
        self.name = name
        self.random = random.Random(name)
        self.memory = bytearray(self.random.randbytes(MEMORY_BYTES))
        self.shared = bytearray(self.random.randbytes(SHARED_BYTES))
        self.v = {number: [self.random.getrandbits(32) for _ in range(LANES)] for number in range(8, 16)}
        self.s = {number: self.random.getrandbits(32) for number in range(16, 32)}
        whole = self.random.random() < 0.5
        self.lanes = [lane for lane in range(LANES) if whole or self.random.random() < 0.7]

    def get(self, first, words, lane):
        return sum(self.v[first + word][lane] << 32 * word for word in range(words))

    def put(self, first, words, lane, value):
        for word in range(words):
            self.v[first + word][lane] = value >> 32 * word & 0xFFFFFFFF

    def fill(self, first, function, words=1):
        for lane in range(LANES):
            self.put(first, words, lane, function(lane))

    def run(self, text):
        """Ends the preparation: what follows models this assembly."""
        self.text = text
        self.start = self.pack()

    def pack(self):
        words = [word for row in self.v.values() for word in row] + list(self.s.values())
        mask = sum(1 << lane for lane in self.lanes)
        return bytes(self.memory + self.shared) + struct.pack(f"<{len(words)}IQ184x", *words, mask)


def run_kernel(folder, processor, source, data, groups, times=1, **options):
    """Returns the run's Result, and what the buffer then holds."""
    (folder / "source.cl").write_text(source)
    (folder / "data").write_bytes(data)
    program = harness.compile_opencl(harness.ROOT / "tests" / "opencl" / "run_on_file.c")
    result = harness.run(
        program,
        folder / "source.cl",
        folder / "data",
        groups,
        times,
        gpu="r9nano" if processor == "gfx803" else "mi210",
        settings={"gpu.processor": processor},
        **options,
    )
    return result, (folder / "data").read_bytes()


def run_waves(folder, processor, waves, **options):
    texts = (wave.text.replace("\n", "\\n") for wave in waves)
    source = (Path(__file__).parent / "frame.cl").read_text()
    source = (
        "#define CASES " + " ".join(f'CASE({n}, "{text}")' for n, text in enumerate(texts)) + "\n" + source
    )
    return run_kernel(
        folder, processor, source, b"".join(wave.start for wave in waves), len(waves), **options
    )
