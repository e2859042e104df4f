"""Makes the fuzzers' first inputs and their dictionaries from the tests, the examples and the manual.

Each function yields a few inputs that cost little to make, and if `is_whole`, the rest.
"""

import re
import struct
import tempfile
import textwrap
from pathlib import Path

from disassembly import PROCESSORS, code_objects
from harness import EXAMPLES, FAKE, ROOT, compile_cuda, compile_hip, heddle, run
from opencl_builds import build
from test_gpgpusim import MODERN, OLD
from test_listing import COLLATZ, KERNELS

TESTS = ROOT / "tests"
LARGEST_INPUT = 32 * 1024
LARGEST_FUNCTION = 4 * 1024
FORMS_IN_A_KERNEL = 12
CUDA_SOURCES = [
    "arithmetic/*",
    "bulk_copies",
    "clusters/*",
    "kernels/*",
    "matrix/*m[am]",
    "system/*",
    "texture/*",
]
FUNCTION = re.compile(r"^[^\n]*\.(?:entry|func)\b[^;{]*\{\n.*?^\}\n", re.MULTILINE | re.DOTALL)
INSTRUCTION = re.compile(r"^\s*(?:@\S+ )?([a-z][\w.:]*)\s[^;]*;", re.MULTILINE)
HEADING = ".version 8.0\n.target sm_90\n.address_size 64\n"
REGISTERS = {"p": "pred", "rs": "b16", "r": "b32", "rd": "b64", "f": "f32", "fd": "f64"}


def c_strings(text):
    return [word.replace("\\n", "\n") for word in re.findall(r'"((?:[^"\\\n]|\\.)*)"', text)]


