"""The last pass: writes the model's C file, with its parameters and its `setup`."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

from .. import modeling as sk
from . import tree
from .functions import Functions
from .layout import Component, Layout, used
from .objects import MAX_NEAREST
from .operations import C_TYPES
from .read import GRAPHS, type_of_param
from .spelling import Names, block, comment, folded, number, quoted, struct
from .split import Schedule, Stage
from .tree import Type

READY_MADE = {
    sk.Polarization: ("skein_polarization", "the length of the mean unit heading"),
    sk.MeanNeighbors: ("skein_mean_neighbors", "how many an agent saw in the last step"),
}


def first_line(thing: Any) -> str:
    return inspect.cleandoc(thing.__doc__ or "").partition("\n")[0]


def attempt(function: str, *arguments: str) -> str:
    return f"SKEIN_TRY({function}({', '.join(arguments)}));"


def descriptor(kind: str, **members: object) -> str:
    """Leaves out the members that keep their defaults."""
    return f"SKEIN_DESC({', '.join([kind, *(f'.{name} = {value}' for name, value in members.items() if value)])})"


def braces(items: Sequence[str]) -> str:
    return f"{{{', '.join(items)}}}" if items else ""


class Writer:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.program = schedule, schedule.program
        self.declaration = self.program.declaration
        self.model = self.declaration.model
        self.layout = Layout(schedule)
        self.functions = Functions(schedule, self.layout)
        self.species = list(self.declaration.defaults)
        self.has_moves = any(stage.kind == "moves" for stage in schedule.stages)
        self.system_names: list[str] = []

    def setting(self, name: str) -> str:
        return "model->" + self.functions.setting(name)

    def number_or_param(self, value: float | sk.Param) -> str:
        return self.setting(self.declaration.name_of(value)) if isinstance(value, sk.Param) else number(value)

    # ---- Types ----

    def preamble(self) -> list[str]:
        model = self.model
        defaults = [f"#define SKEIN_DIM {model.dim}", *["#define SKEIN_DOUBLE"] * (model.precision == "double")]
        return [
            comment(f"{model.__name__}, translated from Python. Comments quote its lines."),
            "#ifndef SKEIN_DIM", *defaults, "#endif",
            *([] if self.layout.fits_3d else ["#undef SKEIN_DIM // a rule is too large for 3", "#define SKEIN_DIM 2"]),
            "#include <skein/python/lattice.h>" if model.lattice else "#include <skein/python/prelude.h>",
        ]  # fmt: skip

    def types(self) -> list[str]:
        declaration, functions = self.declaration, self.functions
        lines, members = [], []
        for name, param in declaration.all(sk.Param).items():
            members.append((C_TYPES[max(type_of_param(param), Type.INT)], functions.setting(name)))
        for name in self.species:
            members += [("int32_t", functions.setting(name))] * (name != "agents")
            members.append(("skein_component", functions.tag(name)))
        members += [("skein_grid", functions.setting(name)) for name in declaration.all(sk.Field)]
        for name in declaration.all(sk.Network):
            members += [("skein_file", functions.setting(name)), ("int32_t", functions.setting("graph")),
                        ("int32_t", functions.setting("degree")), ("double", functions.setting("rewiring"))]  # fmt: skip
        for component in [*self.layout.fields, *self.layout.working]:
            members.append(("skein_component", functions.handle(component).removeprefix("model->")))
            names = Names()
            lines += struct(functions.type_name(component), [
                ("uint8_t" if each.type is Type.BOOL else C_TYPES[each.type], names.of(each, each.name))
                for each in component.attributes
            ])  # fmt: skip
        members += [("const skein_parts", "*sim"), ("skein_box", "box")]
        members += [("skein_lattice", "lattice")] * self.model.lattice + [("py_town", "town")] * self.has_moves
        return lines + struct("Model", members)[:-1]

    # ---- Setting up ----

    def register(self, component: Component) -> str:
        functions, names = self.functions, Names()
        type_ = functions.type_name(component)
        fields = []
        for each in component.attributes:
            member = names.of(each, each.name)
            macro = "PY_VEC_FIELDS" if each.type is Type.VEC else "PY_FIELD"
            fields.append(f"{macro}({type_}, {member}, {quoted(member if component.is_working else each.name)})")
        name = ("_" if component.is_working else "") + "Agent." + type_.removeprefix("Of_")
        desc = f"PY_COMPONENT({', '.join([type_, quoted(name), *fields])})"
        return attempt("skein_component_register", "sim->world", desc, "&" + functions.handle(component))

    def add_species(self, name: str) -> str:
        functions, is_alone = self.functions, len(self.species) == 1
        desc = descriptor(
            "species", name=not is_alone and quoted(name),
            count="sim->agents" if name == "agents" else "(size_t)" + self.setting(name),
            components=braces([functions.handle(each) for each in self.layout.fields_of(name)]),
            fill=any(each.name == name for each in self.program.starts) and functions.start_name(name),
        )  # fmt: skip
        return attempt("skein_species_add", "sim", desc, f"&model->{functions.tag(name)}")

    def add_plan(self) -> list[str]:
        model = self.model
        if not (model.plan or model.exits or model.body_radius):
            return []
        desc = descriptor("confine", radius=self.number_or_param(model.body_radius), slides=bool(model.body_radius) and "true",
                          plan=model.plan and quoted(model.plan), exits=model.exits and quoted(model.exits), phase="INT32_MAX")  # fmt: skip
        return [attempt("skein_confine_add", "sim", desc)]

    def add_network(self, name: str) -> list[str]:
        is_weighted = any(tree.WEIGHT in stage.reads("other") for stage in self.schedule.stages)
        desc = descriptor("network", name=quoted(name), file="&" + self.setting(name), weighted=is_weighted and "true",
                          graph="(skein_graph_kind)" + self.setting("graph"), degree="(size_t)" + self.setting("degree"),
                          rewiring=self.setting("rewiring"))  # fmt: skip
        return ["skein_component links;", attempt("skein_network_add", "sim", desc, "&links")]

    def takes_deposits(self, grid: str) -> bool:
        return any(grid in stage.deposited for stage in self.schedule.stages)

    def add_grid(self, name: str, grid: sk.Field) -> str:
        desc = descriptor("grid", name=quoted(name), spacing=self.number_or_param(grid.spacing),
                          deposits=self.takes_deposits(name) and "true")  # fmt: skip
        return attempt("skein_route_add" if isinstance(grid, sk.Route) else "skein_grid_add", "sim", desc, "&" + self.setting(name))

    def add_diffusion(self, name: str, grid: sk.Field) -> list[str]:
        if not (grid.diffusivity or grid.decay or self.takes_deposits(name)):
            return []
        desc = descriptor("diffusion", grid=self.setting(name) + ".resource", diffusivity=self.number_or_param(grid.diffusivity),
                          decay=self.number_or_param(grid.decay), substeps="(unsigned)" + self.number_or_param(grid.substeps),
                          phase=max((stage.phase for stage in self.schedule.stages), default=0))  # fmt: skip
        return [attempt("skein_diffusion_add", "sim->schedule", desc)]

    def filter(self, species: Sequence[str]) -> str:
        """Naming the others tells the schedule which systems can run side by side."""
        chosen = [each for each in self.species if each in species]
        if chosen == self.species:
            return ""
        first = chosen[0] if len(chosen) == 1 else f"({' or '.join(chosen)})"
        return quoted(" and not ".join([first, *(each for each in self.species if each not in chosen)]))

    def terms(self, stage: Stage, components: list[Component]) -> list[str]:
        written = self.layout.holding(stage.writes)
        return [braces([self.functions.handle(each), *["SKEIN_WRITE"] * (each in written)]) for each in components]

    def resources(self, stage: Stage) -> str:
        access = dict.fromkeys(stage.grids, "SKEIN_READ") | dict.fromkeys(stage.deposited, "SKEIN_SHARED")
        access |= {stage.subjects[0]: "SKEIN_WRITE"} if stage.kind == "cells" else {}
        return braces([braces([self.setting(grid) + ".resource", how]) for grid, how in access.items()])

    def add_search(self, stage: Stage, name: str) -> list[str]:
        source, functions, layout = stage.source, self.functions, self.layout
        assert source
        reach = functions.body(Names(), {}).operand(source.reach) if source.reach else ""
        is_counted = bool(self.declaration.all(sk.MeanNeighbors)) and stage is next(
            (each for each in layout.searches if each.source and each.source.among), None)  # fmt: skip
        is_among_own = source.kind == "walls" or source.among == stage.subjects
        desc = descriptor(
            "search", name=name, phase=stage.phase, rule="&" + functions.stage_name(stage),
            filter=self.filter(stage.subjects), among=not is_among_own and (self.filter(source.among) or '"Id"'),
            self=braces(self.terms(stage, layout.seen(stage, "self"))),
            other=source.kind != "walls" and braces([functions.handle(each) for each in layout.seen(stage, "other")]),
            radius=source.kind != "nearest" and reach, nearest=source.kind == "nearest" and "(size_t)" + reach,
            radii=source.radii and functions.handle(layout.holding([source.radii])[0]),
            links=source.kind == "linked" and "links", walls=source.kind == "walls" and "sim->walls",
            resources=self.resources(stage), neighbors=is_counted and "sim->neighbors",
            win=stage.effects("claim") and "win_of_" + functions.stage_name(stage),
        )  # fmt: skip
        checks = []
        if source.kind == "walls":
            checks = [("!sim->walls", "walls() needs a plan: set the parameter `plan` to a file, or give the model one")]
        elif source.kind == "nearest" and not isinstance(source.reach, tree.Const):
            checks = [(f"{reach} < 1 || {reach} > {MAX_NEAREST}", f"the count of nearest() must be from 1 to {MAX_NEAREST}")]
        lines = [f'if ({test}) return skein_refuse(sim, "%s", {quoted(f"{stage.name}: {reason}")});' for test, reason in checks]
        return [*lines, attempt("skein_rule_add", "sim", desc)]

    def add_stage(self, stage: Stage) -> list[str]:
        self.system_names.append(stage.name)
        repeats = self.system_names.count(stage.name)
        name = quoted(stage.name if repeats == 1 else f"{stage.name} ({repeats})")
        if stage.kind == "search":
            return self.add_search(stage, name)
        if stage.kind == "moves":
            return [attempt("py_moves_add", "&model->town", name, self.filter(stage.subjects) or "NULL", str(stage.phase))]
        if stage.kind == "deposits":
            desc = descriptor("diffusion", name=name, grid=self.setting(stage.subjects[0]) + ".resource", phase=stage.phase)
            return [attempt("skein_diffusion_add", "sim->schedule", desc)]
        is_of_agents = stage.kind != "cells"
        desc = descriptor(
            "system", name=name, phase=stage.phase, update=self.functions.stage_name(stage), data="model",
            filter=is_of_agents and self.filter(stage.subjects), resources=self.resources(stage),
            terms=is_of_agents and braces(["{sim->id}", *self.terms(stage, self.layout.holding(used(stage, "self")))]),
        )  # fmt: skip
        return [attempt("skein_system_add", "sim->schedule", desc)]

    def setup(self) -> list[str]:
        declaration, layout = self.declaration, self.layout
        lines = ["Model *model = sim->data;", *self.add_plan(), "model->sim = sim;", "model->box = sim->box;"]
        lines += ["model->lattice = sim->lattice;"] * self.model.lattice
        lines += [line for name in declaration.all(sk.Network) for line in self.add_network(name)]
        lines += [self.add_grid(*each) for each in declaration.all(sk.Field).items()]
        lines += map(self.register, [*layout.fields, *layout.working])
        lines += map(self.add_species, self.species)
        if self.has_moves:
            lines.append(attempt("py_town_create", "&model->town", "sim", self.functions.handle(layout.holding([tree.WISH])[0])))
        lines += [line for stage in self.schedule.stages for line in self.add_stage(stage)]
        lines += [line for each in declaration.all(sk.Field).items() for line in self.add_diffusion(*each)]
        return block("static skein_status setup(const skein_parts *sim)", [*lines, "return SKEIN_OK;"])

    def start(self) -> list[str]:
        """A species has room for only a few components, so the working ones are added here."""
        functions = self.functions
        lines = [attempt("py_equip", "sim", self.filter(list(each.owners)) or "NULL", functions.handle(each)) for each in self.layout.working]
        lines += [attempt("py_equip", "sim", "NULL", "model->town.rank")] * self.has_moves
        lines += [f"{functions.start_name(each.name)}(sim);" for each in self.program.starts if each.name not in self.species]
        return block("static skein_status start(const skein_parts *sim)", [*["const Model *model = sim->data;"] * bool(lines), *lines, "return SKEIN_OK;"])

    # ---- The model ----

    def parameter(self, name: str, values: Sequence[float], meaning: str, extra: str = "") -> str:
        field = f"PY_FIELD(Model, {self.functions.setting(name)}, {quoted(name)})"
        return braces([field, *map(number, values), quoted(meaning), *[extra] * bool(extra)])

    def parameters(self) -> list[str]:
        def settings_in(routines: Sequence[tree.Routine]) -> set[str]:
            return {each.name for routine in routines for each in tree.all_inputs(routine.body) if isinstance(each, tree.Setting)}

        declaration, program, fixed = self.declaration, self.program, ".is_fixed = 1"
        rules = [routine for routines in program.rules for routine in routines]
        reaches = [leaf for stage in self.layout.searches if stage.source and stage.source.reach for leaf in tree.leaves(stage.source.reach)]
        running = settings_in([*rules, *program.metrics.values(), *([program.done] if program.done else [])])
        running |= {each.name for each in reaches if isinstance(each, tree.Setting)}
        of_fields = [value for grid in declaration.all(sk.Field).values() for value in vars(grid).values()]
        lines = []
        for name, member in declaration.all((sk.Param, sk.Species, sk.Network)).items():
            if isinstance(member, sk.Param):
                type_ = type_of_param(member)
                most = {Type.BOOL: 1, Type.INT: 2**31 - 1, Type.LONG: 2**53}.get(type_, float("inf"))
                values = member.default, max(member.min, 0 if type_ is Type.BOOL else -most), min(member.max, most)
                is_fixed = name in settings_in(program.starts) - running and member not in of_fields
                lines.append(self.parameter(name, values, member.meaning, fixed * is_fixed))
            elif isinstance(member, sk.Network):
                lines += [
                    self.parameter(name, (0, 0, 0), "two ids a line; its agents are those that it names", '.format = "edge list"'),
                    self.parameter("graph", (GRAPHS.index(member.graph), 0, 0), "the random network, if there is no file",
                                   f".choices = {quoted('|'.join(GRAPHS))}, {fixed}"),
                    self.parameter("degree", (member.degree, 0, 1e6), "its mean number of links", fixed),
                    self.parameter("rewiring", (member.rewiring, 0, 1), "the share of a small world's links that lead anywhere", fixed),
                ]  # fmt: skip
            elif name != "agents":
                lines.append(self.parameter(name, (member.count, 0, 2**31 - 1), "how many there are at first", fixed))
        return lines

    def metrics(self) -> tuple[list[str], list[str]]:
        """Their functions, and their entries."""
        functions, lines, entries = self.functions, [], []
        for name, member in self.declaration.members.items():
            if isinstance(member, sk.Species):
                value, meaning = f"(double)skein_count(sim, ((const Model *)sim->data)->{functions.tag(name)})", "how many there are"
            elif type(member) in READY_MADE:
                value, meaning = READY_MADE[type(member)][0] + "(sim)", READY_MADE[type(member)][1]
            elif name in self.program.metrics:
                value, meaning = "", first_line(member.function)
            else:
                continue
            if value:
                lines += [*block(f"static double {functions.metric_name(name)}(const skein_parts *sim)", [f"return {value};"]), ""]
            entries.append(braces([quoted(name), functions.metric_name(name), quoted(meaning)]))
        for routine in self.program.metrics.values():
            lines += [*functions.metric(routine), ""]
        return lines[:-1], entries

    def definition(self, metrics: list[str]) -> list[str]:
        model, parameters = self.model, self.parameters()
        agents = self.declaration.members["agents"].count if "agents" in self.species else 0
        members = {
            "name": quoted(model.__name__), "summary": quoted(first_line(model)), "agents": agents,
            "density" if model.density else "side": number(model.density or model.size),
            "boundary": "SKEIN_" + model.boundary.upper(), "lattice": model.lattice and "true",
            "one_per_cell": model.one_per_cell and "true", "color": model.color and quoted(model.color),
            "steps": int(model.steps), "setup": "setup", "start": "start", "done": self.program.done and "done",
            "data_size": not parameters and "sizeof(Model)",
        }  # fmt: skip
        lines = ["SKEIN_MODEL(", "    " + "".join(f".{name} = {value}, " for name, value in members.items() if value).strip()]
        if parameters:
            lines += ["    SKEIN_PARAMETERS(Model,", *(f"        {each}," for each in parameters[:-1]), f"        {parameters[-1]}),"]
        return [*lines, "    SKEIN_METRICS(", *(f"        {each}," for each in metrics[:-1]), f"        {metrics[-1]}));"]

    def sections(self) -> list[list[str]]:
        functions, program = self.functions, self.program
        writers = {"search": functions.search, "agents": functions.system, "commands": functions.system, "cells": functions.cell_system}
        sections = [self.preamble(), self.types()]
        sections += [writers[stage.kind](stage) for stage in self.schedule.stages if stage.kind in writers]
        sections += [(functions.fill if each.name in self.species else functions.cell_start)(each) for each in program.starts]
        measures, entries = self.metrics()
        sections += [self.setup(), self.start(), measures]
        if program.done:
            sections.append(functions.summary("static bool done(const skein_parts *sim)", program.done))
        return [*sections, self.definition(entries)]


def write(schedule: Schedule) -> str:
    sections = ("\n".join(each for line in lines for each in folded(line)).rstrip() for lines in Writer(schedule).sections())
    return "\n\n".join(sections) + "\n"
