"""Compares the public interface with include/abi.txt: exported symbols, the types of functions, struct
layouts, enum values and the names of macros.

usage: abi.py BUILD_FOLDER [--add]

What is in the list must stay as it is. --add enters what is new.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

INCLUDE = Path(__file__).resolve().parents[1] / "include"
# These are compiled into a model by SKEIN_RULE. What that code shares with the engine is in rule_batch.h.
EXPANDED = ["rule_kernels", "rule_words"]
HEADERS = sorted(header for header in INCLUDE.glob("skein/*.h") if header.stem not in EXPANDED)
INCLUDES = "".join(f"#define SKEIN_{name.upper()}_H\n" for name in EXPANDED)
INCLUDES += "".join(f"#include <skein/{header.name}>\n" for header in HEADERS)
# The engine makes these and hands out pointers, so they may grow at the end; as may a struct that
# starts with its size.
GROWING = {"skein_view", "skein_job", "skein_parts", "skein_topology", "skein_standings", "skein_rule_batch", "skein_candidates"}
# These go with their size, in a call that ends in _sized or in a model's stride.
GROWING |= {"skein_sim_info", "skein_setting", "skein_reading", "skein_parameter", "skein_metric"}
# These never leave the file that has the rule.
GROWING |= {"skein_pair", "skein_agent", "skein_outcome"}


def output(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def questions(node: dict[str, Any]) -> list[tuple[str, str]]:
    """The lines for one declaration, each with a C expression for the number that ends it, if any."""
    name, kind = node.get("name", ""), node["kind"]
    members = [each for each in node.get("inner", []) if each["kind"] in ("FieldDecl", "EnumConstantDecl")]
    if kind == "EnumDecl":
        return [(f"enum {each['name']} =", each["name"]) for each in members if each["name"].startswith("SKEIN_")]
    if not name.startswith("skein_"):
        return []
    if kind in ("FunctionDecl", "TypedefDecl"):
        return [(f"{'function' if kind == 'FunctionDecl' else 'type'} {name}: {node['type']['qualType']}", "")]
    lines = [(f"member {name}.{each['name']}: {each['type']['qualType']} at", f"offsetof(struct {name}, {each['name']})")
             for each in members]
    sized = members and members[0]["name"] == "size" and members[0]["type"]["qualType"] == "size_t"
    fixed = members and not sized and name not in GROWING
    if sized:  # a later member must not land in an old caller's padding
        last = f"offsetof(struct {name}, {members[-1]['name']}) + sizeof(((struct {name} *)0)->{members[-1]['name']})"
        lines.append((f"struct {name} ends in padding of", f"sizeof(struct {name}) - ({last})"))
    return lines + [(f"struct {name} has size", f"sizeof(struct {name})")] * bool(fixed)


def interface(build: Path) -> set[str]:
    tree = json.loads(output(["clang", f"-I{INCLUDE}", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-xc", "-"], INCLUDES))
    asked = [question for node in tree["inner"] for question in questions(node)]
    calls = "".join(f'printf("{line} %ld\\n", (long)({number}));\n' for line, number in asked if number)
    output(["cc", f"-I{INCLUDE}", "-xc", "-", "-o", str(build / "layouts")], f"#include <stdio.h>\n{INCLUDES}int main(void) {{ {calls} }}")
    lines = {line for line, number in asked if not number} | set(output([str(build.resolve() / "layouts")]).splitlines())
    for library in ("libskein.so", "libskein-sim.so"):
        lines |= {f"symbol {library} {name}" for name in output(["nm", "-Dj", "--defined-only", str(build / "src" / library)]).split()}
    for header in HEADERS:
        lines |= {f"macro {name}" for name in re.findall(r"^#define (SKEIN_\w+)(?:\(| )", header.read_text(), re.MULTILINE)}
    return lines


def main() -> int:
    listing = INCLUDE / "abi.txt"
    now, promised = interface(Path(sys.argv[1])), set(listing.read_text().splitlines())
    if "--add" in sys.argv:
        promised |= now
        listing.write_text("".join(f"{line}\n" for line in sorted(promised)))
    for line in sorted(promised - now):
        print(f"removed or changed: {line}")
    for line in sorted(now - promised):
        print(f"new, so enter it with --add: {line}")
    return int(now != promised)


sys.exit(main())
