#!/usr/bin/env python3
"""The graphs that YAML describes, against the same formulas written out here."""

import math
import struct
import unittest
from itertools import pairwise
from pathlib import Path

from program import ROOT, TREES, ProgramTest, affine, table, weights

SERIES = [round(math.sin(0.7 * step), 3) for step in range(30)]


def experiment(model: str, data: str = "", more: str = "", epochs: int = 1) -> str:
    return (
        f"data: {{train: series.csv, {data}}}\nmodel:\n{model}\nstop: {{epochs: {epochs}}}\n{more}"
    )


class Graphs(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        Path("series.csv").write_text("level\n" + "".join(f"{value}\n" for value in SERIES))

    def outputs(self, *words: str) -> list[float]:
        rows = table(self.output("predict", "run", "series.csv", "--epoch", "last", *words))
        return [float(row["output"]) for row in rows]

    def test_branches_parameters_constants_and_nested_graphs(self) -> None:
        model = """
          - Linear: {name: wide, units: 2}
          - Split: {sizes: [1, 1], outputs: [left, right]}
          - Parameter: {name: gain, value: [3]}
          - Constant: {name: half, value: 0.5}
          - Subgraph:
              from: [left, right, gain]
              inputs: [a, b, c]
              layers:
                - Mul: {from: [a, b], name: product}
                - Add: {from: [product, c]}
                - Tanh
          - Sub: {from: [half, input], name: skip}
        """.replace("inputs:", "name: part\n              inputs:")
        self.train(experiment(model + "  - Add: {from: [part, skip]}"))
        w = weights("run/last.safetensors")
        self.assertNotEqual(w["gain"], [3])
        pairs = [affine([x], w["wide.weight"], w["wide.bias"]) for x in SERIES]
        wanted = [
            math.tanh(a * b + w["gain"][0]) + 0.5 - x
            for (a, b), x in zip(pairs, SERIES, strict=True)
        ]
        self.close(self.outputs(), wanted)

    def test_a_tied_autoencoder_with_a_penalty(self) -> None:
        model = """
          - Linear: {name: encoder, units: 3, bias: false}
          - Linear: {units: 1, bias: false, transposed: true, tie: {weight: encoder.weight}}
        """
        loss = """loss:
          - MSE: {name: error}
          - Abs: {from: encoder.weight}
          - Sum: {name: penalty}
          - Add: {from: [error, penalty]}
        """
        self.train(experiment(model, more=loss))
        self.assertEqual(self.json("inspect", "run")["parameters"], 3)
        w = weights("run/last.safetensors")["encoder.weight"]
        gain = sum(value**2 for value in w)
        self.close(self.outputs(), [gain * x for x in SERIES])
        error = sum((gain * x - x) ** 2 for x in SERIES) / len(SERIES)
        self.close(self.metrics("train.loss")[-1:], [error + sum(map(abs, w))])

    def test_a_scan_closes_a_loop_through_a_delay(self) -> None:
        model = """
          - Scan:
              name: loop
              last: true
              reverse: ${reverse}
              layers:
                - Delay: {name: before, from: now, shape: [1], initial: 0.25}
                - Concatenate: {from: [input, before]}
                - Linear: {name: now, units: 1, activation: tanh}
        """
        for reverse in [False, True]:
            text = experiment(model, "window: {length: 4, stride: 3, horizon: 2}")
            self.train(text, "--overwrite", "--set", f"reverse={reverse}")
            w = weights("run/last.safetensors")
            wanted = []
            for start in range(0, len(SERIES) - 3, 3):
                state = 0.25
                for x in SERIES[start : start + 4][:: -1 if reverse else 1]:
                    state = math.tanh(
                        affine([x, state], w["loop.now.weight"], w["loop.now.bias"])[0]
                    )
                wanted.append(state)
            self.close(self.outputs(), wanted)

    def test_a_delay_outside_a_scan_ticks_once_a_row(self) -> None:
        model = """
          - Delay: {name: old, steps: 2}
          - Concatenate: {from: [input, old]}
          - Linear: {name: mix, units: 1}
        """
        self.train(experiment(model, "window: {horizon: 1}", "training: {batch_size: 2}"))
        w = weights("run/last.safetensors")
        pairs = zip(SERIES, [0, 0, *SERIES[:-2]], strict=True)
        self.close(self.outputs(), [affine(x, w["mix.weight"], w["mix.bias"])[0] for x in pairs])

    def test_a_recurrent_layer_runs_over_windows(self) -> None:
        model = "  - RNN: {name: r, units: 1, last: true}"
        self.train(experiment(model, "window: {length: 2}"))
        w = {name: values[0] for name, values in weights("run/last.safetensors").items()}

        def step(x: float, h: float) -> float:
            return math.tanh(
                x * w["r.cell.weight"] + w["r.cell.bias"] + h * w["r.cell.recurrent_weight"]
            )

        self.close(self.outputs(), [step(b, step(a, 0)) for a, b in pairwise(SERIES)])
        rows = table(self.output("predict", "run", "series.csv"))
        self.assertEqual([int(row["row"]) for row in rows], list(range(2, len(SERIES) + 1)))
        self.close([float(row["true"]) for row in rows[:-1]], SERIES[2:])
        self.assertEqual(rows[-1]["true"], "")

    def test_a_saved_model_is_a_layer_that_can_be_frozen(self) -> None:
        self.train(TREES, out="first")
        text = """
          data: {train: trees.csv, target_columns: kind}
          model:
            - Model: {name: base, file: first, output: hidden, frozen: true}
            - Linear: {name: head, units: 3}
          stop: {epochs: 2}
        """
        self.train(text)
        before, after = weights("first/best.safetensors"), weights("run/last.safetensors")
        self.assertEqual(after["base.hidden.weight"], before["hidden.weight"])
        self.assertNotIn("base.head.weight", after)
        self.assertLess(self.metrics("train.loss")[2], self.metrics("train.loss")[0])

    def test_one_step_of_gradient_descent_with_groups(self) -> None:
        more = """optimizer:
          SGD: {learning_rate: 0.5, groups: [{name: "*.bias", rate_factor: 0}]}\n"""
        more += "training: {batch_size: 30, keep_every_epoch: true}"
        self.train(experiment("  - Linear: {name: only, units: 1}", more=more))
        old = weights("run/epochs/0.safetensors")["only.weight"][0]
        gradient = sum(2 * (old * x - x) * x for x in SERIES) / len(SERIES)
        new = weights("run/last.safetensors")
        self.close(new["only.weight"] + new["only.bias"], [old - 0.5 * gradient, 0])

    def test_a_schedule_counts_epochs_of_batches(self) -> None:
        more = "optimizer: {SGD: {learning_rate: 0.1, schedule: {cosine: {epochs: 4}}}}\n"
        self.train(experiment("  - Linear: {units: 1}", "", more + "training: {batch_size: 8}", 4))
        wanted = [0.05 * (1 + math.cos(math.pi * epoch / 4)) for epoch in range(5)]
        self.close(self.metrics("learning_rate"), wanted)


class Data(ProgramTest):
    def test_labels_may_have_a_file_with_a_header_of_its_own(self) -> None:
        Path("x.txt").write_text("1 2\n3 4\n5 7\n")
        Path("y.csv").write_text("kind\nb\nc\na\n")
        files = "{inputs: x.txt, targets: {file: y.csv, header_rows: 1}}"
        self.train(
            f"data: {{train: {files}}}\nmodel: {{Linear: {{units: 3}}}}\nstop: {{epochs: 1}}"
        )
        rows = table(self.output("predict", "run", "x.txt", "--targets", "y.csv"))
        self.assertEqual([row["true"] for row in rows], ["b", "c", "a"])
        self.assertNotIn("true", self.output("predict", "run", "x.txt"))

    def test_standardization_is_fitted_on_the_training_part_alone(self) -> None:
        Path("x.csv").write_text("x,label\n1,0\n5,1\n1,2\n5,0\n99,1\n")
        data = "train: x.csv, target_columns: label, standardize: true"
        split = "split: {validation: 0.2, shuffle: false}"
        model = "model: {Linear: {name: only, units: 3}}"
        self.train(f"data: {{{data}, {split}}}\n{model}\nstop: {{epochs: 0}}")
        w = weights("run/last.safetensors")
        row = table(self.output("predict", "run", "x.csv"))[-1]
        wanted = affine([(99 - 3) / 2], w["only.weight"], w["only.bias"])
        self.close([float(row[f"output_{k}"]) for k in range(3)], wanted)
        self.assertEqual(self.metrics("validation.accuracy"), [row["predicted"] == "1"])


class Examples(ProgramTest):
    def test_the_forecaster_beats_repeating_the_last_value(self) -> None:
        folder = ROOT / "examples/experiments"
        words = ["--out", "run", "--set", "epochs=12", "--threads", "1"]
        run = self.json("train", str(folder / "forecast.yaml"), *words)
        load = [float(row["load"]) for row in table((folder / "load.csv").read_text())][-200:]
        repeating = sum(abs(a - b) for a, b in pairwise(load)) / (len(load) - 1)
        self.assertLess(run["channels"]["validation.absolute_error"], repeating / 2)

    def test_the_image_classifiers_train_on_idx_files(self) -> None:
        labels = bytes(row % 10 for row in range(40))
        images = bytes(255 * (pixel // 56 == label) for label in labels for pixel in range(784))
        for part in ["train", "t10k"]:
            header = struct.pack(">4i", 0x803, len(labels), 28, 28)
            Path(f"{part}-images-idx3-ubyte.gz").write_bytes(header + images)
            header = struct.pack(">2i", 0x801, len(labels))
            Path(f"{part}-labels-idx1-ubyte.gz").write_bytes(header + labels)
        for name in ["mlp", "cnn"]:
            file = str(ROOT / f"examples/experiments/{name}.yaml")
            words = ["--set", "epochs=2", "--set", f"data={Path.cwd()}", "--threads", "1"]
            self.output("train", file, "--out", name, *words)
            _, first, second = self.metrics("batch_loss", name)
            self.assertLess(second, first)
            files = ["t10k-images-idx3-ubyte.gz", "--targets", "t10k-labels-idx1-ubyte.gz"]
            rows = table(self.output("predict", name, *files))
            self.assertEqual([row["true"] for row in rows[:2]], ["T-shirt", "trouser"])


if __name__ == "__main__":
    unittest.main()
