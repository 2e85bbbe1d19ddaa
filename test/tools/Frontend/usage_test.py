# RUN: python %s %S/Inputs/scalar.mlir
"""--help, --version, the common options and exit statuses."""

import re
import subprocess
import sys
import tempfile
import unittest

KERNEL = sys.argv.pop()
TOOLS = ["sluice", "sluice-opt", "sluice-translate", "sluice-lsp-server"]


def run(*command, source=""):
    return subprocess.run(command, capture_output=True, text=True, input=source)


class Usage(unittest.TestCase):
    def test_version(self):
        for tool in TOOLS:
            self.assertRegex(run(tool, "--version").stdout, rf"\A{tool} \d+\.\d+\.\d+ \(MLIR [\d.]+\)\n\Z")

    def test_help_is_short(self):
        for command in [[tool] for tool in TOOLS] + [["sluice", name] for name in ["compile", "check", "run"]]:
            with self.subTest(command):
                result = run(*command, "--help")
                self.assertIn("USAGE: " + " ".join(command), result.stdout)
                self.assertNotRegex(result.stdout, "--color|--mlir-(?!to-)|--stats|--debug")
                self.assertLess(result.stdout.count("\n"), 100 if command == ["sluice-opt"] else 50)

    def test_wrong_usage(self):
        for arguments, message in [
            ([], "give a command"),
            (["compiel", KERNEL], "Unknown subcommand"),
            (["compile"], "positional argument"),
            (["compile", KERNEL, "--fast"], "--fast"),
            (["compile", KERNEL, "--target", "a9"], "no target called 'a9'"),
            (["compile", KERNEL, "count=8"], "gets its arguments from its launcher"),
            (["compile", "kernel.cpp"], "a C++ kernel is for check and run"),
            (["run", "kernel.asc"], "with --emit ascendc"),
        ]:
            result = run("sluice", *arguments)
            self.assertIn(message, result.stderr)
            self.assertEqual((result.returncode, result.stdout), (2, ""))

    def test_translate_needs_a_form(self):
        self.assertRegex(run("sluice-translate", KERNEL).stderr, r"\A[^\n]*error: say what to write[^\n]*\n\Z")

    def test_entry(self):
        source = "func.func @one() { return }\nfunc.func @two() { return }"
        self.assertIn("choose one with --entry", run("sluice", "check", "-", source=source).stderr)
        code = run("sluice", "compile", "-", "--entry", "two", "--emit", "pto", source=source).stdout
        self.assertIn("@two", code)
        self.assertNotIn("@one", code)
        self.assertEqual(run("sluice", "check", "-", "--entry", "@two", source=source).returncode, 0)

    def test_the_command_in_a_note_reproduces_the_fault(self):
        ring = "objectfifo.create @ring vector -> vector : !pto.tile_buf<vec, 1x8xf32>"
        for fault in ["pto.set_flag [<PIPE_V>, <PIPE_MTE2>, <EVENT_ID0>]", "objectfifo.release @ring (Consume, 1)"]:
            with tempfile.NamedTemporaryFile("w", suffix=" two.mlir") as file:
                file.write(f"{ring}\nfunc.func @one() {{ return }}\n")
                file.write(f"func.func @two() {{ pto.section.vector {{ {fault} }}\nreturn }}")
                file.flush()
                [command] = re.findall("to reproduce: (.*)", run("sluice", "compile", file.name, "--target=a5").stderr)
                self.assertIn("--target a5", command)
                self.assertRegex(run("sh", "-c", command).stderr, r"two.mlir:3:\d+: error: flag: ")

    def test_target_replaces_the_modules(self):
        source = 'module attributes {pto.target_arch = "a9"} { func.func @one() { return } }'
        self.assertEqual(run("sluice", "compile", "-", source=source).returncode, 1)
        self.assertEqual(run("sluice", "compile", "-", "--target", "a3", source=source).returncode, 0)


unittest.main()
