"""Collects a routine's statements. Within a branch, an assignment becomes a select."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from ..modeling import Place
from . import operations as ops
from .tree import Assign, Const, Expr, Refusal, Statement, Type, Var


class Builder:
    def __init__(self, place: Place) -> None:
        self.place = place  # of the Python being translated
        self.body: list[Statement] = []
        self.block = self.body  # where statements go: the body, or that of a loop in it
        self.prologue: list[Statement] = []  # first values, which come before the body
        self.conditions: list[Expr] = []  # of the branches that lead here
        self.exits: list[Var] = []  # flags that `continue`, `break` or `return` may have set

    @property
    def guard(self) -> Expr:
        """Whether Python would get here."""
        return functools.reduce(ops.both, [*self.conditions, *map(ops.negation, self.exits)], ops.TRUE)

    @property
    def is_in_loop(self) -> bool:
        return self.block is not self.body

    def define(self, var: Var, value: Expr) -> None:
        """Assigns whatever the guard: for a variable whose old value no one can read."""
        self.block.append(Assign(var, value, self.place))

    def assign(self, var: Var, value: Expr) -> None:
        self.define(var, ops.select(self.guard, value, var))

    def new(self, name: str, value: Expr) -> Var:
        var = Var(name, value.type)
        self.define(var, value)
        return var

    def kept(self, name: str, value: Expr) -> Expr:
        """The value as it is now, whatever is assigned later."""
        return value if isinstance(value, Const) else self.new(name, value)

    def from_start(self, name: str, value: Expr) -> Var:
        """A variable that has this value from the routine's first line."""
        var = Var(name, value.type)
        self.prologue.append(Assign(var, value))
        return var

    @contextmanager
    def branch(self, condition: Expr) -> Iterator[None]:
        self.conditions.append(condition)
        yield
        self.conditions.pop()

    @contextmanager
    def inside(self, block: list[Statement]) -> Iterator[None]:
        outer, self.block = self.block, block
        yield
        self.block = outer


class Widths:
    """The types of a routine's variables. `total = 0` makes an int, until `total += 0.5` shows that it is a float.

    The routine is then checked again, with what has been learnt.
    """

    def __init__(self) -> None:
        self.types: dict[tuple[int, str], Type] = {}  # by the number of the call, and the name
        self.have_grown = False

    def variable(self, call: int, name: str, value: Expr) -> Var:
        return Var(name, self.types.setdefault((call, name), value.type))

    def fit(self, call: int, var: Var, value: Expr) -> Expr:
        if (var.type is Type.VEC) != (value.type is Type.VEC):
            raise Refusal(f"'{var.name}' is {var.type.spoken} elsewhere, and cannot also be {value.type.spoken}: "
                          "use another name, or start a sum of vectors with sk.Vec()")
        if value.type > var.type:
            var.type = self.types[call, var.name] = value.type
            self.have_grown = True
        return ops.converted(value, var.type, var.name)
