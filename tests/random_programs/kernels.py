"""Random kernels that end and have no races. Each has a random choice of the features."""

from dataclasses import dataclass, replace
from random import Random

from .expressions import BITS, VECTORS, Expressions, element_of, size_of
from .tree import Node, sequence, statement

FEATURES = {  # and the share of kernels that have each
    "narrow": 0.4, "wide": 0.25, "floats": 0.25, "vectors": 0.25, "division": 0.15, "builtins": 0.25,
    "loops": 0.8, "switch": 0.4, "goto": 0.3, "irreducible": 0.1, "return": 0.3, "functions": 0.25,
    "private": 0.25, "structs": 0.15, "tables": 0.25, "global": 0.5, "local": 0.25, "barriers": 0.2,
    "atomics": 0.25,
}  # fmt: skip
MAX_NESTING = 6
MAX_LOOP_NESTING = 3
SCRATCH_BYTES = 32  # a work-item's part of global memory that statements use; the results follow it
COMMUTING_ATOMICS = ["add", "sub", "and", "or", "xor", "min", "max"]


@dataclass(frozen=True)
class Place:
    """What is allowed where a statement stands."""

    nesting: int = 0
    loops: int = 0
    exits: tuple[str, ...] = ()
    uniform: bool = True  # every work-item gets here

    def inside(self, *exits: str, loops: int = 0) -> "Place":
        return Place(self.nesting + 1, self.loops + loops, self.exits + exits, uniform=False)


