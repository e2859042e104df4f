"""Random kernels that end and have no races. Each has a random choice of the features."""

from dataclasses import dataclass, replace
from random import Random

from .expressions import BITS, VECTORS, Expressions, element_of, size_of
from .tree import Node, sequence, statement

FEATURES = {  # and the share of kernels that have each
    "narrow": 0.4, "wide": 0.25, "floats": 0.25, "vectors": 0.25, "division": 0.15, "builtins": 0.25,
    "loops": 0.8, "switch": 0.4, "goto": 0.3, "irreducible": 0.1, "return": 0.4, "functions": 0.25,
    "private": 0.25, "structs": 0.15, "tables": 0.25, "global": 0.5, "local": 0.3, "barriers": 0.5,
    "atomics": 0.6, "fetches": 0.08,
}  # fmt: skip
MAX_NESTING = 6
MAX_LOOP_NESTING = 3
SCRATCH_BYTES = 32  # a work-item's part of global memory that statements use; the results follow it
COMMUTING_ATOMICS = ["add", "sub", "and", "or", "xor", "min", "max"]
ABSENT_WORD = 0x5EED5EED  # from `in`, though no compiler can know that
TALLIES = 12  # words of local memory that a group's atomics contend for


@dataclass(frozen=True)
class Place:
    """What is allowed where a statement stands."""

    nesting: int = 0
    loops: int = 0
    exits: tuple[str, ...] = ()
    uniform: bool = False  # all of a group get here, or none
    group_exits: tuple[str, ...] = ()  # for all of a group at once

    def inside(self, *exits: str, loops: int = 0) -> "Place":
        return Place(self.nesting + 1, self.loops + loops, self.exits + exits)


