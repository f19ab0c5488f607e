"""What `self`, `me`, a neighbour and a field offer to a rule. modeling.py documents each method."""

from __future__ import annotations

import enum
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from .. import modeling as sk
from . import operations as ops
from . import tree
from .builder import Builder
from .operations import BOOL, INT, LONG, REAL, VEC
from .read import Declaration, suggestion, type_of_param
from .tree import BOX, DICE, LATTICE, POSITION, VELOCITY, Attribute, Const, Effect, Expr, Op, Read, Refusal, Type, Var

MAX_NEAREST, MAX_PURPOSES = 1024, 65000
NO_WISH = ops.whole(-1)
CHOOSING = "write `for other in me.one_of(me.within(1)):` for a neighbour, or index a tuple with me.randint()"
ONE_IN_A_LOOP = "even one neighbour is met in a loop, as there may be none: write `for other in ...:`"
INSTEAD_OF_MESAS = {
    "pos": "write me.position", "unique_id": "write me.id", "remove": "write me.die()", "choice": CHOOSING,
    **dict.fromkeys(("neighbors", "get_neighbors", "cell"), "loop over me.within(radius) or me.around(1)"),
    **dict.fromkeys(("grid", "space"), "an agent looks with me.within(radius), and moves by setting me.position"),
}


@dataclass
class Context:
    """What all the objects of one routine share."""

    declaration: Declaration
    builder: Builder
    kind: str  # "rule", "start", "metric" or "summary", which is about the whole model
    purposes: int  # of random numbers, used so far in the model
    follows_claims: bool  # an earlier rule makes claims
    may_act: bool = True  # false within a larger expression, whose other parts must not see a change
    salts: list[Expr] = field(default_factory=list)  # the counters of the loops over ranges that lead here
    effects: list[Effect] = field(default_factory=list)

    @property
    def model(self) -> type[sk.Model]:
        return self.declaration.model

    def need(self, action: str, *kinds: str) -> None:
        if self.kind not in kinds:
            where = "a @sk.start rule: do it in a rule, under `if self.step == 0`" if self.kind == "start" else \
                    "a metric: do it in a rule, and keep the result in a field"
            raise Refusal(f"{action} cannot be in {where}")

    def act(self, action: str, *kinds: str) -> None:
        self.need(action, "rule", *kinds)
        if not self.may_act:
            raise Refusal(f"{action} cannot be part of a larger expression: call its function on a line of its own")

    def add_effect(self, kind: Any, operands: dict[str, Expr], attributes: tuple[Attribute, ...] = ()) -> None:
        """Notes the operands now, for an effect at the end of the rule."""
        self.act(f"{kind}()")
        if self.builder.is_in_loop:
            raise Refusal(f"{kind}() cannot be in a loop: note what you need there, and call it once after the loop")
        operands = {f"will_{kind}": self.builder.guard, **operands}
        self.effects.append(Effect(kind, tuple(self.builder.kept(*each) for each in operands.items()), attributes))


class Object:
    """Something that a rule can name, but that is no number."""

    spoken: str
    instead = ""  # of changing it

    def get(self, name: str) -> Any:
        """An expression, another Object, a Method, a Bound, or a constant of Python's."""
        raise Refusal(f"{self.spoken} has no '{name}'")

    def set(self, name: str, value: Expr) -> None:
        raise Refusal(f"{self.spoken} cannot be changed: a rule sets only the fields of its own agent{self.instead}")


@dataclass
class Method:
    """One of the translator's own, which takes expressions and objects."""

    run: Callable[..., Any]


@dataclass
class Bound:
    """A user's method or property, with its object."""

    function: sk.Function
    receiver: Object
    is_property: bool = False


def class_member(cls: type, name: str, receiver: Object, known: list[str]) -> Any:
    """A method or a constant of the user's class."""
    if not hasattr(cls, name):
        hint = f": {INSTEAD_OF_MESAS[name]}" if name in INSTEAD_OF_MESAS else suggestion(name, [*known, *dir(cls)])
        raise Refusal(f"{cls.__name__} has no '{name}'{hint}")
    member = inspect.getattr_static(cls, name)
    if isinstance(member, property) and member.fget:
        return Bound(member.fget, receiver, is_property=True)
    return Bound(member, receiver) if inspect.isfunction(member) else getattr(cls, name)


