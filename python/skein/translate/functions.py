"""Writes the C functions of rules, starts and metrics."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from .. import modeling as sk
from . import tree
from .layout import Component, Layout, used
from .operations import C_TYPES
from .spelling import Body, Names, block, cited, struct
from .split import Schedule, Stage
from .tree import POSITION, Attribute, Effect, Read, Routine, Statement, Store, Type

# How to load each attribute of "self", "other" or "sum", and how to store {} in it.
Places = dict[tuple[str, Attribute], tuple[str, str]]

STATISTICS = {"mean": "py_mean(total)", "sum": "total.sum", "min": "total.count ? total.min : NAN",
              "max": "total.count ? total.max : NAN"}  # fmt: skip


def with_model(declaration: str, lines: list[str]) -> list[str]:
    return [declaration, *lines] if any("model->" in line or "(model," in line for line in lines) else lines


def only_if_diced(body: Sequence[Statement], dice: str) -> list[str]:
    return [f"const skein_dice dice = {dice};"] if tree.DICE in tree.all_inputs(body) else []


class Functions:
    def __init__(self, schedule: Schedule, layout: Layout) -> None:
        self.declaration, self.layout = schedule.program.declaration, layout
        self.members = Names()  # of the model's struct
        self.globals: dict[str, Names] = defaultdict(Names)  # by their prefix

    # ---- Names ----

    def setting(self, name: str) -> str:
        """The member for a parameter or a grid."""
        return self.members.of(name, name)

    def tag(self, species: str) -> str:
        return self.members.of(("tag", species), f"{species}_tag")

    def handle(self, component: Component) -> str:
        if component in (self.layout.position, self.layout.velocity):
            return f"sim->{component.name}"
        return "model->" + self.members.of(component, f"{component.name}_component")

    def global_name(self, prefix: str, thing: Component | Stage | str) -> str:
        return f"{prefix}_{self.globals[prefix].of(thing, thing if isinstance(thing, str) else thing.name)}"

    def type_name(self, component: Component) -> str:
        return self.global_name("Of", component)

    def stage_name(self, stage: Stage) -> str:
        return self.global_name("rule", stage)

    def start_name(self, subject: str) -> str:
        return self.global_name("fill", subject)

    def metric_name(self, name: str) -> str:
        return self.global_name("metric", name)

    def body(self, names: Names, places: Places, stage: Stage | None = None) -> Body:
        def leaf(expr: tree.Setting | Read | tree.Measured) -> str:
            if isinstance(expr, tree.Measured):
                return f"(skein_real){self.metric_name(expr.name)}(sim)"
            return places[expr.whose, expr.attribute][0] if isinstance(expr, Read) else "model->" + self.setting(expr.name)

        def action(statement: Store | Effect, body: Body) -> list[str]:
            if isinstance(statement, Store):
                return [places[statement.whose, statement.attribute][1].format(body.expression(statement.value))]
            operands = [body.expression(each) for each in statement.operands]
            if statement.kind == "spawn":
                assert stage
                return block(f"if ({operands[0]})", self.birth(stage, statement, operands[1:], places))
            return [{"claim": "py_claim(agent, {});", "return": "return {};",
                     "die": "if ({}) skein_defer_destroy(view, row, view->entities[row]);",
                     "deposit": "if ({0}) skein_grid_deposit(&{3}, {1}, {2});"}[statement.kind].format(*operands)]  # fmt: skip

        return Body(names, leaf, action)

    # ---- Searches ----

    def search(self, stage: Stage) -> list[str]:
        name = self.stage_name(stage)
        structs = {"self": self.layout.members(stage, "self"), "other": self.layout.members(stage, "other"),
                   "sum": stage.sums or [Attribute("unused", Type.REAL)]}  # fmt: skip
        types = {whose: f"{whose.title()}_{name}" for whose in structs}
        lines, listings = [cited(stage.place), ""], []
        places: Places = {}
        for whose, attributes in structs.items():
            members = Names()
            spelled = {each: members.of(each, each.name) for each in attributes}
            lines += struct(types[whose], ((C_TYPES[each.type], spelled[each]) for each in attributes))
            listings.append(f"({', '.join([types[whose], *spelled.values()])})")
            places |= {(whose, each): (f"{whose}->{member}", f"{whose}->{member} = {{}};") for each, member in spelled.items()}
            if tree.POINT in attributes:
                places[whose, POSITION] = places[whose, tree.POINT]
        parts = (
            ("start", "{sum} *sum, const {self} *self", stage.start, ""),
            ("meet", "{sum} *sum, const {self} *self, const {other} *other, skein_pair pair", stage.meet, "pair.dice"),
            ("finish", "{self} *self, const {sum} *sum, skein_agent agent", stage.finish, "agent.dice"),
        )
        for part, parameters, statements, dice in parts:
            head = f"static inline void {part}_of_{name}(const Model *model, {parameters.format_map(types)})"
            lines += [*block(head, [*only_if_diced(statements, dice), *self.body(Names(), places).lines(statements)]), ""]
        lines += [f"SKEIN_RULE({name}, Model, {', '.join(listings)}, meet_of_{name}, finish_of_{name}, start_of_{name});", ""]
        if stage.effects("claim"):
            won, claimed = (self.layout.holding([each])[0] for each in (tree.WON, tree.CLAIMED))
            lines += block(f"static void win_of_{name}(const skein_view *view, skein_entity prize)", [
                "const Model *model = view->data;",
                f"*(bool *)skein_column(view, {self.layout.seen(stage, 'self').index(won)}, 0) = true;",
                f"skein_defer_set(view, 0, prize, {self.handle(claimed)}, &(bool){{true}});",
            ])  # fmt: skip
        return lines

    # ---- Loops over rows ----

    def columns(self, terms: Sequence[Component], first_term: int, attributes: Sequence[Attribute],
                names: Names) -> tuple[list[str], Places]:  # fmt: skip
        """Declares the columns of the attributes, and tells how to load and store each."""
        lines, places = [], {}
        for term, component in enumerate(terms, first_term):
            for index, attribute in enumerate(component.attributes):
                if attribute not in attributes:
                    continue
                vectors = sum(each.type is Type.VEC for each in component.attributes[:index])
                where = f"view, {term}, {index - vectors}" + f" + {vectors} * SKEIN_DIM" * (vectors > 0)
                name = names.of(attribute, f"{attribute.name}_column")
                if attribute is POSITION and self.layout.is_lattice:
                    lines.append(f"const py_cell_columns {name} = py_cell_columns_of(view, {term});")
                    access = f"py_cell_at({name}, row)", f"py_cell_set({name}, row, {{}});"
                elif attribute.type is Type.VEC:
                    lines.append(f"const skein_vec_columns {name} = py_vec_columns_of({where});")
                    access = f"skein_vec_at({name}, row)", f"skein_vec_set({name}, row, {{}});"
                else:
                    is_bool = attribute.type is Type.BOOL  # a table may have put any byte there
                    lines.append(f"{'uint8_t' if is_bool else C_TYPES[attribute.type]} *{name} = skein_column({where});")
                    access = f"{name}[row]" + " != 0" * is_bool, f"{name}[row] = {{}};"
                places["self", attribute] = access
        return lines, places

    def birth(self, stage: Stage, spawn: Effect, values: list[str],
              places: Places) -> list[str]:  # fmt: skip
        sibling = [id(each) for each in stage.effects("spawn")].index(id(spawn))
        birth = f"skein_birth(view, row, model->sim, rows.ids[row], {sibling});"
        lines = ["const skein_entity young = " + birth if values else birth]
        given = dict(zip(spawn.attributes, values, strict=True))
        for component in self.layout.holding(given):
            members = ", ".join(given.get(each) or places["self", each][0] for each in component.attributes)
            if component in self.layout.fields:
                value, handle = f"&({self.type_name(component)}){{{members}}}", self.handle(component)
            else:
                is_cell = self.layout.is_lattice
                value = f"(skein_cell[]){{py_cell_of({members})}}" if is_cell else f"(skein_vec[]){{{members}}}"
                handle = "model->" + self.handle(component)
            lines.append(f"skein_defer_set(view, row, young, {handle}, {value});")
        return lines

    def rows(self, name: str, stage: Stage, terms: list[Component], is_vectorized: bool) -> list[str]:
        """The id is the first term."""
        names, attributes = Names(), used(stage, "self")
        inherited = self.layout.holding(each for birth in stage.effects("spawn") for each in birth.attributes)
        attributes += [each for component in inherited for each in component.attributes]
        declarations, places = self.columns(terms, 1, attributes, names)
        statements = [*only_if_diced(stage.finish, "skein_dice_at(rows, row)"), *self.body(names, places, stage).lines(stage.finish)]
        head = f"SKEIN_VECTORIZED({name}, view)" if is_vectorized else f"static void {name}(const skein_view *view)"
        return [cited(stage.place), *block(head, with_model("const Model settings = *(const Model *)view->data, *model = &settings;", [
            "const skein_agents rows = skein_agents_of(view);",
            *declarations,
            *["SKEIN_INDEPENDENT"] * is_vectorized,
            *block("for (size_t row = 0; row < rows.count; row++)", statements),
        ]))]  # fmt: skip

    def system(self, stage: Stage) -> list[str]:
        return self.rows(self.stage_name(stage), stage, self.layout.holding(used(stage, "self")), stage.kind == "agents")

    def fill(self, routine: Routine) -> list[str]:
        layout, species = self.layout, routine.subjects[0]
        stage = Stage("agents", species, routine.subjects, routine.place, routine.body)
        return self.rows(self.start_name(species), stage, [*layout.fields_of(species), layout.position, layout.velocity], False)

    # ---- Loops over a field's cells ----

    def cell_statements(self, grid: str, body: list[Statement]) -> list[str]:
        grid = "model->" + self.setting(grid)
        center = f"py_center_of_cell(&{grid}, cell)"
        places = {
            ("self", tree.VALUE): (f"{grid}.values[cell]", f"{grid}.values[cell] = (float)({{}});"),
            ("self", POSITION): (f"py_on_lattice(model->lattice, {center})" if self.layout.is_lattice else center, ""),
        }
        return [*only_if_diced(body, "{now.seed, cell, now.step}"), *self.body(Names(), places).lines(body)]

    def cell_loop(self, grid: str, lines: list[str]) -> list[str]:
        return block(f"for (size_t cell = 0; cell < skein_grid_count(&model->{self.setting(grid)}); cell++)", lines)

    def cells(self, head: str, data: str, dice: str, grid: str, body: list[Statement]) -> list[str]:
        return block(head, [
            f"const Model settings = *(const Model *){data}, *model = &settings;",
            f"const skein_dice now = {dice};",
            *self.cell_loop(grid, self.cell_statements(grid, body)),
        ])  # fmt: skip

    def cell_system(self, stage: Stage) -> list[str]:
        head = f"SKEIN_VECTORIZED({self.stage_name(stage)}, view)"
        return [cited(stage.place), *self.cells(head, "view->data", "{view->seed, 0, view->step}", stage.subjects[0], stage.finish)]

    def cell_start(self, routine: Routine) -> list[str]:
        head = f"static void {self.start_name(routine.name)}(const skein_parts *sim)"
        return [cited(routine.place), *self.cells(head, "sim->data", "py_now(sim)", routine.name, routine.body)]

    # ---- Metrics ----

    def agent_metric(self, routine: Routine, name: str) -> tuple[list[str], list[str]]:
        """The function for one agent, and the lines that total it."""
        layout, species, names = self.layout, routine.subjects[0], Names()
        attributes = Stage("agents", species, routine.subjects, routine.place, routine.body).reads("self")
        components = [each for each in layout.holding(attributes) if each not in (layout.position, layout.velocity)]
        # The view has one further term, which also picks the agents. Other components are looked up.
        direct = [each for each in components if each.owners == {species}][:1]
        terms = [layout.position, *[layout.velocity] * (not layout.is_lattice), *direct]
        lines, places = self.columns(terms, 1, attributes, names)
        for component in (each for each in components if each not in direct):
            copy, members = names.of(component, f"{component.name}_copy"), Names()
            lines += [f"{self.type_name(component)} {copy};", f"skein_get(view->world, view->entities[row], {self.handle(component)}, &{copy});"]
            for each in component.attributes:
                places["self", each] = f"{copy}.{members.of(each, each.name)}" + " != 0" * (each.type is Type.BOOL), ""
        function = block(f"static double one_for_{name}(const skein_view *view, size_t row)", with_model("const Model *model = view->data;", [
            *only_if_diced(routine.body, "skein_dice_of(view, 0, row)"),
            *lines,
            *self.body(names, places).lines(routine.body),
        ]))  # fmt: skip
        picked = self.handle(direct[0]) if direct else "model->" + self.tag(species)
        return function, [f"const skein_total total = skein_sum(sim, {picked}, one_for_{name}, sim->data);"]

    def cell_metric(self, routine: Routine, name: str) -> tuple[list[str], list[str]]:
        grid = routine.subjects[0]
        head = f"static inline double one_for_{name}(const Model *model, skein_dice now, size_t cell)"
        return block(head, self.cell_statements(grid, routine.body)), [
            "const skein_dice now = py_now(sim);",
            "skein_tally tally = {0};",
            *self.cell_loop(grid, [f"skein_tally_add(&tally, one_for_{name}(model, now, cell));"]),
            "const skein_total total = skein_tally_total(&tally);",
        ]

    def summary(self, head: str, routine: Routine) -> list[str]:
        lines = [*only_if_diced(routine.body, "py_now(sim)"), *self.body(Names(), {}).lines(routine.body)]
        return [cited(routine.place), *block(head, with_model("const Model *model = sim->data;", lines))]

    def metric(self, routine: Routine) -> list[str]:
        name = self.metric_name(routine.name)
        head = f"static double {name}(const skein_parts *sim)"
        if not routine.subjects:
            return self.summary(head, routine)
        is_of_field = isinstance(self.declaration.members[routine.subjects[0]], sk.Field)
        function, lines = (self.cell_metric if is_of_field else self.agent_metric)(routine, name)
        result = f"return {STATISTICS[self.declaration.members[routine.name].statistic]};"
        return [cited(routine.place), *function, "", *block(head, ["const Model *model = sim->data;", *lines, result])]