class Function(Expressions):
    def __init__(self, random: Random, features: set[str], name: str) -> None:
        super().__init__(random, features)
        self.name = name
        self.before: list[Node] = []  # at file scope
        self.declarations: list[str] = []
        self.counters: list[str] = []
        self.callees: list[str] = []
        self.labels = 0
        self.atomics: list[tuple[str, str, str]] = []  # (operation, type, array that only it changes)
        self.contested: list[str] = []  # pointers to three words, for atomics whose results are used
        self.own_words: list[str] = []  # pointers to a word, for atomics that no other work-item sees
        self.exchanging = ""  # publishes `posted`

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
            operation, kind, array = self.random.choice(self.atomics)
            return statement(
                f"atomic_{operation}({array} + $ % 4, $);", self.leaf("uint"), self.value(kind, 1)
            )
        if self.contested and self.chance(0.15):
            return self.contest(self.random.choice(self.contested))
        if self.own_words and self.chance(0.2):
            operation = self.random.choice([*COMMUTING_ATOMICS, "xchg", "cmpxchg"])
            operands = ["$ & 1", "$"] if operation == "cmpxchg" else ["$"]
            form = f"v0 = atomic_{operation}({self.random.choice(self.own_words)}, {', '.join(operands)});"
            return statement(form, *(self.value("uint", 1) for _ in operands))
        if self.callees and self.chance(0.25):
            form = f"v0 = {self.random.choice(self.callees)}(lane, $, $);"
            return statement(form, self.value("uint", 1), self.leaf("uint"))
        return self.assignment()

    def contest(self, words: str) -> Node:
        """Each work-item's results depend on the order, but what they leave in memory does not."""
        if self.chance(0.5):
            return statement(f"got = atomic_inc({words});\natomic_add({words} + 1, got * got);")
        swap = f"(got = atomic_cmpxchg({words} + 2, guess, guess + posted)) != guess"
        return statement(f"posted = $;\nfor (guess = 0; {swap};)\nguess = got;", self.leaf("uint"))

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

    def exchange(self) -> Node:
        """Each work-item publishes a value, which all may read until the next exchange."""
        return statement(f"posted = $;\n{self.exchanging}", self.value("uint", 1))

    def group_value(self) -> str:
        """The same in all of a group. It is text, since shrinking a node could make it differ."""
        sources = ["argument", "get_group_id(0)", "in[get_group_id(0)]", "board[0]"]
        return f"((uint){self.random.choice(sources)} + {self.random.randrange(12)})"

    def together(self, size: int, place: Place) -> Node:
        """An exchange, alone or in a branch or a loop that the whole group takes."""

        def body(size: int, inner: Place) -> Node:
            parts = [self.exchange(), self.block(size, inner)]
            if inner.group_exits and self.chance(0.5):
                leave = self.random.choice(inner.group_exits)
                parts.append(statement(f"if ({self.group_value()} % 3 == 0) {{\n{leave}\n}}"))
            return sequence(self.random.sample(parts, len(parts)))

        inner = replace(place, nesting=place.nesting + 1)
        if self.chance(0.3):
            return body(size, place)
        if place.loops + 1 >= MAX_LOOP_NESTING or self.chance(0.4):
            arms = (body(size // 2, inner) for _ in range(2))
            return statement(f"if ({self.group_value()} & 1) {{\n$}} else {{\n$}}", *arms)
        i = self.counter()
        inner = replace(inner, loops=place.loops + 1, group_exits=(*place.group_exits, "break;", "continue;"))
        return statement(f"for ({i} = 0; {i} < {self.group_value()} % 4; {i}++) {{\n$}}", body(size, inner))

    def block(self, size: int, place: Place) -> Node:
        may_loop = place.loops < MAX_LOOP_NESTING
        compounds = [self.branch] * 2
        compounds += [self.loop] * 3 * ("loops" in self.features and may_loop)
        compounds += [self.irreducible] * ("irreducible" in self.features and may_loop)
        compounds += [self.switch] * ("switch" in self.features) + [self.goto] * ("goto" in self.features)
        compounds += [self.together] * 4 * place.uniform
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
            self.share_words("SHARED($)")
        if "fetches" in self.features:  # results of global atomics, which Evergreen's compiler lacks
            self.contested.append("SHARED(uint) + 8")
            self.own_words.append("SHARED(uint) + 3 * MAX_ITEMS + id")

    def share_words(self, pointer: str) -> None:
        """Gives the first eight words to two kinds of atomic. The `$` stands for their type."""
        for index, operation in enumerate(self.random.sample(COMMUTING_ATOMICS, 2)):
            kind = self.random.choice(["int", "uint"])
            self.atomics.append((operation, kind, f"{pointer.replace('$', kind)} + {4 * index}"))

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
            self.own_words += ["words + lane"] * ("atomics" in self.features)

    def declare_exchange(self) -> None:
        self.declarations.append("LOCAL_ARRAY uint board[MAX_GROUP];")
        size, fences = "(uint)get_local_size(0)", "CLK_LOCAL_MEM_FENCE"
        publish, collect = "board[lane] = posted;\n", ""
        self.read_only += [("uint", "board[$]", size)] * 2
        if "global" in self.features:
            fences += " | CLK_GLOBAL_MEM_FENCE"
            publish += "SHARED(uint)[2 * MAX_ITEMS + id] = ~posted;\n"
            self.read_only.append(("uint", "SHARED(uint)[2 * MAX_ITEMS + id - lane + $]", size))
        if "atomics" in self.features:
            self.declarations += [
                f"LOCAL_ARRAY uint tallies[{TALLIES}];",
                f"for (uint i = lane; i < {TALLIES}; i += {size})\ntallies[i] = in[i];",
            ]
            self.share_words("(local $ *)tallies")
            self.contested.append("tallies + 8")
            collect = f"v0 += tallies[id % {TALLIES}];\n"
        self.declarations.append(f"posted = v0;\n{publish}barrier({fences});")
        self.exchanging = f"barrier({fences});\n{publish}{collect}barrier({fences});"

    def body(self) -> Node:
        """Before the last barrier, a group returns together or not at all."""
        size = self.random.choice([4, 8, 12, 20, 30])
        returns = ("OWN(uint)[OWN_WORDS - 1] = v0;\nreturn;",) * ("return" in self.features)
        if not self.exchanging:
            return self.block(size, Place(exits=returns))
        untaken = tuple(f"if (in[v0 % IN_WORDS] == {ABSENT_WORD:#x}) {{\n{text}\n}}" for text in returns)
        start = self.block(size, Place(exits=untaken, uniform=True, group_exits=returns))
        return sequence([start, self.exchange(), self.block(size // 4, Place(exits=returns))])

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
        self.declarations.append("uint id = get_global_id(0), lane = get_local_id(0), posted, got, guess;")
        self.variables += [("uint", "id"), ("uint", "argument")]
        self.declare_variables(self.random.randint(1, 3), "in[id + $ * 64]")
        self.declare_private()
        self.declare_global()
        self.declare_local()
        if "barriers" in self.features:
            self.declare_exchange()
        if "functions" in self.features:
            helper = Helper(
                self.random, self.features - {"local", "barriers", "vectors"}, f"{self.name}_helper"
            )
            self.before.append(helper.generate())
            self.callees.append(helper.name)
        body = self.body()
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
