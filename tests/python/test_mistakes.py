"""A mistake in a model is told at its line and in Python's terms, and never reaches the C compiler."""

import ast
import copy
import random
import subprocess
import textwrap
import warnings
from pathlib import Path

import everything
from case import SOURCE
from modeling_case import ModelingCase, imported, written

import skein as sk

MODEL = """\
import math, random
import numpy as np
import skein as sk

def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)  # recursion

class Bird(sk.Agent):
    energy: float = 1
    age: int
{fields}

class Birds(sk.Model):
    speed = sk.Param(1.0)
    agents = sk.Species(Bird, count=5)
{members}

    @sk.rule(agents)
    def fly(self, me):
{rule}
"""

# The line at fault ends with #.
IN_RULES = {
    "me.enrgy = 1 #": "Bird has no field 'enrgy'; did you mean 'energy'?",
    "me.energy = self.sped #": "Birds has no 'sped'; did you mean 'speed'?",
    "me.energy = speed #": "did you mean 'self.speed'?",
    "me.age = me.energy / 2 #": "'age' must be an int, and this is a float: use int(), round() or //",
    "me.energy = me.velocity #": "must be a float, and this is a Vec",
    "me.energy = (1 +\n    me.x) #": "write me.position.x",
    "me.position.x += 1 #": "cannot be changed in part",
    "me.energy = random.random() #": "me.random()",
    "me.energy = self.random.random() #": "me.random()",
    "me.energy = np.exp(me.energy) #": "use the functions of `math`",
    "me.energy = math.gamma(me.energy) #": "of math there are floor",
    "me.energy = 1 / 0 #": "division by zero",
    "me.energy = 'full' #": "enum.IntEnum",
    "me.move #": "call it with ()",
    "me.move(1, 2) #": "too many positional arguments",
    "print(me.energy) #": "keep the value in a field",
    "self.speed += 1 #": "@sk.metric",
    "while me.energy > 0: #\n    me.energy -= 1": "loop over a range",
    "seen = []\nseen.append(1) #": "no lists",
    "if me.age:\n    step = 1\nme.move(step) #": "'step' may have no value here",
    "best = None #": "no None",
    "pull = 0\nfor other in me.within(1):\n    pull += other.offset #": "sk.Vec()",
    "for other in me.within(1):\n    other.energy -= 1 #": "Note the other's id in a field",
    "for other in me.within(1):\n    other.die() #": "may claim() another",
    "for other in me.within(1):\n    for third in me.within(2): #\n        pass": "inside another loop",
    "for other in me.within(1):\n    me.spawn() #": "call it once after the loop",
    "me.move(1)\nme.age = len(me.within(1)) #": "once it has moved",
    "me.energy = min(other.energy for other in me.within(1)) #": "default=math.inf",
    "me.age = len(me.nearest(me.age)) #": "a constant or a parameter",
    "me.age = len(me.linked()) #": "sk.Network",
    "if me.won: #\n    me.die()": "no earlier rule",
    "me.wander() #": "lattice = True",
    "x, y = me.pos #": "write me.position",
    "me.remove() #": "write me.die()",
    "self.grid.move_agent(me, (1, 2)) #": "setting me.position",
    "me.position = (1, 2) #": "sk.Vec(x, y)",
    "other = random.choice(me.within(1)) #": "me.one_of",
    "other = me.random.choice(me.within(1)) #": "me.one_of",
    "me.energy = me.random.random() #": "as in me.random()",
    "other = me.one_of(me.within(1))\nme.age = other.age #": "read other.age there",
    "other = me.nearest(1)[0] #": "`for other in ...:`",
    "best = max(me.within(1), key=lambda other: other.age) #": "find the best in a loop",
    "for other in self.agents: #\n    pass": "me.within(math.inf)",
}
IN_MODELS = {
    "size = sk.Param(5) #": "plain number",
    "boundary = 'torus' #": "'periodic' or 'walls' or 'open'",
    "torus = False #": 'boundary = "walls"',
    "width = 20 #": "sk.Sim(Birds, width=20)",
    "@sk.metric(agents, statistic='std')\ndef spread(self, me): #\n    return me.age": "from sim.agents",
    "seed = sk.Param(1) #": "there is a parameter 'seed' already",
    "rate = sk.Param(2, 0, 1) #": "from 0 to 1",
    "hawks = sk.Species(Bird, count=speed) #": "hawks=...",
    "@sk.rule #\ndef rest(self, me):\n    pass": "say whose rule this is",
    "@sk.rule(agents)\ndef rest(me): #\n    pass": "write def rest(self, me)",
    "@sk.metric(agents)\ndef way(self, me): #\n    return me.velocity": "must return a number",
    "@sk.metric(agents)\ndef old(self, me):\n    me.age += 1 #\n    return 1": "cannot be in a metric",
    "@sk.start(agents)\ndef hatch(self, me):\n    me.spawn() #": "self.step == 0",
    "def step(self): #\n    pass": "@sk.rule",
    "def __init__(self, n): #\n    self.n = n": "sk.Param",
}
IN_AGENTS = {
    "name: str = 'Jo' #": "a float, an int, a bool",
    "x: float #": "'x' is taken",
    "weight: int = 0.5 #": "must be an int",
    "def __init__(self): #\n    self.age = 3": "@sk.start",
}
ODD_VALUES = """None "a" 1e999 -1 0 2**40 0.5 True () [1,2] ... me self math len range(3) me.id self.step sk.Vec(1,1)
                Mood self.size me.within(1) WAYS"""


