"""A plain interpreter of models: Python itself calls their rules, and neighbours are found by brute force.

It shares nothing with the translator, and has no chance: random numbers and contested claims are tested apart.
"""

import copy
import math
import typing

import skein as sk
from skein.modeling import Marked


class Other:
    """What a loop over neighbours gives."""

    def __init__(self, agent, offset, link_weight=1.0):
        self.agent, self.offset, self.distance, self.link_weight = agent, offset, abs(offset), link_weight

    def __getattr__(self, name):
        return getattr(self.agent, name)


class Body:
    """Gives a class of agents the methods that skein.Agent only declares."""

    def __setattr__(self, name, value):
        if name == "position":
            value = self.world.placed(value)
        elif self.kinds.get(name) in (float, int, bool):
            value = self.kinds[name](value)
        super().__setattr__(name, value)

    def others(self, among):
        among = among or self.species
        chosen = among if isinstance(among, tuple) else (among,)
        return [Other(each, self.offset_to(each.position)) for each in self.world.before
                if each.species in chosen and each.id != self.id]

    def within(self, radius, among=None):
        return [each for each in self.others(among) if each.distance <= radius]

    def around(self, radius=1, among=None):
        return [each for each in self.others(among) if max(map(abs, axes(each.offset))) <= radius]

    def nearest(self, count, among=None):
        return sorted(self.others(among), key=lambda each: (sk.dot(each.offset, each.offset), each.id))[:count]

    def linked(self, network=None):
        weights = self.world.links.get(self.id, {})
        return [Other(each.agent, each.offset, weights[each.id]) for each in self.others(None) if each.id in weights]

    def offset_to(self, point):
        offset, size = axes(point - self.position), self.world.size
        if self.world.boundary == "periodic":
            offset = [each - size * round(each / size) for each in offset]
        return sk.Vec(*offset)

    def move(self, time=1.0):
        ahead = self.position + self.velocity * time
        if self.world.boundary == "walls":
            size = self.world.size
            self.velocity = sk.Vec(*(-v if x % (2 * size) > size else v for x, v in zip(axes(ahead), axes(self.velocity))))
        self.position = ahead

    def die(self):
        self.world.dead.add(self.id)

    def spawn(self, **fields):
        self.world.births.append((self, fields))


def axes(vector):
    return vector.x, vector.y, vector.z


def vector_columns(name):
    return [{"position": "", "velocity": "v"}.get(name, name + "_") + axis for axis in "xyz"]


def kinds_of(agent_class):
    hints = typing.get_type_hints(agent_class)
    return {name: kind for name, kind in hints.items() if name[0] != "_" and name not in ("won", "claimed", "model")}


class World:
    """The state of a simulation, from a table such as Sim.agents."""

    def __init__(self, model_class, table, edges=(), **settings):
        self.members = {name: getattr(model_class, name) for owner in model_class.__mro__[::-1] for name in vars(owner)}
        self.model = model_class()
        for name, member in self.members.items():
            if isinstance(member, sk.Param):
                setattr(self.model, name, type(member.default)(settings.get(name, member.default)))
        self.model.step, self.size, self.boundary = 0, model_class.size, model_class.boundary
        self.species = {name: each for name, each in self.members.items() if isinstance(each, sk.Species)}
        self.links = {}
        for a, b, weight in edges:
            self.links.setdefault(a, {})[b] = self.links.setdefault(b, {})[a] = weight
        self.next_id = int(table["id"].max()) + 1
        self.load(table)

    def load(self, table):
        classes = {each: type("Plain", (Body, each.agent), {"world": self, "species": each, "kinds": kinds_of(each.agent)})
                   for each in self.species.values()}
        self.agents = []
        for row in table.to_dict("records"):
            agent = classes[self.species[row.get("species", next(iter(self.species)))]]()
            for name, kind in agent.kinds.items():
                is_vector = kind is sk.Vec
                setattr(agent, name, sk.Vec(*(row.get(each, 0.0) for each in vector_columns(name))) if is_vector else row[name])
            self.agents.append(agent)

    def rows(self):
        """By ascending id, with all three axes of each vector."""
        for agent in self.agents:
            row = {}
            for name, kind in agent.kinds.items():
                value = getattr(agent, name)
                row |= dict(zip(vector_columns(name), axes(value))) if kind is sk.Vec else {name: value}
            yield row

    def placed(self, point):
        size = self.size
        if self.model.lattice:
            cells = [math.floor(each) for each in (point.x, point.y)]
            return sk.Vec(*(each % size if self.boundary == "periodic" else min(max(each, 0), size - 1) for each in cells))
        if self.boundary == "periodic":
            return sk.Vec(*(each % size for each in axes(point)))
        if self.boundary == "walls":
            return sk.Vec(*(min(each % (2 * size), 2 * size - each % (2 * size)) for each in axes(point)))
        return point

    def marked(self, kind):
        return {name: each for name, each in self.members.items() if isinstance(each, Marked) and each.kind == kind}

    def step(self):
        for rule in self.marked("rule").values():
            self.before, self.dead, self.births = [copy.copy(each) for each in self.agents], set(), []
            vars(self.model).update(self.metrics())
            for agent in self.agents:
                if agent.species in rule.subjects:
                    rule.function(self.model, agent)
            for parent, fields in self.births:
                young = copy.copy(parent)
                for name, value in {**fields, "id": self.next_id}.items():
                    setattr(young, name, value)
                self.agents.append(young)
                self.next_id += 1
            self.agents = [each for each in self.agents if each.id not in self.dead]
        self.model.step += 1

    def metrics(self):
        statistics = {"sum": math.fsum, "mean": lambda values: math.fsum(values) / len(values), "min": min, "max": max}
        return {name: statistics[each.statistic]([each.function(self.model, agent) for agent in self.agents
                                                  if agent.species in each.subjects])
                for name, each in self.marked("metric").items()}
