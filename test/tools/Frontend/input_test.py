# RUN: python %s %S/Inputs/scalar.mlir
"""Source files as people save them, input past the limits, and outputs that fail."""

import codecs
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

KERNEL = Path(sys.argv.pop())
TEXT = KERNEL.read_text()
# ASan reserves terabytes of address space, so it cannot start under a cap.
SANITIZED = b"__asan_init" in Path(shutil.which("sluice")).read_bytes()
VIEW = "!pto.partition_tensor_view<16x16xf32>"
CUT = "%{} = pto.subview %{}[%c0, %c0] sizes [16, 16] : !t -> !t"
DOUBLE = "pto.tadd ins(%{0}, %{0} : !t, !t) outs(%{0} : !t)"


def cutting(*lines):
    """A kernel with a tile %t0, whose `lines` start at line 7."""
    head = ["!t = !pto.tile_buf<vec, 16x16xf32>", "func.func @k() attributes {pto.entry} {"]
    values = ["%c0 = arith.constant 0 : index", "%one = arith.constant 1.0 : f32", "%t0 = pto.alloc_tile : !t"]
    return "\n".join([*head, *values, "pto.texpands ins(%one : f32) outs(%t0 : !t)", *lines, "return", "}", ""])


def sluice(*arguments, cap=(resource.RLIMIT_AS, 512 << 20), **options):
    def limit():
        if not (SANITIZED and cap[0] == resource.RLIMIT_AS):
            resource.setrlimit(cap[0], (cap[1], cap[1]))

    return subprocess.run(["sluice", *arguments], capture_output=True, preexec_fn=limit, **options)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.clean = sluice("compile", KERNEL, check=True).stdout

    def compile(self, source, *arguments, name="kernel.mlir", **options):
        path = self.folder / name
        path.write_bytes(source.encode() if isinstance(source, str) else source)
        return sluice("compile", path, *arguments, **options)

    def assertRefused(self, result, message):
        self.assertIn(message, result.stderr.decode(errors="replace"))
        self.assertEqual((result.returncode, result.stdout), (1, b""))


class Forms(Case):
    def test_same_output(self):
        self.assertIn(b"count must be a multiple of 8", self.clean)
        forms = {
            "crlf": TEXT.replace("\n", "\r\n"),
            "cr": TEXT.replace("\n", "\r"),
            "bom": TEXT.encode("utf-8-sig"),
            "utf-16-le": codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le"),
            "utf-16-be": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
            "tabs": TEXT.replace(" ", "\t"),
            "no final newline": TEXT.rstrip(),
            "矩阵 ü": "// 矩阵乘法\n" + TEXT,
            "gbk": ("// 矩阵乘法\n" + TEXT).encode("gbk"),
            "brackets in a comment": "// " + "(" * 1000 + "\n" + TEXT,
            "bytecode": subprocess.check_output(["sluice-opt", "--emit-bytecode", KERNEL]),
        }
        for name, source in forms.items():
            with self.subTest(name):
                self.assertEqual(self.compile(source, name=f"{name}.mlir").stdout, self.clean)
                piped = source.encode() if isinstance(source, str) else source
                self.assertEqual(sluice("compile", "-", input=piped).stdout, self.clean)

    def test_errors_keep_their_place(self):
        faulty = TEXT.replace("PIPE_ALL", "PIPE_S").replace("\n", "\r\n")
        for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
            self.assertRefused(self.compile(faulty.encode(encoding), name="核.mlir"), "核.mlir:3:3: error:")
        self.assertRefused(sluice("compile", "-", input=faulty.encode()), "<stdin>:3:3: error:")


