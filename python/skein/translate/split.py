"""The third pass: splits each rule into the engine's systems and searches, which are called stages here.

Each loop over neighbours becomes a search. What comes before the first is its `start`, a loop's body is `meet`, and
what follows is `finish`. Variables that a loop needs and that cannot be worked out again become its sums. Those that
a later stage needs are carried there in a working component. Fields are stored only after the last loop, so all loops
see the others as they were before the rule.

A search has room for only a few of its agent's values. If it needs more, what comes before and after it runs apart.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..modeling import Place
from . import operations as ops
from . import tree
from .check import Program
from .tree import Assign, Attribute, Effect, Expr, Meet, Read, Repeat, Routine, Statement, Store, Type, Var

MAX_COMPONENTS = 8  # of a species, and in each of a search's two lists


@dataclass(eq=False)
class Stage:
    # "agents" and "cells" run `finish` for each. "commands" does so without vector instructions, and may have effects.
    # "moves" settles the wishes for cells, and "deposits" adds those that wait to a field.
    kind: Literal["search", "agents", "cells", "commands", "moves", "deposits"]
    name: str
    subjects: tuple[str, ...]
    place: Place
    finish: list[Statement] = field(default_factory=list)
    start: list[Statement] = field(default_factory=list)
    meet: list[Statement] = field(default_factory=list)
    source: tree.Source | None = None
    sums: list[Attribute] = field(default_factory=list)
    phase: int = 0

    @property
    def statements(self) -> list[Statement]:
        return [*self.start, *self.meet, *self.finish]

    def reads(self, whose: str) -> list[Attribute]:
        found = [each for each in tree.all_inputs(self.statements) if isinstance(each, Read)]
        return list(dict.fromkeys(each.attribute for each in found if each.whose == whose))

    @property
    def writes(self) -> list[Attribute]:
        return [each.attribute for each in self.finish if isinstance(each, Store)]

    def effects(self, *kinds: str) -> list[Effect]:
        return [each for each in self.finish if isinstance(each, Effect) and each.kind in kinds]

    @property
    def resources(self) -> list[str]:
        settings = [each for each in tree.all_inputs(self.statements) if isinstance(each, tree.Setting)]
        return list(dict.fromkeys(each.name for each in settings if each.type is Type.OPAQUE))

    def targets(self, kind: str) -> list[str]:
        """The resources that it deposits on, or reduces into."""
        resources = [each.operands[-1] for each in self.effects(kind)]
        return list(dict.fromkeys(each.name for each in resources if isinstance(each, tree.Setting)))


@dataclass
class Schedule:
    program: Program
    stages: list[Stage] = field(default_factory=list)
    carried: dict[str, list[Attribute]] = field(default_factory=dict)  # by the rule, and the first loop that uses them


# ---- Which variables are needed ----


def variables_in(statement: Statement) -> set[Var]:
    return {leaf for leaf in tree.inputs(statement) if isinstance(leaf, Var)}


def assigned_in(body: Sequence[Statement]) -> set[Var]:
    return {each.var for each in tree.flattened(body) if isinstance(each, Assign)}


def pruned_loop(body: list[Statement], after: set[Var]) -> tuple[list[Statement], set[Var]]:
    """A round needs what the next one needs, and there may be none."""
    needed = set(after)
    while True:
        kept, before = pruned(body, needed)
        if before <= needed:
            return kept, needed
        needed |= before


def pruned(body: Sequence[Statement], after: set[Var]) -> tuple[list[Statement], set[Var]]:
    """The statements that matter if `after` is needed after them, and the variables that are needed before."""
    kept: list[Statement] = []
    needed = set(after)
    for statement in reversed(body):
        if isinstance(statement, Assign):
            if statement.var not in needed:
                continue
            needed.remove(statement.var)
        elif isinstance(statement, Meet):
            inner, needed = pruned_loop(statement.body, needed)
            statement = Meet(statement.source, inner, statement.place)
        elif isinstance(statement, Repeat):
            inner, needed = pruned_loop(statement.body, needed)
            if not inner:
                continue
            needed.discard(statement.counter)
            statement = Repeat(statement.counter, statement.count, inner)
        needed |= variables_in(statement)
        kept.append(statement)
    return kept[::-1], needed


def cleaned(body: Sequence[Statement]) -> list[Statement]:
    kept, needed = pruned(body, set())
    assert not needed, [var.name for var in needed]
    return kept


# ---- Cutting ----


def leave_counting_to_engine(stage: Stage) -> None:
    """`count += 1` for each neighbour is `count += neighbors` after them."""
    for statement in list(stage.meet):
        if isinstance(statement, Assign) and statement.var.type is Type.INT:
            var, others = statement.var, [each for each in stage.meet if each is not statement]
            is_alone = var not in tree.all_inputs(others) and var not in assigned_in(others)
            if is_alone and statement.value == ops.arithmetic("+", var, ops.whole(1)):
                stage.meet = others
                stage.finish.insert(0, Assign(var, ops.arithmetic("+", var, tree.MET), statement.place))


def comes_last(statement: Statement, stores_late: bool) -> bool:
    if isinstance(statement, Store):
        return stores_late and not statement.attribute.name.startswith("_")
    return isinstance(statement, Effect)


def cut(routine: Routine, first: Stage, stores_late: bool, apart: bool) -> list[Stage]:
    stages, last = [first], Stage("commands", first.name, first.subjects, first.place)
    for statement in cleaned(routine.body):
        if isinstance(statement, Meet):
            search = Stage("search", first.name, first.subjects, statement.place)
            search.meet, search.source = statement.body, statement.source
            stages += [search, Stage("agents", first.name, first.subjects, statement.place)] if apart else [search]
        elif isinstance(statement, Effect) and statement.kind == "claim":
            search.finish += [Store(tree.WON, ops.FALSE), statement]
        elif comes_last(statement, stores_late and len(stages) > 1):
            last.finish.append(statement)
        else:
            stages[-1].finish.append(statement)
    # A search's `start` has no dice, and stores nothing.
    if stages[1:] and not apart and not first.writes and tree.DICE not in tree.all_inputs(first.finish):
        del stages[0]
        stages[0].start = first.finish
    for stage in stages:
        leave_counting_to_engine(stage)
    return [*stages, last] if last.finish else stages


# ---- Handing variables on ----


class Handover:
    """Makes each function of a rule's stages whole: it first loads the variables that it needs."""

    def __init__(self, stages: list[Stage]) -> None:
        assignments = tree.flattened([each for stage in stages for each in stage.statements])
        self.variables = list(dict.fromkeys(each.var for each in assignments if isinstance(each, Assign)))
        self.known: dict[Var, Expr] = {}  # how to get each variable's present value without computing it
        self.carried: dict[Var, Attribute] = {}

    def loads(self) -> list[Statement]:
        return [Assign(var, value) for var, value in self.known.items()]

    def follow(self, body: list[Statement]) -> None:
        for statement in body:
            for var in assigned_in([statement]):
                self.known.pop(var, None)
            match statement:
                case Assign(var=var, value=value) if isinstance(value, Read) or tree.is_uniform(value):
                    self.known[var] = value

    def unknown(self, needed: set[Var]) -> list[Var]:
        return [var for var in self.variables if var in needed and var not in self.known]

    def complete_loop(self, stage: Stage, needed: set[Var]) -> None:
        before = [*self.loads(), *stage.start]
        self.follow(stage.start)
        changed = assigned_in(stage.meet)
        self.known = {var: value for var, value in self.known.items() if var not in changed}
        sums = {var: Attribute(var.name, var.type) for var in self.unknown(needed)}
        self.known |= {var: Read("sum", attribute) for var, attribute in sums.items()}
        stores = {var: Store(attribute, var, "sum") for var, attribute in sums.items()}
        stage.sums = list(sums.values())
        stage.start = cleaned([*before, *stores.values()])
        stage.meet = cleaned([*self.loads(), *stage.meet, *(stores[var] for var in sums if var in changed)])

    def complete(self, stage: Stage, needed_after: set[Var]) -> None:
        if stage.kind == "search":
            self.complete_loop(stage, pruned_loop(stage.meet, pruned(stage.finish, needed_after)[1])[1])
        body = [*self.loads(), *stage.finish]
        self.follow(stage.finish)
        for var, value in list(self.known.items()):
            if isinstance(value, Read) and (value.whose == "sum" or value.attribute in stage.writes):
                del self.known[var]
        for var in self.unknown(needed_after):
            attribute = self.carried.setdefault(var, Attribute("_" + var.name, var.type))
            body.append(Store(attribute, var))
            self.known[var] = Read("self", attribute)
        stage.finish = cleaned(body)