def expression(value: Any) -> Expr:
    if isinstance(value, tree.EXPRESSIONS):
        return value
    if isinstance(value, Species):
        return value.count
    if isinstance(value, (Method, Bound)) or callable(value):
        raise Refusal("this is a function: call it, with ()")
    if isinstance(value, Neighbor):
        raise Refusal("a neighbour cannot be kept: keep what you need of it, such as its .id or .offset")
    if value is None:
        raise Refusal("there is no None here: use a number, such as -1 or math.inf, or a bool")
    if isinstance(value, Neighbors):
        raise Refusal("neighbours can be looped over, or counted with len()")
    if isinstance(value, (str, enum.Enum)):
        raise Refusal("a rule has no texts or plain enums: use whole numbers, such as the members of an enum.IntEnum")
    if isinstance(value, tuple):
        raise Refusal("this is a tuple or a list: for a point or a direction, write sk.Vec(x, y)")
    spoken = value.spoken if isinstance(value, Object) else f"of the type {type(value).__name__}"
    raise Refusal(f"this is {spoken}, but a rule works with floats, ints, bools and Vecs")


# ---- The model ----


STATISTICS = {"mean": "py_mean", "sum": "py_sum", "min": "py_least", "max": "py_most"}


def total(name: str) -> Expr:
    """That of a metric or a species, which a stage before the rule works out."""
    return Op("{}.value", Type.OPAQUE, (tree.Setting(tree.TOTAL + name, Type.OPAQUE),))


@dataclass
class Species(Object):
    """As a number, it is how many there are."""

    context: Context
    name: str
    spoken = "a species"

    @property
    def count(self) -> Expr:
        if self.context.kind == "summary":
            return Op("(int32_t){}", INT, (tree.Measured(self.name),))
        self.context.need("the number of agents", "rule")
        return ops.call("py_count", INT, total(self.name))


@dataclass
class Network(Object):
    spoken = "a network"


@dataclass
class Grid(Object):
    context: Context
    name: str
    spoken = "a field"

    def get(self, name: str) -> Any:
        if name not in ("at", "sample", "gradient", "deposit"):
            raise Refusal(f"a field has at(), sample(), gradient() and deposit(), and no '{name}'")
        self.context.need("using a field", "rule", "metric")
        return Method(getattr(self, name))

    @property
    def grid(self) -> Expr:
        return tree.Setting(self.name, Type.OPAQUE)

    def located(self, point: Any) -> Expr:
        point = ops.converted(expression(point), VEC, "the point")
        return ops.call("py_cell_center", VEC, point) if self.context.model.lattice else point

    def at(self, point: Any) -> Expr:
        return Op("skein_grid_value(&{}, {})", REAL, (self.grid, self.located(point)))

    def sample(self, point: Any) -> Expr:
        return Op("skein_grid_sample(&{}, {})", REAL, (self.grid, self.located(point)))

    def gradient(self, point: Any) -> Expr:
        return Op("skein_grid_gradient(&{}, {})", VEC, (self.grid, self.located(point)))

    def deposit(self, point: Any, amount: Any) -> None:
        if isinstance(self.context.declaration.members[self.name], sk.Route):
            raise Refusal("a route takes no deposits")
        self.context.add_effect("deposit", {"point": self.located(point), "amount": ops.real(expression(amount))})
        self.context.effects[-1].operands += (self.grid,)


