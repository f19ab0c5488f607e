"""The ctypes declarations, against what a compiler makes of the same headers."""

import ctypes
import inspect
import subprocess
from pathlib import Path

from case import SOURCE, Case

import skein as sk
from skein import _library, _paths


def shape_of_function(result, arguments):
    return f"({''.join(shape(each) + ',' for each in arguments)}){shape(result)}"


def shape(kind):
    if kind is None:
        return "void"
    if issubclass(kind, ctypes.Array):
        return f"{kind._length_}x{shape(kind._type_)}"
    if issubclass(kind, ctypes._CFuncPtr):
        return shape_of_function(kind._restype_, kind._argtypes_)
    if issubclass(kind, (ctypes._Pointer, ctypes.c_void_p, ctypes.c_char_p)):
        return "pointer"
    if issubclass(kind, ctypes.Structure):
        return f"struct{ctypes.sizeof(kind)}"
    if kind is ctypes.c_char:
        return "char"
    family = "real" if kind._type_ in "fd" else "signed" if kind(-1).value == -1 else "unsigned"
    return f"{family}{ctypes.sizeof(kind)}"


def claims():
    """C++ expressions that give a text, each with the text that the package's declarations imply."""
    for name in _library.FUNCTIONS:
        function = getattr(_library.c, name)
        yield f"shape<decltype({name})>()", shape_of_function(function.restype, function.argtypes)
    for name, struct in _library.headers.structs.items():
        if struct._fields_:
            yield f"shape<{name}>()", shape(struct)
        for member, kind in struct._fields_:
            yield f"shape<decltype({name}::{member})>()", shape(kind)
            yield f"std::to_string(offsetof({name}, {member}))", str(getattr(struct, member).offset)
    for name, value in _library.headers.constants.items():
        yield f"std::to_string({name})", str(value)


class Declarations(Case):
    def test_the_compiler_agrees_on_every_function_struct_and_constant(self):
        expected = dict(claims())
        self.assertGreater(len(expected), 400)
        headers = ["model", "sweep", "measure", "skein"]
        lines = [f"#include <skein/{name}.h>" for name in headers] + ['#include "shapes.hpp"', "#include <cstdio>"]
        lines += ["int main() {", *(f"std::puts({expression}.c_str());" for expression in expected), "}"]
        Path("shapes.cpp").write_text("\n".join(lines))
        subprocess.run(["c++", "-std=c++17", "-w", f"-I{_paths.HEADERS.parent}", f"-I{SOURCE}/tests/python",
                        "shapes.cpp", "-o", "shapes"], check=True)
        printed = subprocess.check_output("./shapes", text=True).split()
        for (expression, wanted), found in zip(expected.items(), printed, strict=True):
            self.assertEqual(found, wanted, expression)

    def test_all_that_is_public_is_documented(self):
        manual = (SOURCE / "docs/python.md").read_text()
        for name in sk.__all__:
            value = getattr(sk, name)
            if value.__module__ in ("skein.modeling", "skein.translate"):
                continue
            self.assertTrue(value.__doc__, name)
            self.assertRegex(manual, rf"[.`]{name}\b")
        for name, member in inspect.getmembers(sk.Sim):
            if not name.startswith("_"):
                self.assertTrue(member.__doc__, name)
                self.assertRegex(manual, rf"[.`]{name}\b")

    def test_importing_loads_neither_the_engine_nor_pandas(self):
        script = "import sys, skein; print({'pandas', 'numpy', 'skein._library'} & set(sys.modules))"
        self.assertEqual(self.python(script), "set()\n")