class Refusals(Case):
    def test_no_kernel(self):
        for source in ["", "\ufeff", "// only a comment\n", "module {}"]:
            self.assertRefused(self.compile(source), "kernel.mlir:1:1: error: there is no kernel here")

    def test_module_without_a_body(self):
        for regions in ["", "({})"]:
            self.assertRefused(self.compile(f'"builtin.module"() {regions} : () -> ()'), "'builtin.module' op")

    def test_unreadable(self):
        self.assertRefused(sluice("compile", self.folder / "missing.mlir"), "missing.mlir': No such file")
        self.assertRefused(sluice("compile", self.folder), "Is a directory")
        self.assertRefused(self.compile(TEXT.encode("utf-16")[:-1]), "not valid UTF-16")
        self.assertRefused(self.compile(b"\x93NUMPY\1\0"), "neither MLIR's text nor its bytecode")

    def test_a_long_line_is_not_quoted(self):
        result = self.compile(" " * 100000 + "?")
        self.assertRefused(result, "kernel.mlir:1:")
        self.assertLess(len(result.stderr), 1000)

    def test_truncated(self):
        for whole in [TEXT.rstrip().encode(), subprocess.check_output(["sluice-opt", "--emit-bytecode", KERNEL])]:
            for length in range(0, len(whole), 5):
                self.assertRefused(self.compile(whole[:length]), "error:")

    def test_bytecode_with_a_cycle(self):
        # Some change of one byte makes the array attribute its own element.
        source = b"module attributes {a.b = [[]]} {}"
        whole = subprocess.check_output(["sluice-opt", "--emit-bytecode"], input=source)
        # Small numbers n are the byte 2n + 1, and an array of one is the numbers 0, 1 and its element's.
        places = [at for at in range(len(whole)) if whole[at - 2 : at] == bytes([1, 3])]
        results = [self.compile(whole[:at] + bytes([2 * n + 1]) + whole[at + 1 :]) for at in places for n in range(12)]
        self.assertEqual({result.returncode for result in results}, {1})

    def test_bytecode_with_huge_counts(self):
        whole = subprocess.check_output(["sluice-opt", "--emit-bytecode"], input=b"func.func @f(%x: i32) { return }")
        # A zero byte makes the next eight a number.
        for at in range(whole.index(b"\0"), len(whole)):
            result = self.compile(whole[:at] + b"\0" + whole[at + 1 :])
            if result.returncode:
                self.assertRefused(result, "error:")

    def test_size(self):
        self.assertEqual(self.compile(TEXT.ljust(64 << 20)).stdout, self.clean)
        self.assertRefused(self.compile(TEXT.ljust((64 << 20) + 1)), "larger than the limit of 64 MiB")
        self.assertRefused(sluice("compile", "/dev/zero"), "larger than the limit of 64 MiB")

    def test_nesting(self):
        def nest(depth):
            return "func.func @deep(%c: i1) {\n" + "scf.if %c {\n" * depth + "}\n" * depth + "return\n}"

        self.assertEqual(self.compile(nest(199)).returncode, 0)
        self.assertRefused(self.compile(nest(100000)), "kernel.mlir:201:11: error: brackets are nested more than 200")
        self.assertRefused(self.compile("// comment\r" + nest(100000).replace("\n", "\r")), "nested more than 200")

    def test_affine_maps(self):
        self.assertRefused(self.compile(f"#map = affine_map <(i) -> ({'-' * 100000}i)>"), "1:19: error: no op of a")

    def test_aliases(self):
        def chain(length, width):
            aliases = "".join(f"!t{i + 1} = tuple<{', '.join([f'!t{i}'] * width)}>\n" for i in range(length))
            return f"!t0 = i32\n{aliases}func.func @wrong(%x: !t{length}) {{ return }}"

        self.assertRefused(self.compile(chain(8, 2)), "an entry takes pointers and scalars")
        self.assertRefused(self.compile(chain(100000, 1)), "nested more than 200 deep")
        self.assertRefused(self.compile(chain(60, 2)), "made of more than 10000 others")

    def test_use_before_definition(self):
        def kernel(*lines):
            return self.compile(cutting(*lines), cap=(resource.RLIMIT_CPU, 20))

        store = f"pto.tstore ins(%t0 : !t) outs(%part : {VIEW})"
        self.assertRefused(kernel(CUT.format("t1", "t1"), DOUBLE.format("t1")), ":7:7: error: %t1 is used before it is")
        window = f"%part = pto.partition_view %part, offsets = [%c0, %c0], sizes = [%c0, %c0] : {VIEW} -> {VIEW}"
        self.assertRefused(kernel(store, window), "%part is used before")
        self.assertRefused(kernel(DOUBLE.format("a"), CUT.format("a", "b"), CUT.format("b", "a")), "%a is used before")
        self.assertRefused(kernel(store, f'%part = "pto.partition_view"() : () -> {VIEW}'), "%part is used before")

    def test_views_of_views(self):
        def chain(length, cut=CUT):
            cuts = [cut.format(f"t{i + 1}", f"t{i}") for i in range(length)]
            return cutting(*cuts, DOUBLE.format(f"t{length}"))

        self.assertEqual(self.compile(chain(200)).returncode, 0)
        self.assertRefused(self.compile(chain(201)), ":207:9: error: views of a tile are nested more than 200 deep")
        header = "func.func private @cut(%a: !t) -> !t {\n%c0 = arith.constant 0 : index"
        callee = f"{header}\n{CUT.format('b', 'a')}\nreturn %b : !t\n}}"
        self.assertRefused(self.compile(chain(201, "%{} = call @cut(%{}) : (!t) -> !t") + callee), "views of a tile")

    def test_arguments(self):
        def function(count):
            return f"func.func @wide({', '.join(f'%x{i}: !pto.ptr<f32>' for i in range(count))}) {{ return }}"

        self.assertEqual(self.compile(function(1024)).returncode, 0)
        self.assertRefused(self.compile(function(20000)), "at most 1024 arguments")

    def test_many_kernels(self):
        body = "pto.barrier <PIPE_V>\n" * 50
        source = "".join(f"func.func @k{i}() {{\n{body}return\n}}\n" for i in range(2000))
        # Copying the whole file for each kernel would take minutes.
        self.assertEqual(self.compile(source, cap=(resource.RLIMIT_CPU, 60)).stdout.count(b"__global__"), 2000)

    def test_calls(self):
        def chain(length, calls):
            bodies = [f"call @f{i + 1}() : () -> ()\n" * calls for i in range(length)] + [""]
            return "".join(f"func.func @f{i}() {{\n{body}return\n}}\n" for i, body in enumerate(bodies))

        self.assertRefused(self.compile(chain(10000, 1)), "nested more than 200 deep")
        self.assertRefused(self.compile(chain(64, 2)), "more than 1000000 ops once its calls are inlined")

    @unittest.skipIf(SANITIZED, "needs a memory cap")
    def test_out_of_memory(self):
        source = "func.func @long() {\n" + "pto.barrier <PIPE_V>\n" * 900000 + "return\n}"
        self.assertRefused(self.compile(source, cap=(resource.RLIMIT_AS, 128 << 20)), "sluice: error: out of memory")