def handwritten_ptx():
    """The texts of the parser's and the decoder's unit tests."""
    decoder = (TESTS / "unit" / "ptx_decode_test.c").read_text()
    text, declarations = (
        "".join(c_strings(array)) for array in re.findall(r'\[\] =\n(.*?");\n', decoder, re.DOTALL)
    )
    yield text.replace("\n", "\n" + declarations, 1)
    parser = (TESTS / "unit" / "ptx_parse.c").read_text()
    for literal in re.findall(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+', parser):
        text = "".join(c_strings(literal)).replace('\\"', '"')
        if ";" in text:
            is_whole = re.search(r"\.(entry|func|global)\b", text)
            yield HEADING + (text if is_whole else f".entry k()\n{{\n{text}\n}}\n")


def small_modules(module):
    """Each small function, with the declarations that it names."""
    rest = re.sub(r"^\.(version|target|address_size).*", "", FUNCTION.sub("", module), flags=re.MULTILINE)
    declarations = [(text, set(re.findall(r"[_$][\w$]+|vprintf", text))) for text in rest.split(";")]
    for function in FUNCTION.findall(module):
        if len(function) <= LARGEST_FUNCTION:
            words = set(re.findall(r"[\w$]+", function))
            yield HEADING + "".join(f"{text};\n" for text, names in declarations if names & words) + function


def kernels_of_every_form(modules):
    """One instruction of each mnemonic that names only registers, a few to a kernel."""
    forms = {}
    for module in modules:
        for match in INSTRUCTION.finditer(module):
            operands = re.sub(r"%\w+|\b\d\w*", "", module[match.end(1) : match.end()])
            if not re.search("[a-zA-Z]", operands):
                forms.setdefault(match[1], re.sub(r"(%[a-z]+)\d+(\d)\b", r"\1\2", match[0].strip()))
    lines = [forms[mnemonic] for mnemonic in sorted(forms)]
    registers = "".join(f".reg .{kind} %{name}<10>;\n" for name, kind in REGISTERS.items())
    for first in range(0, len(lines), FORMS_IN_A_KERNEL):
        body = "\n".join(lines[first : first + FORMS_IN_A_KERNEL])
        heading = HEADING.replace("sm_90", "sm_90a") if "wgmma" in body else HEADING
        yield f"{heading}.entry k()\n{{\n{registers}{body}\nst.v2.b32 [%rd1], {{%r1, %r2}};\n}}\n"


def ptx(is_whole):
    texts = [*handwritten_ptx(), compile_cuda(KERNELS, "-ptx", "-lineinfo").read_text()]
    if is_whole:
        sources = [file for pattern in CUDA_SOURCES for file in (TESTS / "cuda").glob(f"{pattern}.cu")]
        flags = ["-ptx", "-arch=compute_90a", "-DBY_GROUP=true", f"-I{TESTS / 'cuda'}"]
        modules = [compile_cuda(file, *flags).read_text() for file in [*sources, *EXAMPLES.glob("*.cu")]]
        modules = [re.sub(r"\n\s*\n", "\n", re.sub("//.*", "", module)) for module in modules]
        texts += kernels_of_every_form(modules)
        for module in modules:
            texts += list(small_modules(module))[:20]
    return [text.encode() for text in texts]


def opencl_binaries(gpu, is_whole):
    builds = [(COLLATZ, "-g"), (COLLATZ, "")]
    if is_whole:
        for file in sorted((TESTS / "opencl").glob("*.cl")):
            parts = [file.read_text(), *re.findall(r"^kernel .*?^\}", file.read_text(), re.M | re.S)]
            builds += [(f"{part}\nkernel void answer(global int *out) {{}}", "") for part in parts]
    with tempfile.TemporaryDirectory() as folder:
        for number, (source, options) in enumerate(builds):
            path = Path(folder) / str(number)
            if build(source, options, path, gpu=gpu)[-1].startswith("answer"):
                yield path.read_bytes()


def hip_bundle(*processors):
    return compile_hip(
        TESTS / "hip" / "module.cu", "--genco", "-nogpuinc", processors=processors
    ).read_bytes()


def fatbin(is_whole):
    products = ["-fatbin -Xfatbin -compress-all"]
    if is_whole:
        products += ["-fatbin --no-compress", "-fatbin -Xfatbin -compress-all --compress-mode=speed"]
        products += ["-cubin -lineinfo", "-c", "-c -rdc=true", "-fatbin -arch=sm_90a"]
        yield hip_bundle("gfx803")
        yield hip_bundle("gfx803", "gfx90a")
        yield compile_hip("__global__ void k() {}", "-c", "-include", "hip/hip_runtime.h").read_bytes()
        yield from opencl_binaries("a40", False)
    for flags in products:
        yield compile_cuda(KERNELS, *flags.split()).read_bytes()
    yield from opencl_binaries("hd5870", False)


def without_sizes(code_object):
    """A kernel that does not say how long it is gets decoded past any bad instruction."""
    function_symbol = re.compile(rb"(?<=\x12[\0-\3].\0..\0{6})..\0{6}", re.DOTALL)
    return function_symbol.sub(bytes(8), code_object)


def gcn(is_whole):
    objects = list(opencl_binaries("mi210", is_whole))
    if is_whole:
        objects += opencl_binaries("r9nano", is_whole)
        objects += [image for _, image in code_objects(hip_bundle(*PROCESSORS.values()))]
    flags = slice(48, 52)
    for machine in PROCESSORS:
        image = bytearray(without_sizes(objects[1]))
        image[flags] = struct.pack("<I", machine)
        yield bytes(image)
    yield from objects
    yield from map(without_sizes, objects)


def evergreen(is_whole):
    return opencl_binaries("hd5870", is_whole)


def settings(is_whole):
    yield from (file.read_bytes() for file in sorted((ROOT / "gpus").glob("*.ini")))
    yield from (text.encode() for text in (MODERN, OLD, heddle("config", "a100").stdout))
    yield b"\xef\xbb\xbfformat = 1\r\nbase = v100\r\n[l1]\r\nsize = '64 KiB' ; half\r\n"
    yield b"base = input.ini\n"


def faults(is_whole):
    example = re.search(r"cat faults.txt\n(.*?)\n +\$", (ROOT / "docs" / "faults.md").read_text(), re.DOTALL)
    yield textwrap.dedent(example[1]).encode()
    yield b"\xef\xbb\xbf0x10, 1, LDS, 7, stuck_at_1, 3 ; shared\r\n5 0 stack 1 stuck-at-0\r"


def sweep(is_whole):
    example = (EXAMPLES / "sweeps" / "caches.ini").read_bytes()
    yield example
    yield example + b"x = gpu\n[limits]\nmax-cycles = 1e6\nmax-seconds = 2\n[inputs]\nspmv = 'a, b', c\n"
    yield (ROOT / "bench" / "card" / "h100" / "micro.csv").read_bytes()
    yield re.sub(r"\n +", "\n", run(FAKE, "cycles=100", "opcode.add=3", "send", "_Z1kv").stats_text).encode()


# Each fuzzer's inputs, and the sources whose strings make its dictionary.
FUZZERS = {
    "ptx": (ptx, ["isa/ptx/**/*.[ch]"]),
    "fatbin": (fatbin, ["api/cudart/cubin.[ch]", "cli/disasm/units.c", "isa/gcn/load/bundle.c"]),
    "gcn": (gcn, ["isa/gcn/load/*.[ch]"]),
    "evergreen": (evergreen, ["isa/evergreen/object.c", "isa/evergreen/evergreen.h"]),
    "settings": (settings, ["base/tables/*_settings.def", "cli/values.c", "cli/gpgpusim*", "cli/gpgpusim/*"]),
    "faults": (faults, ["base/fault_request.h", "cli/fault_file.c", "tools/faults/line.c"]),
    "sweep": (sweep, ["cli/sweep/sweep_file.c", "cli/calibrate/measurements.[ch]", "cli/saved_statistics.c"]),
}


def write_seeds(fuzzer, folder, is_whole):
    folder.mkdir(parents=True, exist_ok=True)
    inputs = [data for data in FUZZERS[fuzzer][0](is_whole) if len(data) <= LARGEST_INPUT]
    paths = [folder / f"seed-{number}" for number in range(len(inputs))]
    for path, data in zip(paths, inputs, strict=True):
        path.write_bytes(data)
    return paths


def dictionary(fuzzer):
    """In libFuzzer's format."""
    files = [
        file for pattern in FUZZERS[fuzzer][1] for file in (ROOT / "src").glob(pattern) if file.is_file()
    ]
    strings = {word for file in files for text in c_strings(file.read_text()) for word in text.split("|")}
    words = sorted(word for word in strings if re.fullmatch(r"[\w.%:=@-]{2,48}", word, re.ASCII))
    if fuzzer == "ptx":
        words += [f".{word}" for word in words if word[0].isalnum()]
    return "".join(f'"{word}"\n' for word in words)
