"""Puts the cores' lines together as a module."""

import re

from arith import preamble

from .ops import INPUT_SLACK, INPUTS, OUTPUTS
from .tiles import VECTOR, TileType

ARGUMENTS = {f"%{name}": f"!pto.ptr<{element}>" for names in (INPUTS, OUTPUTS) for element, name in names.items()}
ARGUMENTS |= {f"%ring_{element}": f"!pto.ptr<{element}>" for element in INPUTS}
ARGUMENTS |= {"%n": "index", "%m": "index"}


def call_op(name, parameters):
    return f"func.call {name}({', '.join(parameters)}) : ({', '.join(parameters.values())}) -> ()"


def _set_up(b, core, body):
    """The body, after the definitions of the views, constants and positions that it uses."""
    text, lines = "\n".join(body), []
    share = 2 * b.size * len(b.output_sites)
    if "%base" in text or "%first" in text:
        lines.append(f"%first = arith.muli %block, %c{2 * share} : index")
        lines.append(
            f"%own = arith.muli {'%subblock' if core == VECTOR and b.has_subblocks else '%c0'}, %c{share} : index"
        )
        lines.append("%base = arith.addi %first, %own : index")
        lines.append(f"%height = arith.muli %blocks, %c{2 * share} : index")
    for names, rows in ((INPUTS, f"%c{b.size + INPUT_SLACK}"), (OUTPUTS, "%height")):
        for element, name in names.items():
            if f"%{name}_gm" in text:
                layout = f"shape = [{rows}, %c{b.size}], strides = [%c{b.size}, %c1]"
                lines.append(f"%{name}_gm = pto.make_tensor_view %{name}, {layout} : !pto.tensor_view<?x?x{element}>")
    if "%h_turned_gm" in text:
        layout = f"shape = [%c{b.size}, %c{b.size + INPUT_SLACK}], strides = [%c1, %c{b.size}]"
        lines.append(f"%h_turned_gm = pto.make_tensor_view %h, {layout} : !pto.tensor_view<?x?xf16>")
    lines += [f"%half_{element} = arith.constant 0.5 : {element}" for element in INPUTS if f"%half_{element}" in text]
    return [*preamble("\n".join([*lines, text])), *lines, text]


def _function(header, parameters, attributes, body):
    signature = ", ".join(f"{name}: {type}" for name, type in parameters.items())
    return [f"func.func {header}({signature}){attributes and f' attributes {{{attributes}}}'} {{", *body, "return", "}"]


def assemble(b, declarations):
    lines, entry = list(declarations), []
    for name, core, body, parameters in b.functions:
        lines += _function(f"private {name}", parameters, "", _set_up(b, core, body))
    if b.shared:
        lines += _function("private @ends", ARGUMENTS, "", _set_up(b, None, b.shared))
        entry.append(call_op("@ends", ARGUMENTS))
    as_functions = b.choose.chance(0.15)
    for core, body in b.scope.lines.items():
        body = _set_up(b, core, [f"{tile.name} = pto.alloc_tile : {tile.type}" for tile in b.hoisted[core]] + body)
        if as_functions:
            lines += _function(f"private @{core}", ARGUMENTS, f"pto.kernel_kind = #pto.kernel_kind<{core}>", body)
            entry.append(call_op(f"@{core}", ARGUMENTS))
        else:
            entry += [f"pto.section.{core} {{", *body, "}"]
    text = "\n".join(lines + _function("@random", ARGUMENTS, "pto.entry", entry))
    text = re.sub(r"@OWNER_(\w+)", r"@\1" if as_functions else "@random", text)
    aliases = sorted(set(re.findall(r"![a-z]+_\d+x\d+_f\d+", text)))
    return "".join(f"{alias} = {TileType.from_alias(alias).spelling}\n" for alias in aliases) + text + "\n"


def indent(text):
    """Only people need this, so it is not part of generating a kernel."""
    lines, depth = [], 0
    for line in filter(None, text.splitlines()):
        depth -= line.startswith("}")
        lines.append("  " * (depth - line.startswith("^")) + line + "\n")
        depth += line.endswith("{")
    return "".join(lines)