def damaged(tree, seed):
    """Puts some other expression or statement of the file in the place of one in a function."""
    chance, tree = random.Random(seed), copy.deepcopy(tree)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    nodes = [node for function in functions for statement in function.body for node in ast.walk(statement)]
    old = chance.choice([node for node in nodes if isinstance(node, (ast.stmt, ast.expr))])
    function = next(each for each in functions if old in ast.walk(each))
    if isinstance(old, ast.expr) and chance.random() < 0.4:
        new = ast.parse(chance.choice(ODD_VALUES.split()), mode="eval").body
    else:
        kind = ast.stmt if isinstance(old, ast.stmt) else ast.expr
        new = copy.deepcopy(chance.choice([node for node in ast.walk(function) if isinstance(node, kind)]))

    class Replace(ast.NodeTransformer):
        def visit(self, node):
            return new if node is old else self.generic_visit(node)

    return ast.unparse(Replace().visit(tree))


class Mistakes(ModelingCase):
    def assert_refused(self, words, mark="#", fields="", members="", rule="pass"):
        text = MODEL.format(fields=textwrap.indent(fields, " " * 4), members=textwrap.indent(members, " " * 4),
                            rule=textwrap.indent(rule, " " * 8))
        path = written(text)
        with self.subTest(words):
            with self.assertRaises(sk.ModelError) as caught:
                sk.Sim(imported(path).Birds)
            error = caught.exception
            line = text.splitlines()[error.line - 1]
            self.assertIn(words, error.reason)
            self.assertTrue(line.endswith(mark), line)
            self.assertEqual(str(error), f"{path.name}, line {error.line}: {error.reason}\n    {line.strip()}")

    def test_in_rules(self):
        for rule, words in IN_RULES.items():
            self.assert_refused(words, rule=rule)

    def test_in_declarations(self):
        for members, words in IN_MODELS.items():
            self.assert_refused(words, members=members)
        for fields, words in IN_AGENTS.items():
            self.assert_refused(words, fields=fields)

    def test_a_method_that_looks_like_a_rule_but_never_runs(self):
        for fields, members, name in (("    def step(self): pass", "", "Bird.step"), ("", "    def eat(self, me): pass", "Birds.eat")):
            model = imported(written(MODEL.format(fields=fields, members=members, rule="        pass"))).Birds
            with self.assertWarnsRegex(sk.InputWarning, name + r"\(\) never runs"):
                sk.c_source(model)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            sk.c_source(imported(written(MODEL.format(fields="", members=members, rule="        self.eat(me)"))).Birds)

    def test_in_a_helper(self):
        self.assert_refused("calls itself", "# recursion", rule="me.age = factorial(me.age)")

    def test_a_damaged_model_is_refused_or_gives_sound_c(self):
        tree, sources = ast.parse(Path(everything.__file__).read_text(encoding="utf-8")), []
        warnings.simplefilter("ignore", SyntaxWarning)
        for seed in range(60):
            try:
                module = imported(written(damaged(tree, seed)))
                sources += map(sk.c_source, (module.Room, module.Town, module.Club))
            except (SyntaxError, sk.ModelError):
                continue
        files = [written(text, f"{number}.c") for number, text in enumerate({without_comments(each) for each in sources})]
        self.assertGreater(len(files), 10)
        done = subprocess.run(["cc", "-fsyntax-only", "-I", SOURCE / "include", *files], capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stderr), (0, ""))


def without_comments(source):
    return "\n".join(line for line in source.splitlines() if not line.lstrip().startswith("//"))