@dataclass
class Model(Object):
    context: Context
    spoken = "the model"
    instead = ". For what all share, add a field up in a @sk.metric, which rules can read"

    def get(self, name: str) -> Any:
        context = self.context
        member = context.declaration.members.get(name)
        sides = {"size": 0, "width": 0, "height": 1, "depth": 2}
        if name in sides:
            side = Op(f"model->box.size[{sides[name]}]", REAL)
            return Op("(int32_t){}", INT, (side,)) if context.model.lattice else Op("(skein_real){}", REAL, (side,))
        if name == "dim":
            return Op("SKEIN_DIM", INT)
        if name == "step":
            return Op("(int64_t){}.step", LONG, (DICE,))
        if name in ("density", "boundary", "precision", "steps"):
            raise Refusal(f"a rule cannot read self.{name}, which each run may set")
        if isinstance(member, sk.Param):
            type_ = type_of_param(member)
            return ops.truth(tree.Setting(name, INT)) if type_ is BOOL else tree.Setting(name, type_)
        if isinstance(member, (sk.Polarization, sk.MeanNeighbors)) or name in context.declaration.marked("metric"):
            return self.metric(name, member)
        if isinstance(member, sk.Marked):
            raise Refusal(f"the engine runs '{name}' by itself: to share code, write a method with no decorator")
        if isinstance(member, sk.Species):
            return Species(context, name)
        if isinstance(member, sk.Field):
            return Grid(context, name)
        if name in ("random", "rng") and member is None:
            raise Refusal("each agent has its own random numbers: write me.random(), me.uniform() or me.randint()")
        return Network() if isinstance(member, sk.Network) else class_member(context.model, name, self, ["step"])

    def metric(self, name: str, member: Any) -> Any:
        if isinstance(member, sk.Marked) and not member.subjects:
            return Bound(member.function, self, is_property=True)
        if self.context.kind == "summary":
            return Op("(skein_real){}", REAL, (tree.Measured(name),))
        is_of_agents = isinstance(member, sk.Marked) and isinstance(member.subjects[0], sk.Species)
        if self.context.kind != "rule" or not is_of_agents:
            users = "rules, done() and @sk.metric()" if is_of_agents else "done() and @sk.metric()"
            raise Refusal(f"only {users} can use the metric '{name}'")
        return Op(f"(skein_real){STATISTICS[member.statistic]}({{}})", REAL, (total(name),))


# ---- Neighbours ----


@dataclass
class Neighbors(Object):
    """What a loop can run over."""

    me: Agent
    source: tree.Source
    square: Expr | None = None  # if given, only those count that are this near along each axis
    is_draw: bool = False  # only one of them counts, chosen at random
    spoken = "a set of neighbours"

    def get(self, name: str) -> Any:
        raise Refusal(f"{ONE_IN_A_LOOP}, and read other.{name} there")


@dataclass
class Neighbor(Object):
    me: Agent
    source: tree.Source
    spoken = "a neighbour"
    instead = ". Note the other's id in a field, and let it look for that in the next rule; or claim() it"

    def get(self, name: str) -> Any:
        context, kind = self.me.context, self.source.kind
        given: dict[str, Expr] = {"offset": tree.OFFSET, "distance": ops.DISTANCE, "position": Read("other", POSITION),
                                  "id": tree.OTHER_ID}
        if kind == "linked":
            given["link_weight"] = Read("other", tree.WEIGHT)
        if kind == "walls":
            given["normal"] = Read("other", tree.NORMAL)
        if name in given:
            return given[name]
        if kind == "walls":
            raise Refusal(f"a wall has {', '.join(given)}, and no '{name}'")
        attributes = [attribute_of(context, species, name) for species in self.source.among]
        if attributes[0] and all(attributes):
            return Read("other", attributes[0])
        if name == "model":
            return Model(context)
        if name in Agent.METHODS:
            raise Refusal(f"only `me` can {name}(): a rule acts for its own agent, and may claim() another")
        classes = [context.declaration.members[species].agent for species in self.source.among]
        lacking = classes[attributes.index(None)]
        member = class_member(lacking, name, self, [*given, *context.declaration.attributes])
        if any(getattr(each, name, None) is not getattr(lacking, name) for each in classes) or any(attributes):
            raise Refusal(f"'{name}' is not the same in all these species: loop over each by itself")
        return member


