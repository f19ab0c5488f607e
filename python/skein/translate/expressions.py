"""Checks the types of Python's expressions, and makes the tree's of them."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import math
import types
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .. import modeling as sk
from ..modeling import ModelError, Place
from . import operations as ops
from .builder import Widths
from .objects import CHOOSING, ONE_IN_A_LOOP, Bound, Context, Method, Neighbors, Object, Species, expression
from .read import suggestion
from .tree import EXPRESSIONS, Const, Expr, Refusal, Type, Var, is_uniform

SYMBOLS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}
NO_LISTS = "a rule has no lists, sets or dicts: add up what you need in a loop, or write sum(... for ... in ...)"
UNTRANSLATABLE = {
    ast.ListComp: NO_LISTS, ast.SetComp: NO_LISTS, ast.DictComp: NO_LISTS, ast.Dict: NO_LISTS, ast.Set: NO_LISTS,
    ast.GeneratorExp: "a generator can only stand in sum(), min(), max(), any(), all() or len()",
    ast.Lambda: "a lambda cannot be translated: write a def outside the rule",
    ast.NamedExpr: ":= cannot be translated: assign on a line of its own",
    ast.Starred: "* cannot unpack here: write the values out",
}
LIBRARIES = {
    "random": "use the agent's own random numbers: me.random(), me.uniform(), me.randint() or me.gauss()",
    "numpy": "use the functions of `math` and sk.Vec, and for chance me.random() and its like",
    "builtins": "of Python's own functions there are abs, min, max, sum, any, all, len, round, int, float and bool",
}
MAX_TABLE = 256
REDUCTIONS = (sum, min, max, any, all, len)

Comprehension = ast.GeneratorExp | ast.ListComp


@dataclass
class Frame:
    """One call of a function, which is inlined."""

    function: sk.Function
    number: int
    assignments: Counter[str]  # how often its text assigns each local name
    names: dict[str, Any] = field(default_factory=dict)  # a Var, or what a name that is assigned once stands for
    sure: set[str] = field(default_factory=set)  # the names that have a value here, whatever the way
    touched: set[str] = field(default_factory=set)  # those that may have one
    is_reachable: bool = True


@dataclass
class Range(Object):
    start: Expr
    count: Expr
    step: Const
    spoken = "a range"


def wrapped(value: Any) -> Any:
    """Makes constants of Python's numbers, also within tuples and lists."""
    if isinstance(value, (tuple, list)):
        return tuple(map(wrapped, value))
    return ops.constant(value) or value


