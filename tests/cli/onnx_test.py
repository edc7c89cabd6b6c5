#!/usr/bin/env python3
"""ONNX files in place of the program's own models."""

import unittest
from pathlib import Path

from program import ROOT, ProgramTest, WithRun, table, weights

FIXTURES = ROOT / "tests/formats/fixtures/onnx"


class FromPyTorch(ProgramTest):
    def outputs(self, *words: str) -> list[float]:
        rows = table(self.output("predict", *words))
        return [float(value) for row in rows for value in row.values()]

    def test_a_convolutional_network_gives_the_recorded_outputs(self) -> None:
        data = str(FIXTURES / "resnet.dynamo.safetensors")
        found = self.outputs(str(FIXTURES / "resnet.dynamo.onnx"), data, "--array", "3/x")
        self.close(found, weights(data)["3/y"], within=1e-4)

    def test_bench_times_each_step_of_a_model_and_draws_it(self) -> None:
        words = ["bench", str(FIXTURES / "resnet.dynamo.onnx"), "--seconds", "0.001"]
        whole, *steps = self.json(*words, "--processor-time", "-o", "roof.svg")["rows"]
        self.assertEqual((whole["name"], whole["clock"]), ("resnet.dynamo.onnx", "processor"))
        self.assertAlmostEqual(sum(step["share_of_time"] for step in steps), 1)
        self.assertIn("Operations for each byte", Path("roof.svg").read_text())
        rows = self.json(*words, "--training", "--sweep", "1,2", "-o", "sweep.svg")["rows"]
        found = [(row["size"], row["pass"]) for row in rows if not row["step"]]
        self.assertEqual(found, [(1, "forward"), (1, "backward"), (2, "forward"), (2, "backward")])
        self.assertIn("Microseconds", Path("sweep.svg").read_text())
        self.refused(["bench", "absent.onnx"], "absent.onnx")

    def test_a_recurrent_network_streams_row_by_row(self) -> None:
        recorded = weights(str(FIXTURES / "lstm.script.safetensors"))
        steps = [recorded["1/x"][at : at + 3] for at in range(0, 15, 3)]
        Path("steps.txt").write_text("".join(f"{a} {b} {c}\n" for a, b, c in steps))
        model = str(FIXTURES / "lstm.script.onnx")
        self.close(self.outputs(model, "steps.txt", "--streaming"), recorded["1/y"], within=1e-4)
        fixed = self.json("inspect", model, "--size", "time=7")
        self.assertEqual(fixed["nodes"][0]["outputs"][0]["shape"], [None, 7, 3])


class Converted(WithRun):
    def setUp(self) -> None:
        super().setUp()
        self.output("convert", "run", "trees.onnx")

    def test_a_model_goes_to_onnx_and_back(self) -> None:
        self.output("convert", "trees.onnx", "back.safetensors")
        accuracy = self.json("evaluate", "run", "new.csv")["channels"]["accuracy"]
        for model in ["trees.onnx", "back.safetensors"]:
            words = [model, "new.csv", "--target-columns", "kind"]
            self.check_predictions(self.output("predict", *words))
            self.assertEqual(self.json("evaluate", *words)["channels"]["accuracy"], accuracy)
            self.assertNotIn("CrossEntropy", self.output("inspect", model))

    def test_an_experiment_goes_on_from_an_onnx_model(self) -> None:
        text = "data: {train: new.csv, target_columns: kind}\nmodel: {Model: {file: trees.onnx}}\n"
        self.train(text + "stop: {epochs: 2}", out="tuned")
        losses = self.metrics("train.loss", "tuned")
        self.close(losses[:1], [self.json("evaluate", "run", "new.csv")["channels"]["loss"]])
        self.assertLess(losses[2], losses[0])

    def test_a_part_can_be_converted_and_mistakes_write_nothing(self) -> None:
        self.output("convert", "run", "part.safetensors", "--output", "hidden")
        self.assertEqual(self.json("inspect", "part.safetensors")["parameters"], 3 * 8)
        self.refused(["convert", "run", "model.pt"], ".onnx or .safetensors")
        self.refused(["convert", "trees.onnx", "trees.onnx"], "a file that is read")
        self.refused(["convert", "run", "other.onnx", "--streaming"], "only for a .onnx")
        self.assertFalse(Path("model.pt").exists() or Path("other.onnx").exists())


if __name__ == "__main__":
    unittest.main()
