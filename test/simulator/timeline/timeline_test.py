# RUN: python %s %examples/attention.mlir %examples/matmul_bias_relu.mlir
"""--trace and --timeline, held against the report of the same run."""

import json
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

MATMUL = Path(sys.argv.pop()).read_text()
ATTENTION = Path(sys.argv.pop()).read_text()
LONG = """func.func @long(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %tile = pto.alloc_tile : !pto.tile_buf<vec, 1x8xf32>
  scf.for %i = %c0 to %n step %c1 {
    pto.texpands ins(%zero : f32) outs(%tile : !pto.tile_buf<vec, 1x8xf32>)
    pto.barrier <PIPE_V>
  }
  return
}"""


class Run:
    def __init__(self, source, *arguments, name="kernel.mlir"):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_text(source)
            outputs = ["--report=r", "--trace=t", "--timeline=s"]
            subprocess.check_output(["sluice", "run", name, *arguments, *outputs], cwd=folder)
            report, trace, svg = (Path(folder, file).read_text() for file in "rts")
        self.report, self.events = json.loads(report), json.loads(trace)["traceEvents"]
        self.trace_bytes, self.svg_bytes = len(trace), len(svg)
        self.svg = ElementTree.fromstring(svg)
        self.words = [text.text for text in self.svg.findall("{*}text")]
        names = {(e["pid"], e.get("tid")): e["args"]["name"] for e in self.events if e["ph"] == "M"}
        self.lanes = defaultdict(list)
        for event in self.events:
            if event["ph"] == "X":
                self.lanes[f"{names[event['pid'], None]} {names[event['pid'], event['tid']]}"].append(event)

    def counts(self):
        return [(event["name"], event["args"]["objects"]) for event in self.events if event["ph"] == "C"]

    def drawn_cycles(self, kind):
        """What the boxes of a class add up to, leaving out the legend's. The plot is 1000 pixels wide."""
        boxes = self.svg.findall(f"{{*}}rect[@class='{kind}']")[1:]
        return (
            sum(float(box.get("width")) * float(box.get("opacity", 1)) for box in boxes) * self.report["cycles"] / 1000
        )


class Timeline(unittest.TestCase):
    def test_trace_agrees_with_the_report(self):
        run = Run(MATMUL, "m=256", "n=384", "k=256")
        for pipe in run.report["pipes"]:
            lane = run.lanes[f"block 0 {pipe['core']} {pipe['pipe']}"]
            self.assertEqual(sum(event["dur"] for event in lane if event["cat"] == "work"), pipe["cycles"])
        for lane in run.lanes.values():
            self.assertTrue(all(one["ts"] + one["dur"] <= other["ts"] for one, other in pairwise(lane)))
            self.assertLessEqual(lane[-1]["ts"] + lane[-1]["dur"], run.report["cycles"])
        products = [event for event in run.lanes["block 0 cube M"] if event["cat"] == "work"]
        self.assertEqual(len(products), 2 * 3 * 2)
        line = int(products[0]["args"]["source"].removeprefix("kernel.mlir:"))
        self.assertIn(f"pto.{products[0]['name']} ins", MATMUL.splitlines()[line - 1])
        self.assertIn("stall: until product: an object is ready", [e["name"] for e in run.lanes["block 0 vector 1 S"]])

    def test_occupancy(self):
        names, counts = zip(*Run(MATMUL, "m=256", "n=384", "k=128").counts(), strict=True)
        self.assertEqual(set(names), {"@product"})
        self.assertEqual((counts[0], min(counts), counts[-1]), (0, 0, 0))
        self.assertLessEqual(max(counts), 2)
        self.assertEqual(sum(max(after - before, 0) for before, after in pairwise(counts)), 2 * 3)

    def test_without_a_free_signal_an_object_stays_until_it_is_loaded(self):
        run = Run(ATTENTION, "q_len=128", "kv_len=128")
        load = run.lanes["block 0 vector 0 MTE2"][0]
        last = [event for event in run.events if event["ph"] == "C" and event["name"] == "@scores"][-1]
        self.assertEqual((load["name"], last["ts"]), ("tload", load["ts"] + load["dur"]))

    def test_picture_agrees_with_the_report(self):
        for run in [Run(MATMUL, "m=128", "n=256", "k=128"), Run(LONG, "n=5000")]:
            for kind, computes in [("compute", True), ("move", False)]:
                work = sum(pipe["cycles"] for pipe in run.report["pipes"] if (pipe["pipe"] in "MVS") == computes)
                self.assertAlmostEqual(run.drawn_cycles(kind), work, delta=0.06 * work)
            self.assertEqual(run.words[0], f"kernel.mlir: {run.report['cycles']} modelled cycles")

    def test_names_stay_text(self):
        source = MATMUL.replace("@product", r'@"<b>&\"\01\FF\EF\BF\BF核"')
        run = Run(source, "m=128", "n=128", "k=128", name="<script>&.mlir")
        self.assertIn('@<b>&"?\ufffd?核', run.words)
        self.assertEqual(run.counts()[0][0], '@<b>&"?\ufffd?核')
        self.assertTrue(run.words[0].startswith("<script>&.mlir: "))

    def test_long_runs_are_cut(self):
        short, long = Run(LONG, "n=200000"), Run(LONG, "n=600000")
        self.assertEqual(short.lanes, long.lanes)
        self.assertEqual([event["name"] for event in long.events if event["ph"] == "i"], long.words[:1])
        self.assertRegex(long.words[0], r"; the first \d+ are shown$")
        self.assertLess(long.trace_bytes, 20 << 20)
        self.assertLess(long.svg_bytes, 200 << 10)

    def test_wide_runs_are_cut(self):
        run = Run(LONG, "n=2", "--blocks=1000")
        self.assertEqual({lane.split()[1] for lane in run.lanes}, {str(block) for block in range(24)})
        self.assertIn("the first 4 of 1000 blocks are shown", run.words[0])

    def test_no_work(self):
        self.assertIn("modelled cycles", Run("func.func @idle() { return }").words[0])


unittest.main()
