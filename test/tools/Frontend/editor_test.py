# RUN: python %s
"""Talks to sluice-lsp-server as an editor does."""

import json
import re
import subprocess
import unittest

DOCUMENT = {"uri": "file:///kernel.mlir"}
KERNEL = """!tile = !pto.tile_buf<vec, 16x64xf32>
objectfifo.create @ring vector -> vector depth 2 : !tile
func.func @kernel(%x: f32) attributes {pto.entry} {
  %tile = objectfifo.acquire @ring (Produce, 1) : !tile
  pto.texpands ins(%x : f32) outs(%tile : !tile)
  objectfifo.release @ring (Produce, 1)
  %same = objectfifo.acquire @ring (Consume, 1) : !tile
  objectfifo.release @ring (Consume, 1)
  return
}
"""
UNHELD_RELEASE = KERNEL.replace("  return", "  objectfifo.release @ring (Consume, 1)\n  return")


def session(text, *messages):
    """Opens `text`, sends the messages, and returns what the server sent in between."""
    messages = [
        {"id": "start", "method": "initialize", "params": {"capabilities": {}}},
        {
            "method": "textDocument/didOpen",
            "params": {"textDocument": DOCUMENT | {"languageId": "mlir", "version": 1, "text": text}},
        },
        *messages,
        {"id": "end", "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0"} | message) for message in messages]
    stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    output = subprocess.check_output(["sluice-lsp-server", "--stdio"], input=stream.encode(), timeout=120)
    return [json.loads(body) for body in re.split(rb"Content-Length: \d+\r\n\r\n", output)[2:-1]]


def errors(message):
    return [(d["range"]["start"]["line"], d["message"]) for d in message["params"]["diagnostics"] if d["severity"] == 1]


class Editor(unittest.TestCase):
    def test_verifier_error_appears_once(self):
        [(line, message)] = errors(session(KERNEL.replace("(Produce, 1) :", "(Produce, 3) :"))[0])
        self.assertEqual(line, 3)
        self.assertIn("whose depth is 2", message)

    def test_pass_error_goes_when_mended(self):
        change = {"textDocument": DOCUMENT | {"version": 2}, "contentChanges": [{"text": KERNEL}]}
        for text in [UNHELD_RELEASE, UNHELD_RELEASE.replace("attributes {pto.entry}", "")]:
            before, after = session(text, {"method": "textDocument/didChange", "params": change})
            [(line, message)] = errors(before)
            self.assertEqual(line, 8)
            self.assertIn("@ring", message)
            self.assertEqual(errors(after), [])

    def test_messages_have_the_authors_names(self):
        large = "!pto.tile_buf<vec, 512x512xf32>"
        lines = f"%huge = pto.alloc_tile : {large}\npto.texpands ins(%x : f32) outs(%huge : {large})\n"
        [error] = session(KERNEL.replace("  return", lines + "return"))[0]["params"]["diagnostics"]
        self.assertIn("%huge", " ".join(part["message"] for part in [error, *error["relatedInformation"]]))

    def test_same_dialect_as_the_compiler(self):
        text = "func.func @old(%ffts: memref<1xi64>) {\n  pto.set_ffts %ffts : memref<1xi64>\n  return\n}"
        self.assertEqual(errors(session(text)[0]), [])

    def test_unfinished_text(self):
        for length in range(0, len(KERNEL) - 2, 23):
            self.assertTrue(errors(session(KERNEL[:length])[0]))

    def test_nesting_past_the_limit(self):
        deep = "#deep = " + "[" * 200000
        change = {"textDocument": DOCUMENT | {"version": 2}, "contentChanges": [{"text": "\n" + deep}]}
        for line, message in enumerate(session(deep, {"method": "textDocument/didChange", "params": change})):
            self.assertEqual(errors(message), [(line, "brackets are nested more than 200 deep")])
        self.assertEqual(line, 1)

    def test_a_view_cut_from_itself(self):
        view = "!pto.partition_tensor_view<16x64xf32>"
        lines = f"""%n = arith.fptosi %x : f32 to i32
          %i = arith.index_cast %n : i32 to index
          %part = pto.partition_view %part, offsets = [%i, %i], sizes = [%i, %i] : {view} -> {view}
          pto.tstore ins(%same : !tile) outs(%part : {view})
          return"""
        [message] = session(KERNEL.replace("return", lines))
        self.assertEqual(errors(message), [(10, "%part is used before it is defined")])

    def test_rulers_and_a_byte_order_mark(self):
        text = "\ufeff" + UNHELD_RELEASE.replace("func.func", "// ----------\nfunc.func")
        place = {"textDocument": DOCUMENT, "position": {"line": 5, "character": 36}}
        shown, answer = session(text, {"id": 1, "method": "textDocument/definition", "params": place})
        self.assertEqual([line for line, _ in errors(shown)], [9])
        self.assertEqual(answer["result"][0]["range"]["start"], {"line": 4, "character": 2})

    def test_a_lit_test_of_several_parts(self):
        self.assertEqual(errors(session(f"// sluice-opt --split-input-file\n{KERNEL}// -----\n{KERNEL}")[0]), [])

    def test_closing_clears_the_messages(self):
        _, after = session(UNHELD_RELEASE, {"method": "textDocument/didClose", "params": {"textDocument": DOCUMENT}})
        self.assertEqual(errors(after), [])

    def test_each_of_several_kernels(self):
        text = "func.func @other() attributes {pto.entry} { return }\n" + UNHELD_RELEASE
        self.assertEqual([line for line, _ in errors(session(text)[0])], [9])

    def test_navigation_despite_a_pass_error(self):
        place = {"textDocument": DOCUMENT, "position": {"line": 4, "character": 36}}
        _, answer = session(UNHELD_RELEASE, {"id": 1, "method": "textDocument/definition", "params": place})
        self.assertEqual(answer["result"][0]["range"]["start"], {"line": 3, "character": 2})


unittest.main()
