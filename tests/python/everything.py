"""Models that use all that the translator takes, for test_mistakes.py to damage."""

import math
from enum import IntEnum

import skein as sk

WAYS = ((1, 0), (0, 1), (-1, 0))


class Mood(IntEnum):
    CALM = 0
    WILD = 1


def pushed(offset, strength=2.0):
    if sk.length(offset) > 3:
        return sk.Vec(), False
    return offset * -strength, True


class Walker(sk.Agent):
    energy: float = 1.5
    mood: Mood = Mood.WILD
    friend: int = -1
    is_old: bool
    goal: sk.Vec = sk.Vec(1, 2)

    @property
    def vigor(self):
        return self.energy * 2 if not self.is_old else 0

    def tire(self, amount):
        self.energy -= amount


class Room(sk.Model):
    size = 20
    boundary = "walls"
    plan = "POLYGON ((0 0, 20 0, 20 20, 0 20, 0 0))"
    exits = "POLYGON ((0 0, 2 0, 2 2, 0 2, 0 0))"
    body_radius = 0.2
    sight = sk.Param(2.5, 0, 10, "how far")
    few = sk.Param(3, 1, 9)
    is_kind = sk.Param(True)
    adults = sk.Species(Walker, count=10)
    cats = sk.Species(sk.Agent, count=3)
    scent = sk.Field(spacing=0.5, diffusivity=0.01, decay=sight)
    way = sk.Route(spacing=0.5)
    order = sk.Polarization()
    seen = sk.MeanNeighbors()

    @sk.start(adults)
    def arrive(self, me):
        me.energy = me.gauss(5, sigma=1) + me.uniform(0, self.sight)

    @sk.start(scent)
    def linger(self, cell):
        cell.value = cell.position.x / self.width

    @sk.rule(adults)
    def walk(self, me):
        force = self.way.gradient(me.position) * -1
        for wall in me.walls(1):
            force += wall.normal / (wall.distance + 0.1)
        for other in me.within(me.energy, among=(self.adults, self.cats)):
            push, is_near = pushed(other.offset, strength=me.vigor)
            if not is_near or other.id == me.friend:
                continue
            force -= push
        me.velocity = sk.unit(force, otherwise=me.random_direction())
        me.move(0.1)
        me.tire(math.exp(-self.scent.sample(me.position)))
        self.scent.deposit(me.position, 1)

    @sk.rule(adults)
    def pet(self, me):
        for cat in me.nearest(self.few, among=self.cats):
            if self.is_kind and me.random() < 0.5:
                me.claim(cat)
                me.friend = cat.id
                break

    @sk.rule(adults, cats)
    def age(self, me):
        if me.won or me.claimed:
            me.spawn(velocity=sk.rotated(me.velocity, 1))
        elif self.step % 10 == 9 and len(me.around(2)) > 3:
            me.die()

    @sk.rule(scent)
    def fade(self, cell):
        cell.value = min(cell.value, 5) * cell.random()

    @sk.metric(adults, statistic="max")
    def wild(self, me):
        return me.mood in (Mood.WILD, 2)

    @sk.metric(scent, statistic="sum")
    def smell(self, cell):
        return cell.value**2

    @sk.metric()
    def ratio(self):
        return self.cats / self.adults + self.wild

    def done(self):
        return self.adults == 0 or self.step > 100


class Town(sk.Model):
    size = 10
    lattice = True
    one_per_cell = True
    agents = sk.Species(Walker, count=20)
    sugar = sk.Field()

    @sk.rule(agents)
    def look(self, me):
        best = 0
        for dx, dy in WAYS:
            for far in range(1, me.randint(1, 3)):
                spot = me.position + sk.Vec(dx, dy) * far
                if self.sugar.at(spot) > best:
                    best, me.goal = self.sugar.at(spot), spot
        if any(other.mood == Mood.CALM for other in me.around() if other.is_old):
            me.move_to_empty()
        elif best:
            me.position = me.goal + me.offset_to(sk.Vec(WAYS[me.mood][0], 3))
        else:
            me.wander()


class Club(sk.Model):
    density = 0.5
    agents = sk.Species(Walker, count=20)
    ties = sk.Network(graph="small-world", degree=4, rewiring=0.2)

    @sk.rule(agents)
    def talk(self, me):
        me.energy = max((other.energy * other.link_weight for other in me.linked(self.ties)), default=me.energy)
        me.is_old = 0 < round(me.energy) // 2 <= 3