class Outputs(Case):
    def test_a_failure_keeps_the_old_file(self):
        output = self.folder / "kernel.cpp"
        output.write_text("old")
        self.assertRefused(self.compile("func.func", "-o", output), "error:")
        self.assertRefused(self.compile(TEXT, "-o", output, cap=(resource.RLIMIT_FSIZE, 100)), "File too large")
        self.assertEqual(output.read_text(), "old")
        self.assertEqual(sorted(os.listdir(self.folder)), ["kernel.cpp", "kernel.mlir"])

    def test_an_interrupt_keeps_the_old_file(self):
        # Nothing reads the pipe, so the command stops between writing the other file and putting it in its place.
        output, pipe = self.folder / "kernel.cpp", self.folder / "pipe"
        output.write_text("old")
        os.mkfifo(pipe)
        for interrupt in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            # `nohup` and `&` make the whole test run ignore some of these.
            signal.signal(interrupt, signal.SIG_DFL)
            with subprocess.Popen(["sluice", "compile", KERNEL, "-o", output, "--header", pipe]) as process:
                while process.poll() is None and not any(file.stat().st_size for file in self.folder.glob("*.tmp")):
                    time.sleep(0.01)
                process.send_signal(interrupt)
            self.assertEqual(process.returncode, -interrupt)
            self.assertEqual(output.read_text(), "old")
            self.assertEqual(sorted(os.listdir(self.folder)), ["kernel.cpp", "pipe"])

    def test_links_and_permissions_survive(self):
        output, link = self.folder / "kernel.cpp", self.folder / "link.cpp"
        output.touch(0o600)
        link.symlink_to(output)
        self.compile(TEXT, "-o", link, check=True)
        self.assertEqual((output.read_bytes(), output.stat().st_mode & 0o777), (self.clean, 0o600))

    def test_a_link_to_a_new_file(self):
        link = self.folder / "link.cpp"
        link.symlink_to("kernel.cpp")
        self.compile(TEXT, "-o", link, check=True)
        self.assertEqual((self.folder / "kernel.cpp").read_bytes(), self.clean)

    def test_odd_names(self):
        (self.folder / "100%").mkdir()
        for output in self.folder / "100%" / "50%.cpp", self.folder / ("k" * 255):
            self.compile(TEXT, "-o", output, check=True)
            self.assertEqual(output.read_bytes(), self.clean)

    def test_standard_output_by_name_keeps_a_log(self):
        log = self.folder / "log"
        log.write_bytes(b"old")
        with log.open("ab") as file:
            subprocess.run(["sluice", "compile", KERNEL, "-o", "/dev/stdout"], stdout=file, check=True)
        self.assertEqual(log.read_bytes(), b"old" + self.clean)

    def test_no_tool_overwrites_its_source(self):
        source = self.folder / "kernel.mlir"
        source.write_text(TEXT)
        for tool in ["sluice", "compile"], ["sluice-opt"], ["sluice-translate", "--to-pto"]:
            result = subprocess.run([*tool, source, "-o", source], capture_output=True, check=False)
            self.assertEqual((result.returncode, source.read_text()), (2, TEXT))

    def test_the_extension_chooses_the_form(self):
        for name, form, options in [
            ("k.pto", "pto", []),
            ("k.asc", "ascendc", []),
            ("k.pto", "pto-cpp", ["--emit=pto-cpp"]),
        ]:
            self.compile(TEXT, "-o", self.folder / name, *options, check=True)
            self.assertEqual((self.folder / name).read_bytes(), self.compile(TEXT, "--emit", form).stdout)

    def test_pipe(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            self.compile(TEXT, "-o", pipe, check=True)
            self.assertEqual(reader.read(), self.clean)

    def test_full_standard_output(self):
        for command in ["compile", KERNEL], ["run", KERNEL, "count=8"]:
            with open("/dev/full", "wb") as full:
                result = subprocess.run(["sluice", *command], stdout=full, stderr=subprocess.PIPE, check=False)
            self.assertIn(b"sluice: error: cannot write '-': No space", result.stderr)
            self.assertEqual(result.returncode, 1)

    def test_unwritable_places_are_refused_before_the_run(self):
        (self.folder / "read-only").touch(0o444)
        (self.folder / "loop").symlink_to("loop")
        for name, reason in {
            "no/report": "No such file",
            ".": "Is a directory",
            "read-only": "Permission denied",
            "loop": "Too many levels",
        }.items():
            self.assertRefused(sluice("run", KERNEL, "count=8", "--report", self.folder / name), reason)


unittest.main()