class Expressions(ABC):
    frame: Frame

    def __init__(self, context: Context, widths: Widths) -> None:
        self.context, self.builder, self.widths = context, context.builder, widths
        self.whole_statement: ast.expr | None = None  # a call here may change the agent

    @abstractmethod
    def inline(self, function: sk.Function, arguments: list[Any], keywords: dict[str, Any]) -> Any: ...

    @abstractmethod
    def reduce(self, function: Any, generator: Comprehension, rest: list[Any]) -> Expr: ...

    @abstractmethod
    def count(self, neighbors: Neighbors) -> Expr: ...

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Gives a refusal the node's line."""
        place = Place(self.frame.function.__code__.co_filename, node.lineno)
        try:
            yield
        except Refusal as refusal:
            raise ModelError(*place, str(refusal)) from None

    def number(self, node: ast.expr) -> Expr:
        """A number or a vector."""
        with self.at(node):
            return expression(self.value(node))

    def condition(self, node: ast.expr) -> Expr:
        if isinstance(node, ast.BoolOp):
            join = ops.both if isinstance(node.op, ast.And) else ops.either
            return functools.reduce(join, map(self.condition, node.values))
        value = self.value(node)
        with self.at(node):
            return ops.truth(self.count(value) if isinstance(value, Neighbors) else expression(value))

    def value(self, node: ast.expr) -> Any:
        with self.at(node):
            return wrapped(self.evaluate(node))

    def evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return self.look_up(name)
            case ast.Attribute(value=owner, attr=name):
                return self.attribute(self.value(owner), name)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return tuple(map(self.value, items))
            case ast.Subscript(value=table, slice=index):
                return self.item(self.value(table), ops.narrow(self.number(index), "an index"))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return ops.negation(self.condition(operand))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return ops.negative(self.number(operand))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.number(operand)
            case ast.BinOp(left=left, op=operator, right=right):
                return ops.arithmetic(self.symbol(operator), self.number(left), self.number(right))
            case ast.BoolOp(op=operator, values=operands):
                return functools.reduce(functools.partial(self.logic, operator), map(self.number, operands))
            case ast.Compare():
                return self.comparison(node)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                holds = self.condition(test)
                if isinstance(holds, Const):
                    return self.value(body if holds.value else orelse)
                return chosen(holds, self.value(body), self.value(orelse))
            case ast.Call():
                return self.call(node)
        raise Refusal(UNTRANSLATABLE.get(type(node), f"`{ast.unparse(node)}` cannot be translated"))

    # ---- Names ----

    def look_up(self, name: str) -> Any:
        frame = self.frame
        if name in frame.sure:
            return frame.names[name]
        if name in frame.assignments:
            raise Refusal(f"'{name}' may have no value here: give it one before the `if` or the loop that sets it")
        function = frame.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if name in cells:
            return cells[name].cell_contents
        known = {**vars(builtins), **function.__globals__}
        if name in known:
            return known[name]
        if name in self.context.declaration.members:
            raise Refusal(f"name '{name}' is not defined; did you mean 'self.{name}'?")
        raise Refusal(f"name '{name}' is not defined{suggestion(name, [*frame.sure, *function.__globals__])}")

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Object):
            member = owner.get(name)
            if isinstance(member, Bound) and member.is_property:
                with self.acting(False):
                    return self.inline(member.function, [member.receiver], {})
            return member
        if isinstance(owner, EXPRESSIONS):
            if owner.type is Type.VEC and name in ("x", "y", "z"):
                return ops.component(owner, name)
            hint = ": it has x, y and z, and there are sk.length(), sk.unit() and sk.dot()"
            raise Refusal(f"{owner.type.spoken} has no '{name}'{hint * (owner.type is Type.VEC)}")
        if isinstance(owner, tuple):
            raise Refusal(NO_LISTS)
        if isinstance(owner, Method):
            raise Refusal(CHOOSING if name == "choice" else f"a method has no '{name}': call it, as in me.random()")
        if owner is self.context.model:
            raise Refusal(f"write self.{name}")
        if not hasattr(owner, name):
            spoken = getattr(owner, "__name__", type(owner).__name__)
            raise Refusal(f"{spoken} has no '{name}'{suggestion(name, dir(owner))}")
        return getattr(owner, name)

    def item(self, table: Any, index: Expr) -> Any:
        if isinstance(table, Neighbors):
            raise Refusal(ONE_IN_A_LOOP)
        if not isinstance(table, tuple) or not 0 < len(table) <= MAX_TABLE:
            raise Refusal(f"only a tuple or a list of 1 to {MAX_TABLE} values has an index; a Vec has .x, .y and .z")
        if isinstance(index, Const) and isinstance(index.value, int):
            if not -len(table) <= index.value < len(table):
                raise Refusal("the index is out of range")
            return table[index.value]
        index = self.builder.new("index", ops.arithmetic("%", index, ops.whole(len(table))))
        return self.entry(table, index, 0)

    def entry(self, table: tuple[Any, ...], index: Expr, first: int) -> Any:
        """Chooses by halves. The table's entries count from `first`."""
        if len(table) == 1:
            return table[0]
        half = len(table) // 2
        is_lower = ops.compare("<", index, ops.whole(first + half))
        return chosen(is_lower, self.entry(table[:half], index, first), self.entry(table[half:], index, first + half))

    # ---- Operators ----

    def symbol(self, operator: ast.operator | ast.cmpop) -> str:
        if isinstance(operator, (ast.Is, ast.IsNot)):
            raise Refusal("`is` cannot be translated: compare numbers with ==. There is no None here")
        if type(operator) not in SYMBOLS:
            raise Refusal("this operator cannot be translated: for shifts use * and //, and for @ use sk.dot()")
        return SYMBOLS[type(operator)]

    def shared(self, value: Expr) -> Expr:
        """For a value that is used twice, so that the C does not double with each level."""
        is_short = isinstance(value, Var) or value == ops.DISTANCE or is_uniform(value)
        return value if is_short else self.builder.new("operand", value)

    def logic(self, operator: ast.boolop, a: Expr, b: Expr) -> Expr:
        """Gives one of its operands. Neither has an effect, so both are computed."""
        is_and = isinstance(operator, ast.And)
        if a.type is b.type is Type.BOOL:
            return ops.both(a, b) if is_and else ops.either(a, b)
        a = self.shared(a)
        return ops.select(ops.truth(a), *((b, a) if is_and else (a, b)))

    def comparison(self, node: ast.Compare) -> Expr:
        result: Expr = ops.TRUE
        left = self.number(node.left)
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            if isinstance(operator, (ast.In, ast.NotIn)):
                items = self.value(operand)
                if not isinstance(items, tuple) or len(items) > MAX_TABLE or len(node.ops) > 1:
                    raise Refusal("`in` takes a tuple of numbers, as in `me.state in (ILL, IMMUNE)`")
                left = self.shared(left)
                matches = [ops.compare("==", left, expression(each)) for each in items]
                found = functools.reduce(ops.either, matches, ops.FALSE)
                return found if isinstance(operator, ast.In) else ops.negation(found)
            symbol, right = self.symbol(operator), self.number(operand)
            if operand is not node.comparators[-1]:
                right = self.shared(right)
            result = ops.both(result, ops.compare(symbol, left, right))
            left = right
        return result

    # ---- Calls ----

    @contextmanager
    def acting(self, is_allowed: bool) -> Iterator[None]:
        before = self.context.may_act
        self.context.may_act = before and is_allowed
        yield
        self.context.may_act = before

    def call(self, node: ast.Call) -> Any:
        is_whole_statement = node is self.whole_statement
        function, name = self.value(node.func), ast.unparse(node.func)
        if any(each.arg is None for each in node.keywords):
            raise Refusal("** cannot unpack here: write the arguments out")
        if function in (min, max) and any(each.arg == "key" for each in node.keywords):
            raise Refusal(f"{name}() takes no key here: find the best in a loop, with `if`")
        keywords = {str(each.arg): self.value(each.value) for each in node.keywords}
        if node.args and isinstance(node.args[0], (ast.GeneratorExp, ast.ListComp)) and function in REDUCTIONS:
            if set(keywords) - {"default", "start"}:
                raise Refusal(f"{name}() takes no keyword but `default` or `start`")
            return self.reduce(function, node.args[0], [*map(self.value, node.args[1:]), *keywords.values()])
        arguments = [self.value(each) for each in node.args]
        with self.acting(is_whole_statement):
            return self.apply(function, name, arguments, keywords)

    def apply(self, function: Any, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(function, Method):
            return checked_call(function.run, name, arguments, keywords)
        if isinstance(function, Bound):
            return self.inline(function.function, [function.receiver, *arguments], keywords)
        if not callable(function):
            raise Refusal(f"{name} is no function: leave the () out")
        if function is range:
            return checked_call(self.range, name, arguments, keywords)
        match arguments:
            case [Neighbors() as neighbors] if function in (len, list):
                return self.count(neighbors) if function is len else neighbors
            case [Species() as species] if function is len:
                return species.count
            case [tuple(items)] if function is len:
                return len(items)
            case [tuple(items)] if function in (min, max):
                return self.apply(function, name, [*items[:1], *items], keywords)
        if function in (sum, any, all, len):
            raise Refusal(f"{name}() takes a comprehension, as in {name}([other.id > 5 for other in me.within(2)])")
        if isinstance(function, (type, types.FunctionType, types.BuiltinFunctionType)) and function in ops.FUNCTIONS:
            operands = [expression(each) for each in arguments]
            keywords = {key: expression(each) for key, each in keywords.items()}
            result = checked_call(ops.FUNCTIONS[function], name, operands, keywords)
            is_foldable = not keywords and all(each.type is not Type.VEC for each in operands)
            return (is_foldable and ops.folded(function, *operands)) or result
        owner = getattr(function, "__self__", function)
        module = getattr(function, "__module__", None) or type(owner).__module__
        if function is print:
            raise Refusal("a rule cannot print: keep the value in a field, and look at it in sim.agents or --out")
        if module.split(".")[0] in LIBRARIES and name.endswith(".choice"):
            raise Refusal(f"{name}() cannot be translated: {CHOOSING}")
        if module.split(".")[0] in LIBRARIES:
            raise Refusal(f"{name}() cannot be translated: {LIBRARIES[module.split('.')[0]]}")
        if not inspect.isfunction(function):
            known = ", ".join(each.__name__ for each in ops.FUNCTIONS if each.__module__ == math.__name__)
            hint = f"of math there are {known}" if module == math.__name__ else "write it as a plain function"
            raise Refusal(f"{name}() cannot be translated: {hint}")
        return self.inline(function, arguments, keywords)

    def range(self, first: Any, stop: Any = None, step: Any = Const(1, Type.INT), /) -> Range:  # noqa: B008
        bounds = (ops.whole(0), first) if stop is None else (first, stop)
        start, stop = (ops.narrow(expression(each), "a bound of range()") for each in bounds)
        if not (isinstance(step, Const) and step.type is Type.INT and isinstance(step.value, int) and step.value):
            raise Refusal("the step of a range must be a constant whole number, and not 0")
        start = self.builder.kept("first", start)
        count = stop if start == ops.whole(0) else ops.arithmetic("-", stop, start)
        if step.value != 1:
            count = ops.negative(ops.arithmetic("//", ops.negative(count), step))
        return Range(start, self.builder.kept("rounds", count), step)


def chosen(condition: Expr, a: Any, b: Any) -> Any:
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(chosen(condition, *pair) for pair in zip(a, b, strict=True))
    return ops.select(condition, expression(a), expression(b))


def bound_arguments(function: Any, name: str, arguments: list[Any], keywords: dict[str, Any]) -> inspect.BoundArguments:
    try:
        return inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        raise Refusal(f"{name}(): {error}") from None


def checked_call(function: Any, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    bound_arguments(function, name, arguments, keywords)
    return function(*arguments, **keywords)
