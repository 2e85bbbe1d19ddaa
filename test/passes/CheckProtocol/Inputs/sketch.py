"""Turns sketches of FIFO protocols into kernels, and prints the verdict on each.

A sketch is a Python function, whose parameters are the kernel's `index` arguments:

    def stream(n):
        a = down(2)             # cube to vector, depth 2; `up()` is the other way, and `local()` within a vector core
        assert n >= 1
        with cube:
            for i in range(n):
                send(a)         # acquire and release as the producer; `take` does so as the consumer
        with vector:
            for i in range(n):
                hold(a, 1)      # acquire; `drop` releases

`inbound()` and `outbound()` have an end in GM, served by `fill(a, count)` and `drain(a, count)`. `link(a, b)` cuts each
object into the two of `b = halves()`. Keywords are a FIFO's options, and `meet(mix)` is a barrier of that type.

`while` and `for` loops and `if` may assign to variables that exist. Each verdict reads `NAME: proved`, followed by the
least depths, `NAME: undecided` or `NAME: refuted: MESSAGE`.
"""

import ast
import itertools
import re
import subprocess
import sys
from pathlib import Path

from arith import Arith, preamble

VEC = "!pto.tile_buf<vec, 16x16xf32>"
HALF = "!pto.tile_buf<vec, 8x16xf32>"
MAT = "!pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>"
ACC = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
VIEW = """
%gm = pto.make_tensor_view %x, shape = [%c16, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf32>
%view = pto.partition_view %gm, offsets = [%c0, %c0], sizes = [%c16, %c16]
    : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x16xf32>
objectfifo.yield %view : !pto.partition_tensor_view<16x16xf32>
"""
MEETING = "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<{}>"
DIRECTIONS = {
    "down": ("cube", "vector", ACC, VEC),
    "up": ("vector", "cube", VEC, MAT),
    "local": ("vector", "vector", VEC, VEC),
    "inbound": ("gm", "vector", VEC, VEC),
    "outbound": ("vector", "gm", VEC, VEC),
    "halves": ("vector", "vector", HALF, HALF),
}
PASSES = ["--sluice-select-entry", "--sluice-separate-cores", "--sluice-check-protocol"]