def connect(stages: list[Stage]) -> list[Attribute]:
    """Gives the attributes that carry variables from stage to stage."""
    needs: list[set[Var]] = [set()]  # after each stage
    for stage in reversed(stages[1:]):
        at_loop = pruned_loop(stage.meet, pruned(stage.finish, needs[0])[1])[1]
        needs.insert(0, pruned(stage.start, at_loop)[1])
    handover = Handover(stages)
    for stage, needed in zip(stages, needs, strict=True):
        handover.complete(stage, needed)
    return list(handover.carried.values())


# ---- The step ----


def split_routine(schedule: Schedule, routine: Routine, name: str, stores_late: bool) -> list[Stage]:
    is_of_agents = routine.subjects[0] in schedule.program.declaration.defaults
    for apart in (False, True):
        first = Stage("agents" if is_of_agents else "cells", name, routine.subjects, routine.place)
        stages = cut(routine, first, stores_late, apart)
        carried = connect(stages)
        searched = [{tree.POSITION, *stage.reads("self"), *stage.writes} for stage in stages if stage.source]
        if all(len(each) <= MAX_COMPONENTS for each in searched):
            break
    for attribute in carried:
        loop = next((f" loop {number}" for number, each in enumerate(searched, 1) if attribute in each), "")
        schedule.carried.setdefault(name + loop, []).append(attribute)
    return [stage for stage in stages if stage.finish or stage.source]


