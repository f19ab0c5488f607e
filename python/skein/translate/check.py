"""The second pass: checks the types in each rule and metric, and gives their trees."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

from .. import modeling as sk
from ..errors import InputWarning
from ..modeling import ModelError
from . import objects, tree
from .builder import Builder, Widths
from .read import Declaration, place_of
from .statements import Statements
from .tree import Effect, Refusal, Routine, Type


@dataclass
class Program:
    declaration: Declaration
    rules: list[list[Routine]] = field(default_factory=list)  # each once for each of its subjects
    starts: list[Routine] = field(default_factory=list)
    metrics: dict[str, Routine] = field(default_factory=dict)
    done: Routine | None = None
    has_claims: bool = False
    purposes: int = 0
    translated: set[sk.Function] = field(default_factory=set)


def check_once(program: Program, routine: Routine, kind: str, names: Sequence[str], widths: Widths) -> int:
    """Fills the routine with the model's methods of these names. Returns the purposes used so far."""
    declaration, builder = program.declaration, Builder(routine.place)
    context = objects.Context(declaration, builder, kind, program.purposes, program.has_claims and kind != "start")
    subjects = [objects.Agent(context, each) if each in declaration.defaults else objects.Cell(context, each)
                for each in routine.subjects]
    statements = Statements(context, widths)
    for name in names:
        member = declaration.members[name]
        function = member.function if isinstance(member, sk.Marked) else member
        try:
            if getattr(getattr(function, "__code__", None), "co_argcount", None) not in (None, 1 + len(subjects)):
                raise Refusal(f"write def {name}(self{', me' * len(subjects)})")
            result = statements.inline(function, [objects.Model(context), *subjects], {})
            if kind in ("rule", "start") and result is not None:
                raise Refusal("a rule returns nothing: set a field of the agent, or mark this as a @sk.metric")
            if kind in ("metric", "summary"):
                if result is None or (result := objects.expression(result)).type is Type.VEC:
                    raise Refusal(f"{name}() must return a number or a bool")
                context.effects.append(Effect("return", (result,)))
        except Refusal as refusal:
            raise declaration.error(name, str(refusal)) from None
    program.translated.update(statements.inlined)
    stores = [store for subject in subjects for store in subject.stores()]
    effects = sorted(context.effects, key=lambda each: each.kind == "die")  # the dead leave no young
    routine.body = [*builder.prologue, *builder.body, *stores, *effects]
    return context.purposes


def check_routine(program: Program, name: str, subjects: tuple[str, ...], kind: str, names: Sequence[str]) -> Routine:
    routine = Routine(name, subjects, place_of(program.declaration.model, names[0] if names else name))
    widths = Widths()
    purposes = check_once(program, routine, kind, names, widths)
    while widths.have_grown:
        widths.have_grown = False
        purposes = check_once(program, routine, kind, names, widths)
    program.purposes = purposes
    return routine


def has_effect(routine: Routine, *kinds: str) -> bool:
    return any(isinstance(each, Effect) and each.kind in kinds for each in routine.body)


def check_rule(program: Program, name: str, subjects: Sequence[str]) -> None:
    routines = [check_routine(program, name, (subject,), "rule", [name]) for subject in subjects]
    first = routines[0]
    reads_own_grid = tree.Setting(first.subjects[0], Type.OPAQUE) in tree.all_inputs(first.body)
    if first.subjects[0] not in program.declaration.defaults and (reads_own_grid or has_effect(first, "deposit")):
        raise ModelError(*first.place, "a field's rule sets its cell's value, and may only read other fields")
    if any(has_effect(each, "claim") for each in routines):
        if len(routines) > 1:
            raise ModelError(*first.place, "a rule that makes claims is for one species: write one for each")
        program.has_claims = True
    program.rules.append(routines)


def check_all(declaration: Declaration) -> Program:
    program = Program(declaration)

    def subjects_of(marked: sk.Marked) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(declaration.name_of, marked.subjects)))

    for name, marked in declaration.marked("rule").items():
        check_rule(program, name, subjects_of(marked))
    for subject in declaration.all((sk.Species, sk.Field)):
        names = [name for name, marked in declaration.marked("start").items() if subject in subjects_of(marked)]
        if names or declaration.defaults.get(subject):
            program.starts.append(check_routine(program, subject, (subject,), "start", names))
    for name, marked in declaration.marked("metric").items():
        kind = "metric" if marked.subjects else "summary"
        program.metrics[name] = check_routine(program, name, subjects_of(marked), kind, [name])
    if "done" in declaration.members:
        program.done = check_routine(program, "done", (), "summary", ["done"])
    return program


def warn_of_idle_methods(program: Program) -> None:
    """Of those that look like rules: a model's that take `me`, and an agent's `step`."""
    declaration = program.declaration
    methods = [each for each in vars(declaration.model).values() if inspect.isfunction(each)]
    suspects: list[object] = [each for each in methods if list(inspect.signature(each).parameters)[1:] == ["me"]]
    suspects += [getattr(each.agent, "step", None) for each in declaration.all(sk.Species).values()]
    for function in dict.fromkeys(suspects):
        if inspect.isfunction(function) and function not in program.translated:
            code = function.__code__
            reason = f"{function.__qualname__}() never runs: only a model's @sk.rule does, and what that calls"
            warnings.warn_explicit(reason, InputWarning, code.co_filename, code.co_firstlineno)


def check(declaration: Declaration) -> Program:
    """Goes on until no field grows wider."""
    while True:
        before = [attribute.type for attribute in declaration.attributes.values()]
        program = check_all(declaration)
        if before == [attribute.type for attribute in declaration.attributes.values()]:
            warn_of_idle_methods(program)
            return program
