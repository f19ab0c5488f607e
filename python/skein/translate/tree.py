"""The typed tree that the passes hand on. It has no branches: `if` has become selects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from ..modeling import Place, Vec


class Refusal(Exception):
    """A ModelError that does not know its line yet."""


class Type(IntEnum):
    """Each kind of number can stand for those before it."""

    BOOL = 0
    INT = 1  # 32 bits
    LONG = 2  # 64 bits: ids, the step, and what is made of them
    REAL = 3
    VEC = 4
    OPAQUE = 5  # the box, a grid or dice

    @property
    def spoken(self) -> str:
        return ("a bool", "an int", "an int", "a float", "a Vec", "a field")[self]


@dataclass(eq=False)
class Attribute:
    """A value that each agent has. Those whose names start with '_' are the translator's own."""

    name: str
    type: Type


POSITION = Attribute("position", Type.VEC)
VELOCITY = Attribute("velocity", Type.VEC)
WON = Attribute("_won", Type.BOOL)
CLAIMED = Attribute("_claimed", Type.BOOL)
WISH = Attribute("_wish", Type.INT)  # the cell that it wants to move to
POINT = Attribute("_point", Type.VEC)  # on a lattice, the position in reals, as searches need it
WEIGHT = Attribute("link_weight", Type.REAL)
NORMAL = Attribute("normal", Type.VEC)  # of a wall
VALUE = Attribute("value", Type.REAL)  # of a field's cell

# ---- Expressions. None has an effect. ----


@dataclass(frozen=True)
class Const:
    value: float | Vec
    type: Type


@dataclass(eq=False)
class Var:
    name: str
    type: Type


@dataclass(frozen=True)
class Op:
    form: str  # in C, with {} for each operand
    type: Type
    operands: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class Setting:
    """A parameter. Or, if it is opaque, one of the engine's resources: a field's grid, or a total."""

    name: str
    type: Type


@dataclass(frozen=True)
class Given:
    """What the engine hands to a rule, by its name in C."""

    name: str
    type: Type


@dataclass(frozen=True)
class Read:
    """An attribute as it is stored: the agent's own, its neighbour's, or one of the sums of a loop over those."""

    whose: Literal["self", "other", "sum"]
    attribute: Attribute

    @property
    def type(self) -> Type:
        return self.attribute.type


@dataclass(frozen=True)
class Measured:
    """The value of a metric between steps, as a double."""

    name: str
    type: Type = Type.OPAQUE


Expr = Const | Var | Op | Setting | Given | Read | Measured
EXPRESSIONS = (Const, Var, Op, Setting, Given, Read, Measured)

DICE = Given("dice", Type.OPAQUE)  # they also tell the agent's id and the step
MET = Given("(int32_t)agent.neighbors", Type.INT)
OTHER_ID = Given("(int64_t)pair.id", Type.LONG)
OFFSET = Given("pair.offset", Type.VEC)
DISTANCE2 = Given("pair.distance2", Type.REAL)
BOX = Op("model->box", Type.OPAQUE)
LATTICE = Op("model->lattice", Type.OPAQUE)

TOTAL = "total of "  # before a metric's name, it names the setting that holds its total

# ---- Statements ----


@dataclass
class Assign:
    var: Var
    value: Expr
    place: Place | None = None


@dataclass
class Repeat:
    """Runs the body with the counter going from 0 to below `count`."""

    counter: Var
    count: Expr
    body: list[Statement]


@dataclass
class Source:
    """Where an agent's neighbours come from."""

    kind: Literal["within", "nearest", "linked", "walls"]
    among: tuple[str, ...] = ()  # species
    reach: Expr | None = None  # the radius or the count, if it is the same for all agents
    radii: Attribute | None = None  # otherwise


@dataclass
class Meet:
    """Runs the body for each neighbour."""

    source: Source
    body: list[Statement]
    place: Place


@dataclass
class Store:
    attribute: Attribute
    value: Expr
    whose: Literal["self", "sum"] = "self"


@dataclass
class Effect:
    """What a rule does besides setting attributes, or what a metric gives."""

    kind: Literal["claim", "die", "spawn", "deposit", "return", "reduce"]
    operands: tuple[Expr, ...]  # for die, spawn and deposit, the first tells whether it happens
    attributes: tuple[Attribute, ...] = ()  # that a spawn sets to its further operands


Statement = Assign | Repeat | Meet | Store | Effect


@dataclass
class Routine:
    """A rule, a start or a metric, for one species or field."""

    name: str
    subjects: tuple[str, ...]
    place: Place
    body: list[Statement] = field(default_factory=list)


# ---- Walking ----


def flattened(body: Sequence[Statement]) -> Iterator[Statement]:
    """The statements, and all those within them."""
    for statement in body:
        yield statement
        if isinstance(statement, (Repeat, Meet)):
            yield from flattened(statement.body)


def leaves(expr: Expr) -> Iterator[Expr]:
    if isinstance(expr, Op):
        for operand in expr.operands:
            yield from leaves(operand)
    else:
        yield expr


def inputs(statement: Statement) -> list[Expr]:
    """The leaves of a statement's own expressions."""
    match statement:
        case Assign(value=expr) | Store(value=expr) | Repeat(count=expr):
            return list(leaves(expr))
        case Effect(operands=operands):
            return [leaf for operand in operands for leaf in leaves(operand)]
        case Meet(source=Source(reach=reach)) if reach:
            return list(leaves(reach))
    return []


def all_inputs(body: Sequence[Statement]) -> list[Expr]:
    return [leaf for statement in flattened(body) for leaf in inputs(statement)]


def is_uniform(expr: Expr) -> bool:
    """Whether it follows from the parameters alone."""
    return all(isinstance(leaf, (Const, Setting)) and leaf.type is not Type.OPAQUE for leaf in leaves(expr))
