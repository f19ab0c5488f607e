"""Spells the tree in C. Whatever names and texts the user chose stay names and texts."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Callable, Hashable, Iterable, Sequence

from ..modeling import Place, Vec
from . import tree
from .operations import C_TYPES
from .tree import Type

WIDTH = 100
C_WORDS = """asm auto bool break case char const constexpr continue default do double else enum extern false float for
goto if inline int long nullptr register restrict return short signed sizeof static struct switch true typedef typeof
union unsigned void volatile while alignas alignof assert static_assert thread_local typeof_unqual offsetof errno linux
unix i386 math_errhandling stdin stdout stderr"""
OWN_WORDS = "model settings sim view row rows cell dice pair agent self other sum young now box lattice town"


def identifier(wish: str) -> str:
    """In small letters, as macros and types have capitals; and not in the form of the names that the code calls."""
    stem = re.sub(r"[^\x00-\x7f]", lambda found: f"u{ord(found[0]):04x}", wish.lower())
    stem = re.sub(r"[^a-z0-9]+", "_", stem)[:48].strip("_")
    return f"the_{stem}_" if re.match(r"$|\d|skein|py_|metric_|.*_t$", stem) else stem


class Names:
    """Gives each thing of one scope an identifier of its own."""

    def __init__(self) -> None:
        self.given: dict[Hashable, str] = {}
        self.taken = {*C_WORDS.split(), *OWN_WORDS.split()}

    def of(self, thing: Hashable, wish: str) -> str:
        if thing not in self.given:
            name = stem = identifier(wish)
            count = 1
            while name in self.taken:
                count += 1
                name = f"{stem}_{count}"
            self.taken.add(name)
            self.given[thing] = name
        return self.given[thing]


def quoted(text: str) -> str:
    def spelled(byte: int) -> str:
        return chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"

    return '"' + "".join(map(spelled, text.encode(errors="replace"))) + '"'


def comment(text: str) -> str:
    """A backslash, or its trigraph, would join the next line to it."""
    text = "".join(each if each.isprintable() else " " for each in text)
    return "// " + text.replace("??/", "?? /").rstrip("\\ ")


def cited(place: Place) -> str:
    return comment(f"{place.line}: {place.text}")


def number(value: float) -> str:
    if math.isfinite(value):
        return repr(float(value))
    return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"


def constant(value: float | Vec, type_: Type) -> str:
    if isinstance(value, Vec):
        axes = (constant(each, Type.REAL) for each in (value.x, value.y, value.z))
        return f"py_vec({', '.join(axes).replace('(skein_real)', '')})"
    if type_ is Type.BOOL:
        return "true" if value else "false"
    if type_ is Type.REAL:
        is_exact = abs(value) < 2**24 and value == int(value) and (value != 0 or math.copysign(1, value) > 0)
        return f"(skein_real){int(value) if is_exact else number(value)}"
    return f"INT64_C({int(value)})" if type_ is Type.LONG else str(int(value))


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def block(head: str, lines: Iterable[str], tail: str = "") -> list[str]:
    return [f"{head} {{", *indented(lines), "}" + tail]


def struct(name: str, members: Iterable[tuple[str, str]]) -> list[str]:
    return block("typedef struct", (f"{type_} {member};" for type_, member in members), f" {name};")


def braces(items: Sequence[str]) -> str:
    return f"{{{', '.join(items)}}}" if items else ""


def folded(line: str) -> list[str]:
    """Breaks a long line after commas and operators, but never in a text or a comment."""
    indent = " " * (len(line) - len(line.lstrip()))
    if len(line) <= WIDTH or line.lstrip().startswith(("//", "#")):
        return [line]
    joined = re.sub(r'"[^"]*"|(?<![,&|+=]) ', lambda found: found[0].replace(" ", "\0"), line.lstrip())
    lines = textwrap.wrap(joined, WIDTH, initial_indent=indent, subsequent_indent=indent + "    ",
                          break_long_words=False, break_on_hyphens=False)
    return [each.replace("\0", " ") for each in lines]


class Body:
    """Spells the statements of one function. The callbacks spell what depends on the kind of function."""

    def __init__(self, names: Names, leaf: Callable[[tree.Setting | tree.Read | tree.Measured], str],
                 action: Callable[[tree.Store | tree.Effect], list[str]]) -> None:
        self.names, self.leaf, self.action = names, leaf, action
        self.declared: set[tree.Var] = set()
        self.place: Place | None = None

    def operand(self, expr: tree.Expr) -> str:
        match expr:
            case tree.Const():
                return constant(expr.value, expr.type)
            case tree.Var():
                return self.names.of(expr, expr.name)
            case tree.Given():
                return expr.name
            case tree.Op():
                is_call = re.fullmatch(r"\w+\(.*\)", expr.form)
                return expr.form.format(*map(self.expression if is_call else self.operand, expr.operands))
        return self.leaf(expr)

    def expression(self, expr: tree.Expr) -> str:
        """Without the outer brackets."""
        text = self.operand(expr)
        return text[1:-1] if isinstance(expr, tree.Op) and expr.form.startswith(("({}", "(-")) else text

    def lines(self, body: Sequence[tree.Statement]) -> list[str]:
        return [line for statement in body for line in self.statement(statement)]

    def statement(self, statement: tree.Statement) -> list[str]:
        assert not isinstance(statement, tree.Meet)
        if isinstance(statement, tree.Assign):
            return self.assignment(statement)
        if not isinstance(statement, tree.Repeat):
            return self.action(statement)
        counter, outer = self.operand(statement.counter), set(self.declared)
        head = f"for (int32_t {counter} = 0; {counter} < {self.operand(statement.count)}; {counter}++)"
        lines = block(head, self.lines(statement.body))
        self.declared = outer
        # Only a loop that is unrolled lets that round it use vector instructions.
        is_flat = not any(isinstance(each, tree.Repeat) for each in statement.body)
        is_short = isinstance(statement.count, tree.Const) and statement.count.value in range(17)
        return ["SKEIN_UNROLLED", *lines] if is_short and is_flat else lines

    def assignment(self, assign: tree.Assign) -> list[str]:
        lines = [cited(assign.place)] if assign.place and assign.place != self.place else []
        self.place = assign.place
        type_ = "" if assign.var in self.declared else C_TYPES[assign.var.type] + " "
        self.declared.add(assign.var)
        return [*lines, f"{type_}{self.operand(assign.var)} = {self.expression(assign.value)};"]