class Function(Expressions):
    def __init__(self, random: Random, features: set[str], name: str) -> None:
        super().__init__(random, features)
        self.name = name
        self.before: list[Node] = []  # at file scope
        self.declarations: list[str] = []
        self.counters: list[str] = []
        self.callees: list[str] = []
        self.labels = 0
        self.atomics: list[tuple[str, str]] = []  # (operation, array that only it changes)

    def declare_variables(self, count: int, source: str) -> None:
        kinds = ["uint", *(self.integer_type() for _ in range(count))]
        for index, kind in enumerate(kinds + ["float"] * ("floats" in self.features) + self.vectors):
            word = source.replace("$", str(index))
            if kind in VECTORS:
                start = (
                    "{"
                    + ", ".join(f"({element_of(kind)})({word} >> {i})" for i in range(VECTORS[kind]))
                    + "}"
                )
            else:
                start = {"float": f"(short){word}"}.get(
                    kind, f"{word} * 0x100000003ul" if "long" in kind else word
                )
            self.declarations.append(f"{kind} v{index} = {start};")
            self.variables.append((kind, f"v{index}"))

    def counter(self) -> str:
        self.counters.append(f"i{len(self.counters)}")
        return self.counters[-1]

    def label(self) -> str:
        self.labels += 1
        return f"label{self.labels}"

    def assignment(self) -> Node:
        depth = self.random.choice([1, 1, 2, 3])
        if self.arrays and self.chance(0.4):
            array = self.random.choice(self.arrays)
            element = self.element(array, 1)
            return statement(f"{element.template} = $;", *element.children, self.value(array[0], depth))
        kind, name = self.random.choice([each for each in self.variables if each[1].startswith("v")])
        if kind in VECTORS and self.chance(0.3):
            form = f"{name}[$ % {VECTORS[kind]}] = $;"
            return statement(form, self.leaf("uint"), self.value(element_of(kind), depth))
        if kind in BITS and self.chance(0.6):  # keeps what came before in the result
            return statement(f"{name} = ({'ulong' if 'long' in kind else 'uint'}){name} * 3 + $;",
                             self.value("uint", depth))  # fmt: skip
        return statement(f"{name} = $;", self.value(kind, depth))

    def simple(self, place: Place) -> Node:
        if place.exits and place.nesting and self.chance(0.3):
            leave = self.random.choice(place.exits)
            return statement(
                f"if ($) {{\n${leave}\n}}", self.test(), sequence([self.assignment()] * self.chance(0.5))
            )
        if self.atomics and self.chance(0.2):
            operation, array = self.random.choice(self.atomics)
            kind = "int" if "(int)" in array or " int " in array else "uint"
            return statement(
                f"atomic_{operation}({array} + $ % 4, $);", self.leaf("uint"), self.value(kind, 1)
            )
        if {"local", "atomics"} <= self.features and self.chance(0.2):
            operation = self.random.choice([*COMMUTING_ATOMICS, "xchg", "cmpxchg"])
            operands = ["$ & 1", "$"] if operation == "cmpxchg" else ["$"]
            form = f"v0 = atomic_{operation}(words + lane, {', '.join(operands)});"
            return statement(form, *(self.value("uint", 1) for _ in operands))
        if self.callees and self.chance(0.25):
            form = f"v0 = {self.random.choice(self.callees)}(lane, $, $);"
            return statement(form, self.value("uint", 1), self.leaf("uint"))
        return self.assignment()

    def test(self) -> Node:
        """A condition that may have a side effect in the half that is not always evaluated."""
        if self.chance(0.15):
            form = f"$ {self.random.choice(['&&', '||'])} (v0 += 5, $)"
            return Node("const bool", form, (self.condition(1), self.condition(0)))
        return self.condition(self.random.choice([0, 0, 1, 2]))

    def branch(self, size: int, place: Place) -> Node:
        if self.chance(0.5):
            return statement("if ($) {\n$}", self.test(), self.block(size, place.inside()))
        arms = (self.block(size // 2, place.inside()) for _ in range(2))
        return statement("if ($) {\n$} else {\n$}", self.test(), *arms)

    def loop(self, size: int, place: Place) -> Node:
        i, limit = self.counter(), self.random.randint(2, 5)
        bound = self.value("uint", 1)
        self.variables.append(("uint", i))
        body = self.block(size, place.inside("break;", "continue;", loops=1))
        return self.random.choice([
            statement(f"for ({i} = 0; {i} < $ % {limit + 1}; {i}++) {{\n$}}", bound, body),
            statement(f"for ({i} = 0; {i} < {limit}; {i}++) {{\n$}}", body),
            statement(f"{i} = 0;\nwhile ({i}++ < {limit} && ($)) {{\n$}}", self.test(), body),
            statement(f"{i} = 0;\ndo {{\n$}} while (++{i} < $ % {limit + 1});", body, bound),
            statement(f"for ({i} = $ % {limit};;) {{\nif (++{i} > {limit}) break;\n$}}", bound, body),
        ])  # fmt: skip

    def switch(self, size: int, place: Place) -> Node:
        cases = [f"case {value}" for value in self.random.sample(range(8), self.random.randint(2, 5))]
        cases[self.random.randrange(len(cases))] = self.random.choice(["default", "case 8"])
        arms = "".join(f"{case}:;\n$" + "break;\n" * self.chance(0.7) for case in cases)
        bodies = (self.block(size // len(cases), place.inside("break;")) for _ in cases)
        return statement(f"switch ($ % 9) {{\n{arms}}}", self.value("uint", 1), *bodies)

    def goto(self, size: int, place: Place) -> Node:
        label = self.label()
        if place.loops < MAX_LOOP_NESTING and self.chance(0.3):
            i = self.counter()
            again = f"if ({i}++ < 3) goto {label};"
            return statement(f"{i} = 0;\n{label}:;\n$", self.block(size, place.inside(again, again, loops=1)))
        return statement(f"${label}:;", self.block(size, place.inside(*[f"goto {label};"] * 2)))

    def irreducible(self, size: int, place: Place) -> Node:
        """A loop with two ways in."""
        i, label = self.counter(), self.label()
        halves = (self.block(size // 2, place.inside("break;", "continue;", loops=1)) for _ in range(2))
        form = f"{i} = 0;\nif ($) goto {label};\ndo {{\n${label}:;\n$}} while (++{i} < $ % 4);"
        return statement(form, self.test(), *halves, self.leaf("uint"))

    def exchange(self, size: int, place: Place) -> Node:
        """Each work-item publishes a value, which all may read until the next exchange."""
        publish = (
            "posted = $;\nbarrier(CLK_LOCAL_MEM_FENCE);\nboard[lane] = posted;\nbarrier(CLK_LOCAL_MEM_FENCE);"
        )
        if place.loops or self.chance(0.5):
            return statement(publish + "\n$", self.value("uint", 1), self.block(size, place))
        i, body = self.counter(), self.block(size, replace(place, loops=1))
        return statement(
            f"for ({i} = 0; {i} < argument % 4; {i}++) {{\n{publish}\n$}}", self.value("uint", 1), body
        )

    def block(self, size: int, place: Place) -> Node:
        may_loop = place.loops < MAX_LOOP_NESTING
        compounds = [self.branch] * 2
        compounds += [self.loop] * 3 * ("loops" in self.features and may_loop)
        compounds += [self.irreducible] * ("irreducible" in self.features and may_loop)
        compounds += [self.switch] * ("switch" in self.features) + [self.goto] * ("goto" in self.features)
        compounds += [self.exchange] * 4 * ("barriers" in self.features and place.uniform)
        statements: list[Node] = []
        while size > 0 or not statements:
            if size > 1 and place.nesting < MAX_NESTING and self.chance(0.55):
                inner = self.random.randint(size // 2, size - 1)
                statements.append(self.random.choice(compounds)(inner, place))
                size -= inner
            else:
                statements.append(self.simple(place))
            size -= 1
        return sequence(statements)

    def text_of_declarations(self) -> str:
        return "\n".join([*self.declarations, *(f"uint {name} = 0;" for name in self.counters)])


class Helper(Function):
    def generate(self) -> Node:
        self.variables += [("uint", "lane"), ("uint", "y")]
        self.declare_variables(1, "(x + y * $)")
        body = self.block(self.random.randint(3, 7), Place(exits=("return v0;", "return v1 + 1u;")))
        head = f"static uint {self.name}(uint lane, uint x, uint y)"
        return Node("function", f"{head} {{\n{self.text_of_declarations()}\n$return v0 ^ v1;\n}}\n", (body,))


class Kernel(Function):
    def storage_type(self) -> str:
        return self.random.choice(self.integers + self.vectors)

    def declare_private(self) -> None:
        if "private" in self.features:
            kind = self.storage_type()
            length = self.random.randint(2, 3 if kind in VECTORS else 9)
            starts = ", ".join(str(self.value(kind, 0)) for _ in range(length))
            self.declarations.append(f"{kind} array[{length}] = {{{starts}}};")
            self.arrays += [(kind, "array[$]", str(length))] * 2
        if "structs" in self.features:
            first, second = self.integer_type(), self.integer_type()
            starts = ", ".join(f"{{{self.leaf(first)}, {{{self.leaf(second)}, 7}}}}" for _ in range(3))
            self.declarations.append(f"struct {{ {first} a; {second} b[2]; }} records[3] = {{{starts}}};")
            self.arrays += [(first, "records[$].a", "3"), (second, "records[$].b[lane % 2]", "3")]

    def declare_global(self) -> None:
        if "tables" in self.features:
            kind, length = self.integer_type(), self.random.randint(2, 12)
            numbers = ", ".join(str(self.literal(kind)) for _ in range(length))
            self.before.append(Node("table", f"constant {kind} {self.name}_table[] = {{{numbers}}};\n"))
            self.read_only.append((kind, f"{self.name}_table[$]", str(length)))
        if "global" in self.features:
            kind = self.storage_type()
            self.read_only.append((kind, f"((global const {kind} *)in)[$]", "256"))
            kind = self.storage_type()
            self.arrays.append((kind, f"OWN({kind})[$]", str(SCRATCH_BYTES // size_of(kind))))
            if "narrow" in self.features:  # neighbouring lanes share a word
                kind = self.random.choice(["char", "uchar", "short", "ushort"])
                self.arrays.append((kind, f"SHARED({kind})[($ + 1) * MAX_ITEMS + id]", "2"))
        if "atomics" in self.features:
            for index, operation in enumerate(self.random.sample(COMMUTING_ATOMICS, 2)):
                self.atomics.append(
                    (operation, f"SHARED({self.random.choice(['int', 'uint'])}) + {4 * index}")
                )

    def declare_local(self) -> None:
        if "local" in self.features:
            kind = self.storage_type()
            self.declarations += [
                f"LOCAL_ARRAY {kind} cells[2][MAX_GROUP];\nLOCAL_ARRAY uint words[MAX_GROUP];",
                f"cells[0][lane] = {self.value(kind, 0)};\ncells[1][lane] = {self.value(kind, 0)};",
                "words[lane] = v0 & 1;",
            ]
            self.arrays.append((kind, "cells[$][lane]", "2"))
            self.read_only.append(("uint", "words[lane + $]", "1"))
        if "barriers" in self.features:
            self.declarations.append("LOCAL_ARRAY uint board[MAX_GROUP];\nuint posted;\nboard[lane] = v0;")
            self.declarations.append("barrier(CLK_LOCAL_MEM_FENCE);")
            self.read_only += [("uint", "board[$]", "(uint)get_local_size(0)")] * 2

    def results(self) -> Node:
        values = [(kind, name) for kind, name in self.variables if name.startswith("v")]
        values += [
            (kind, text.replace("$", f"id % {length}"))
            for kind, text, length in self.arrays
            if "OWN" not in text
        ]
        stores, offset = [], SCRATCH_BYTES
        for kind, value in values:
            size = 4 if kind == "float" else size_of(kind)
            index = -(-offset // size)
            offset = (index + 1) * size
            if offset <= 128:
                stores.append(
                    statement(
                        f"OWN(int)[{index}] = {value} * 8;"
                        if kind == "float"
                        else f"OWN({kind})[{index}] = {value};"
                    )
                )
        return sequence(stores)

    def generate(self) -> Node:
        self.declarations.append("uint id = get_global_id(0), lane = get_local_id(0);")
        self.variables += [("uint", "id"), ("uint", "argument")]
        self.declare_variables(self.random.randint(1, 3), "in[id + $ * 64]")
        self.declare_private()
        self.declare_global()
        self.declare_local()
        if "functions" in self.features:
            helper = Helper(
                self.random, self.features - {"local", "barriers", "vectors"}, f"{self.name}_helper"
            )
            self.before.append(helper.generate())
            self.callees.append(helper.name)
        may_return = "return" in self.features and "barriers" not in self.features
        exits = ("OWN(uint)[OWN_WORDS - 1] = v0;\nreturn;",) * may_return
        body = self.block(self.random.choice([4, 8, 12, 20, 30]), Place(exits=exits))
        features = " ".join(sorted(self.features))
        form = (
            "$" * len(self.before)
            + f"// {features}\nKERNEL({self.name}) {{\n{self.text_of_declarations()}\n$$}}\n"
        )
        return Node("kernel", form, (*self.before, body, self.results()))


def random_kernel(seed: int) -> Node:
    """The kernel `seed_SEED`."""
    random = Random(seed)
    features = {name for name, share in FEATURES.items() if random.random() < share}
    return Kernel(random, features, f"seed_{seed}").generate()