class Kernel:
    def __init__(self, sketch):
        self.arith, self.numbers = Arith(), itertools.count()
        self.fifos, self.declarations, self.lines = {}, [], []
        self.variables, self.core = {}, None
        self.emit_block(sketch.body)
        body = "\n".join(self.lines)
        arguments = ", ".join(["%x: !pto.ptr<f32>", *(f"%{argument.arg}: index" for argument in sketch.args.args)])
        header = f"func.func @{sketch.name}({arguments}) {{"
        self.text = "\n".join([*self.declarations, header, *preamble(body), body, "return", "}", ""])

    def fresh(self):
        return f"%r{next(self.numbers)}"

    def value(self, node):
        current = re.sub(r"\w+", lambda name: self.variables.get(name[0], name[0]).lstrip("%"), ast.unparse(node))
        return self.arith.emit(current, self.lines)

    def carried(self, node):
        """The existing variables to which `node` assigns, and their types."""
        stored = {each.id for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Store)}
        names = sorted(stored & self.variables.keys())
        return names, ", ".join("index" for _ in names)

    def rebind(self, names):
        self.variables.update({name: self.fresh() for name in names})
        return [self.variables[name] for name in names]

    def emit_region(self, body, names, types):
        outer = dict(self.variables)
        self.emit_block(body)
        self.lines.append(f"scf.yield {', '.join(self.variables[n] for n in names)} {':' if names else ''} {types}")
        self.variables = outer

    def emit_control(self, node):
        names, types = self.carried(node)
        results = [self.fresh() for _ in names]
        defines = f"{', '.join(results)} = " if names else ""
        starts = [self.variables[name] for name in names]
        if isinstance(node, ast.If):
            self.lines.append(f"{defines}scf.if {self.value(node.test)} -> ({types}) {{")
            self.emit_region(node.body, names, types)
            self.lines.append("} else {")
        elif isinstance(node, ast.For):
            bounds = [self.value(bound) for bound in node.iter.args]
            lower, upper, step = [*(bounds if len(bounds) > 1 else ["%c0", *bounds]), "%c1"][:3]
            inits = ", ".join(map(" = ".join, zip(self.rebind(names), starts, strict=True)))
            carries = f"iter_args({inits}) -> ({types})" if names else ""
            index = self.rebind([node.target.id])[0]
            self.lines.append(f"{defines}scf.for {index} = {lower} to {upper} step {step} {carries} {{")
        else:
            before = self.rebind(names)
            inits = ", ".join(map(" = ".join, zip(before, starts, strict=True)))
            self.lines.append(f"{defines}scf.while ({inits}) : ({types}) -> ({types}) {{")
            self.lines.append(f"scf.condition({self.value(node.test)}) {', '.join(before)} : {types}")
            self.lines += ["} do {", f"^bb0({', '.join(f'{value}: index' for value in self.rebind(names))}):"]
        self.emit_region(node.orelse if isinstance(node, ast.If) else node.body, names, types)
        self.lines.append("}")
        if isinstance(node, ast.For):
            del self.variables[node.target.id]
        self.variables.update(zip(names, results, strict=True))

    def emit_access(self, verb, fifo, count=1):
        producer, consumer, produced, consumed = self.fifos[fifo]
        produces = verb == "send" or (verb != "take" and self.core == producer != consumer)
        access = f"@{fifo} ({'Produce' if produces else 'Consume'}, {count})"
        if verb != "drop":
            types = ", ".join([produced if produces else consumed] * count)
            self.lines.append(f"{self.fresh()}:{count} = objectfifo.acquire {access} : {types}")
        if verb != "hold":
            self.lines.append(f"objectfifo.release {access}")

    def declare(self, name, kind, depth, options):
        producer, consumer, produced, consumed = self.fifos[name] = DIRECTIONS[kind]
        stated = f"depth {depth[0].value}" if depth else ""
        values = (f"{each.arg} = {ast.unparse(each.value)}{' : i32' * (each.arg == 'repeat')}" for each in options)
        types = produced if produced == consumed else f"{produced} -> {consumed}"
        self.declarations.append(
            f"objectfifo.create @{name} {producer} -> {consumer} {stated} {{{', '.join(values)}}} : {types}"
        )

    def emit_block(self, body):
        for statement in body:
            match statement:
                case ast.Assign([ast.Name(name)], ast.Call(ast.Name(kind), depth, options)) if kind in DIRECTIONS:
                    self.declare(name, kind, depth, options)
                case ast.Expr(ast.Call(ast.Name("link"), [ast.Name(source), ast.Name(target)])):
                    self.declarations.append(f"objectfifo.link @{source} -> @{target}")
                case ast.Expr(ast.Call(ast.Name("fill" | "drain" as verb), [ast.Name(fifo), count])):
                    header = f"objectfifo.{verb} @{fifo} count {self.value(count)} {{"
                    self.lines += [header, "^bb0(%number: index):", VIEW, "}"]
                case ast.Expr(ast.Call(ast.Name("meet"), [ast.Name(cores)])):
                    self.lines.append(MEETING.format(cores))
                case ast.Assign([ast.Name(name)], value):
                    self.variables[name] = self.value(value)
                case ast.AugAssign(target, op, value):
                    self.variables[target.id] = self.value(ast.BinOp(target, op, value))
                case ast.Assert(test):
                    self.lines.append(f'cf.assert {self.value(test)}, "{ast.unparse(test)}"')
                case ast.With([ast.withitem(ast.Name(core))], inner):
                    self.core, outer = core, dict(self.variables)
                    self.lines.append(f"pto.section.{core} {{")
                    self.emit_block(inner)
                    self.lines.append("}")
                    self.variables = outer
                case ast.Expr(ast.Call(ast.Name(verb), [ast.Name(fifo), *count])):
                    self.emit_access(verb, fifo, *(each.value for each in count))
                case _:
                    self.emit_control(statement)


def decide(path):
    result = subprocess.run(["sluice-opt", path, *PASSES], capture_output=True, text=True)
    if "cannot prove" in result.stderr:
        return "undecided"
    if result.returncode == 0:
        depths = re.findall(r"create (@\w+).*least_depth = (\d+)", result.stdout)
        return " ".join(["proved", *map("=".join, depths)])
    messages = re.findall(r"(?:error|note): (.*)", result.stderr)
    # The simulator, which shares no code with the proof, must find a fault in the launch that the refusal gives.
    launch = re.search(r"to reproduce: sluice (.*)", result.stderr)
    assert launch, result.stderr
    replay = subprocess.run(["sluice", *launch[1].split(), "--unlowered"], capture_output=True, text=True)
    assert re.search("error: (deadlock|flag): ", replay.stderr), replay.stderr
    return "refuted: " + "\n  ".join(messages)


def main(source, folder):
    Path(folder).mkdir(exist_ok=True)
    for sketch in ast.parse(Path(source).read_text()).body:
        path = Path(folder, sketch.name + ".mlir")
        path.write_text(Kernel(sketch).text)
        print(f"{sketch.name}: {decide(path)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