def attribute_of(context: Context, species: str, name: str) -> Attribute | None:
    if name in ("won", "claimed"):
        if not context.follows_claims:
            raise Refusal(f"'{name}' tells the outcome of a claim() in an earlier rule, and no earlier rule has one")
        return tree.WON if name == "won" else tree.CLAIMED
    if name == "velocity" and context.model.lattice:
        raise Refusal("agents on a lattice have no velocity: declare a field of your own, as heading: sk.Vec")
    attributes = [POSITION, VELOCITY, *context.declaration.defaults[species]]
    return next((each for each in attributes if each.name == name), None)


# ---- The rule's own agent or cell ----


class Subject(Object):
    """Its attributes are variables while the routine runs, and are stored at the end."""

    RANDOM = ("random", "uniform", "randint", "gauss", "random_direction")

    def __init__(self, context: Context, name: str) -> None:
        self.context, self.builder, self.name = context, context.builder, name
        self.variables: dict[Attribute, Var] = {}
        self.changed: dict[Attribute, Var] = {}

    def variable(self, attribute: Attribute, first: Expr | None = None) -> Var:
        if attribute not in self.variables:
            name = "my_" + attribute.name.lstrip("_")
            self.variables[attribute] = self.builder.from_start(name, first or Read("self", attribute))
        return self.variables[attribute]

    def change(self, attribute: Attribute, value: Expr) -> None:
        self.context.act(f"changing {attribute.name.lstrip('_')}", "start")
        var = self.changed[attribute] = self.variable(attribute)
        value = fitted(attribute, value)
        var.type = attribute.type
        self.builder.assign(var, value)

    def stores(self) -> list[tree.Statement]:
        return [tree.Store(attribute, var) for attribute, var in self.changed.items()]

    def draw(self, function: str, type_: Type, *operands: Expr) -> Expr:
        self.context.need("chance", "rule", "start")
        self.context.purposes += 1
        if self.context.purposes > MAX_PURPOSES:
            raise Refusal(f"a model has at most {MAX_PURPOSES} places that draw random numbers")
        dice: Expr = DICE
        for counter in self.context.salts:
            dice = ops.call("py_dice_of_round", Type.OPAQUE, dice, counter)
        return ops.call(function, type_, dice, ops.whole(self.context.purposes - 1), *operands)

    def random(self) -> Expr:
        return self.draw("py_random", REAL)

    def uniform(self, low: Any, high: Any) -> Expr:
        return self.draw("py_uniform", REAL, ops.real(expression(low)), ops.real(expression(high)))

    def randint(self, low: Any, high: Any) -> Expr:
        return self.draw("py_randint", INT, *(ops.narrow(expression(each), "a bound") for each in (low, high)))

    def gauss(self, mu: Any = ops.ZERO, sigma: Any = Const(1, REAL)) -> Expr:  # noqa: B008
        return self.draw("py_gauss", REAL, ops.real(expression(mu)), ops.real(expression(sigma)))

    def random_direction(self) -> Expr:
        return self.draw("skein_direction", VEC)


def fitted(attribute: Attribute, value: Expr) -> Expr:
    """An int field that is given an id grows to 64 bits."""
    if attribute.type is INT and value.type is LONG:
        attribute.type = LONG
    return ops.converted(value, attribute.type, f"'{attribute.name}'")


class Cell(Subject):
    spoken = "a cell"

    def get(self, name: str) -> Any:
        if name in self.RANDOM:
            return Method(getattr(self, name))
        if name not in ("value", "position"):
            raise Refusal(f"a cell has a value, a position and random numbers, and no '{name}'")
        return self.variable(tree.VALUE if name == "value" else POSITION)

    def set(self, name: str, value: Expr) -> None:
        if name != "value":
            raise Refusal("only a cell's value can be set")
        self.change(tree.VALUE, value)


