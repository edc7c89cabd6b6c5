#!/usr/bin/env python3
"""The run folders that a release wrote, against what that release made of them."""

import json
import os
import shutil
import unittest
from collections.abc import Iterator
from pathlib import Path

from program import ROOT, ProgramTest, table


class ReleasedRuns(ProgramTest):
    def each_run(self) -> Iterator[str]:
        """Goes into a copy of each."""
        top = Path.cwd()
        for name in ["0.1.0/finished", "0.1.0/paused"]:
            os.chdir(shutil.copytree(ROOT / "tests/released" / name, top / name))
            yield name

    def same_table(self, text: str, file: str) -> None:
        rows, expected = table(text), table(Path(file).read_text())
        self.assertEqual(list(rows[0]), list(expected[0]))
        for key in set(expected[0]) - {"seconds"}:
            ours, theirs = [row[key] for row in rows], [row[key] for row in expected]
            if ours != theirs:
                pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
                self.close([float(a) for a, _ in pairs], [float(b) for _, b in pairs], 1e-4)

    def test_they_predict_and_evaluate_as_they_did(self) -> None:
        for name in self.each_run():
            with self.subTest(name):
                self.same_table(self.output("predict", "run", "data.csv"), "predict.csv")
                ours = self.json("evaluate", "run", "data.csv")
                theirs = json.loads(Path("evaluate.json").read_text())
                self.assertEqual(ours["rows"], theirs["rows"])
                channels = theirs["channels"]
                self.close([ours["channels"][key] for key in channels], list(channels.values()))

    def test_their_results_and_all_their_models_open(self) -> None:
        for name in self.each_run():
            with self.subTest(name):
                results = json.loads(Path("results.json").read_text())
                self.assertEqual(self.json("results", "run"), results)
                for model in Path("run").rglob("*.safetensors"):
                    if model.stem != "checkpoint":
                        self.assertEqual(self.json("inspect", str(model))["parameters"], 35)

    def test_they_resume_to_the_end_that_the_release_reached(self) -> None:
        for name in self.each_run():
            with self.subTest(name):
                epochs = table(Path("resumed_metrics.csv").read_text())[-1]["epoch"]
                train = ["train", "experiment.yaml", "--out", "run", "--threads", "1"]
                self.output(*train, "--resume", "--set", f"epochs={epochs}")
                self.assertIn("resumed after epoch", Path("run/log.txt").read_text())
                self.same_table(Path("run/metrics.csv").read_text(), "resumed_metrics.csv")
                predicted = self.output("predict", "run", "data.csv", "--epoch", "last")
                self.same_table(predicted, "resumed_predict.csv")


if __name__ == "__main__":
    unittest.main()