def split_rule(schedule: Schedule, routines: list[Routine]) -> list[Stage]:
    declaration = schedule.program.declaration
    stages = []
    for routine in routines:
        name = routine.name if len(routines) == 1 else f"{routine.name} of {routine.subjects[0]}"
        moves = any(isinstance(each, Store) and each.attribute is tree.POSITION for each in routine.body)
        # The next species must not see this one's changes. A search cannot store a position on a lattice.
        stores_late = routine is not routines[-1] or (declaration.model.lattice and moves)
        stages += split_routine(schedule, routine, name, stores_late)
    # Without loops of its own, a species stores at once: so those come after all that look.
    looking = {stage.subjects for stage in stages if stage.kind == "search"}
    stages.sort(key=lambda stage: 2 if stage.kind == "commands" else int(stage.subjects not in looking))
    movers = tuple(subject for stage in stages if tree.WISH in stage.writes for subject in stage.subjects)
    if movers:
        stages.append(Stage("moves", f"{routines[0].name}: moves", movers, routines[0].place))
    totals = dict.fromkeys(each for stage in stages for each in stage.resources if each.startswith(tree.TOTAL))
    return [*(totalling(schedule.program, each, routines[0].place) for each in totals), *stages]


def totalling(program: Program, total: str, place: Place) -> Stage:
    """Works out a metric, or counts a species, for a rule that reads that."""
    name = total.removeprefix(tree.TOTAL)
    metric = program.metrics.get(name) or Routine(name, (name,), place, [Effect("return", (ops.ZERO,))])
    *body, result = cleaned(metric.body)
    assert isinstance(result, Effect)
    body.append(Effect("reduce", (*result.operands, tree.Setting(total, Type.OPAQUE))))
    return Stage("commands", total, metric.subjects, metric.place, body)


def for_all_agents(schedule: Schedule, name: str, stores: list[Statement]) -> Stage:
    declaration = schedule.program.declaration
    return Stage("agents", name, tuple(declaration.defaults), declaration.model._place, stores)


def add_deposits(stages: list[Stage]) -> list[Stage]:
    """Deposits wait for the end of the step, unless a later rule uses the field."""
    result: list[Stage] = []
    waiting: set[str] = set()
    for stage in stages:
        for grid in [*stage.resources, *stage.subjects]:
            if grid in waiting and grid not in stage.targets("deposit"):
                result.append(Stage("deposits", f"{grid}: deposits", (grid,), stage.place, phase=stage.phase))
                waiting.remove(grid)
        waiting.update(stage.targets("deposit"))
        result.append(stage)
    return result


def split(program: Program) -> Schedule:
    schedule = Schedule(program)
    if program.has_claims:
        resets: list[Statement] = [Store(tree.WON, ops.FALSE), Store(tree.CLAIMED, ops.FALSE)]
        schedule.stages.append(for_all_agents(schedule, "forget claims", resets))
    phase, has_points = 0, False
    for routines in program.rules:
        stages = split_rule(schedule, routines)
        if program.declaration.model.lattice and not has_points and any(stage.source for stage in stages):
            note = Store(tree.POINT, Read("self", tree.POSITION))
            stages.insert(0, for_all_agents(schedule, "note positions", [note]))
            has_points = True
        for stage in stages:
            stage.phase = phase
            has_points &= not (tree.POSITION in stage.writes or stage.kind == "moves" or stage.effects("spawn"))
        phase += any(stage.effects("claim", "die", "spawn") for stage in stages)  # commands apply as a phase ends
        schedule.stages += stages
    schedule.stages = add_deposits(schedule.stages)
    for routine in [*program.starts, *program.metrics.values(), *([program.done] if program.done else [])]:
        routine.body = cleaned(routine.body)
    return schedule