class Agent(Subject):
    spoken = "an agent"
    METHODS = ("within", "nearest", "around", "linked", "walls", "one_of", "offset_to", "move", "wander",
               "move_to_empty", "claim", "spawn", "die", *Subject.RANDOM)

    def __init__(self, context: Context, name: str) -> None:
        super().__init__(context, name)
        self.agent = context.declaration.members[name].agent
        self.dies: Var | None = None
        self.prize: Var | None = None
        if context.kind == "start":
            for attribute, default in context.declaration.defaults[name].items():
                self.changed[attribute] = self.variable(attribute, fitted(attribute, default))

    def get(self, name: str) -> Any:
        if name == "id":
            return Op("(int64_t){}.id", LONG, (DICE,))
        if attribute := attribute_of(self.context, self.name, name):
            return self.variable(attribute)
        if name in self.METHODS and getattr(self.agent, name) is getattr(sk.Agent, name):
            return Method(getattr(self, name))
        if name == "model":
            return Model(self.context)
        if name in ("x", "y", "z"):
            raise Refusal(f"write me.position.{name}")
        return class_member(self.agent, name, self, ["position", "velocity", *self.context.declaration.attributes])

    def settable(self, name: str) -> Attribute:
        if name in ("id", "won", "claimed"):
            raise Refusal(f"only the engine sets '{name}'")
        if attribute := attribute_of(self.context, self.name, name):
            return attribute
        fields = ["position", "velocity", *(each.name for each in self.context.declaration.defaults[self.name])]
        hint = suggestion(name, fields) or f": declare it in a subclass of sk.Agent, as {name}: float = 0"
        raise Refusal(f"{self.agent.__name__} has no field '{name}'{hint}")

    def set(self, name: str, value: Expr) -> None:
        attribute = self.settable(name)
        self.change(attribute, self.placed(value) if attribute is POSITION else value)
        if attribute is POSITION and self.context.model.one_per_cell:
            self.wish(ops.call("py_cell_index", INT, LATTICE, self.changed.pop(POSITION)))

    # ---- Moving ----

    def placed(self, point: Expr) -> Expr:
        point = ops.converted(point, VEC, "a position")
        if self.context.model.lattice:
            return ops.call("py_on_lattice", VEC, LATTICE, point)
        return ops.call("py_in_box", VEC, BOX, point)

    def wish(self, cell: Expr) -> None:
        self.context.act("with one_per_cell, a move")
        self.variable(tree.WISH, NO_WISH)
        self.change(tree.WISH, cell)

    def move(self, time: Any = Const(1, REAL)) -> None:  # noqa: B008
        if self.context.model.lattice:
            raise Refusal("on a lattice, write me.wander() or me.position += sk.Vec(1, 0)")
        step = ops.arithmetic("*", self.variable(VELOCITY), ops.real(expression(time)))
        ahead = self.builder.new("ahead", ops.arithmetic("+", self.variable(POSITION), step))
        self.change(VELOCITY, ops.call("py_bounced", VEC, BOX, ahead, self.variable(VELOCITY)))
        self.set("position", ahead)

    def wander(self) -> None:
        if not self.context.model.lattice:
            raise Refusal("wander() needs lattice = True: otherwise write me.position += me.random_direction()")
        self.set("position", self.draw("py_wander", VEC, LATTICE, self.variable(POSITION)))

    def move_to_empty(self) -> None:
        if not self.context.model.one_per_cell:
            raise Refusal("move_to_empty() needs lattice = True and one_per_cell = True")
        self.wish(self.draw("py_any_empty_cell", INT))

    def offset_to(self, point: Any) -> Expr:
        point = ops.converted(expression(point), VEC, "the point")
        return ops.call("py_shortest", VEC, BOX, ops.arithmetic("-", point, self.variable(POSITION)))

    # ---- Neighbours ----

    def species_in(self, among: Any) -> tuple[str, ...]:
        if among is None:
            return (self.name,)
        given = among if isinstance(among, tuple) else (among,)
        if not given or not all(isinstance(each, Species) for each in given):
            raise Refusal("`among` is a species, as self.sheep, or a tuple of them")
        return tuple(dict.fromkeys(each.name for each in given))

    def fixed(self, name: str, value: Expr) -> Expr:
        if isinstance(value, Const) and not (isinstance(value.value, (int, float)) and value.value >= 0):
            raise Refusal(f"the {name} must be 0 or more")
        return value if tree.is_uniform(value) else self.builder.new(name, value)

    def within(self, radius: Any, among: Any = None) -> Neighbors:
        reach = self.fixed("radius", ops.real(expression(radius)))
        return Neighbors(self, tree.Source("within", self.species_in(among), reach))

    def around(self, radius: Any = Const(1, INT), among: Any = None) -> Neighbors:  # noqa: B008
        side = self.fixed("radius", ops.real(expression(radius)))
        diagonal = Op("PY_DIAGONAL", REAL)
        return Neighbors(self, self.within(ops.arithmetic("*", side, diagonal), among).source, side)

    def nearest(self, count: Any, among: Any = None) -> Neighbors:
        count = ops.narrow(expression(count), "the count")
        if not tree.is_uniform(count):
            raise Refusal("the count must be a constant or a parameter: take the most, and `break` out of the loop")
        if isinstance(count, Const) and count.value not in range(1, MAX_NEAREST + 1):
            raise Refusal(f"the count must be from 1 to {MAX_NEAREST}")
        return Neighbors(self, tree.Source("nearest", self.species_in(among), count))

    def linked(self, network: Any = None) -> Neighbors:
        if not self.context.declaration.all(sk.Network) or not isinstance(network, Network | None):
            raise Refusal("linked() needs the model's network: declare one, as contacts = sk.Network(degree=6)")
        return Neighbors(self, tree.Source("linked", (self.name,)))

    def walls(self, radius: Any) -> Neighbors:
        if self.context.model.lattice or self.context.model.dim != 2:
            raise Refusal("walls are in two dimensions, and not on a lattice")
        return Neighbors(self, tree.Source("walls", (), self.fixed("radius", ops.real(expression(radius)))))

    def one_of(self, neighbors: Any) -> Neighbors:
        if not isinstance(neighbors, Neighbors):
            raise Refusal("one_of() takes neighbours, as in me.one_of(me.within(2)); of a tuple, use me.randint()")
        return replace(neighbors, is_draw=True)

    def check_may_look(self) -> None:
        self.context.need("a loop over neighbours", "rule")
        if self.builder.is_in_loop:
            raise Refusal("a loop over neighbours cannot be inside another loop: write the two one after the other, "
                          "or keep the inner one's result in a field, in an earlier rule")
        self.check_has_not_moved()

    def check_has_not_moved(self) -> None:
        if POSITION in self.changed or tree.WISH in self.changed:
            raise Refusal("an agent cannot look round once it has moved: move after the loop, or in an earlier rule")

    # ---- Outcomes ----

    def claim(self, other: Any) -> None:
        self.context.act("claim()")
        if not isinstance(other, Neighbor) or other.source.kind == "walls":
            raise Refusal("claim() takes another agent, within the loop that meets it")
        if not self.prize:
            self.prize = self.builder.from_start("prize", ops.zero(LONG))
            self.context.effects.append(Effect("claim", (self.prize,)))
        self.builder.assign(self.prize, tree.Given("(int64_t)pair.entity.bits", LONG))

    def die(self) -> None:
        self.context.act("die()")
        if not self.dies:
            self.dies = self.builder.from_start("dies", ops.FALSE)
            self.context.effects.append(Effect("die", (self.dies,)))
        self.builder.assign(self.dies, ops.TRUE)

    def spawn(self, **fields: Any) -> None:
        if self.context.model.one_per_cell:
            raise Refusal("with one_per_cell, a newborn would have no cell: keep a field such as `alive` instead")
        attributes = tuple(self.settable(name) for name in fields)
        values = {}
        for attribute, value in zip(attributes, map(expression, fields.values()), strict=True):
            name = "young_" + attribute.name
            values[name] = self.placed(value) if attribute is POSITION else fitted(attribute, value)
        self.context.add_effect("spawn", values, attributes)
