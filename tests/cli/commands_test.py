#!/usr/bin/env python3
"""The commands that use a model or a run, and the command line itself."""

import ast
import math
import os
import re
import shutil
import struct
import unittest
import zipfile
from pathlib import Path

from program import KINDS, ROOT, TREES, ProgramTest, WithRun, table, trees

COMMANDS = ["train", "predict", "evaluate", "results", "inspect", "convert", "bench", "info"]


def npy(content: bytes) -> tuple[tuple[int, ...], list[float]]:
    start = 10 + int.from_bytes(content[8:10], "little")
    header = ast.literal_eval(content[10:start].decode())
    code = {"<f4": "f", "<i8": "q"}[header["descr"]]
    return header["shape"], [value for (value,) in struct.iter_unpack("<" + code, content[start:])]


class Predict(WithRun):
    def test_csv_has_outputs_classes_and_true_labels(self) -> None:
        text = self.output("predict", "run", "new.csv", "--batch-size", "7")
        self.check_predictions(text)
        self.assertEqual([row["true"] for row in table(text)], [row["kind"] for row in self.rows])

    def test_an_epoch_can_be_chosen(self) -> None:
        text = self.output("predict", "run", "new.csv", "--epoch", "1")
        self.check_predictions(text, "run/epochs/1.safetensors")
        self.assertEqual(self.output("predict", "run/epochs/1.safetensors", "new.csv"), text)
        self.refused(["predict", "run", "new.csv", "--epoch", "9"], "epochs/9.safetensors")

    def test_columns_are_found_by_name_and_labels_may_be_absent(self) -> None:
        lines = [f"x{row['kind']};{row['width']};{row['height']}\n" for row in self.rows]
        Path("other.csv").write_text("id;width;height\n" + "".join(lines).replace(".", ","))
        text = self.output("predict", "run", "other.csv")
        self.check_predictions(text)
        self.assertNotIn("true", table(text)[0])
        self.refused(["evaluate", "run", "other.csv"], "'kind'")

    def test_labels_keep_their_numbers_and_an_unknown_one_is_an_error(self) -> None:
        Path("one.csv").write_text("height,width,kind\n120,0,cedar\n")
        self.output("predict", "run", "one.csv", "--only", "true", "--out", "true.npy")
        self.assertEqual(npy(Path("true.npy").read_bytes()), ((1,), [2]))
        Path("one.csv").write_text("height,width,kind\n120,0,oak\n")
        self.refused(["predict", "run", "one.csv"], "one.csv", "'oak'")
        self.assertEqual(len(table(self.output("predict", "run", "one.csv", "--no-targets"))), 1)

    def test_numpy_files_hold_the_same(self) -> None:
        self.output("predict", "run", "new.csv", "--out", "out.npy")
        shape, values = npy(Path("out.npy").read_bytes())
        self.assertEqual(shape, (20, 3))
        self.close(values, [score for scores in self.scores() for score in scores])
        self.output("predict", "run", "new.csv", "--out", "out.npz")
        with zipfile.ZipFile("out.npz") as archive:
            self.assertEqual(npy(archive.read("output.npy")), (shape, values))
            self.assertEqual(npy(archive.read("true.npy"))[1], [row % 3 for row in range(20)])

    def test_a_model_away_from_its_run_takes_flags(self) -> None:
        shutil.copy("run/best.safetensors", "alone.safetensors")
        words = ["predict", "alone.safetensors", "new.csv"]
        self.refused(words, "takes rows of shape [2], got [3]")
        self.check_predictions(self.output(*words, "--target-columns", "-1"))
        hidden = table(self.output(*words, "--input-columns", "height,width", "--output", "hidden"))
        self.assertEqual(list(hidden[0]), [f"output_{k}" for k in range(8)])
        self.refused([*words, "--output", "hiden"], "did you mean 'hidden'")
        Path("new.csv").write_text(trees(20).replace("ash", "birch"))
        self.refused([*words, "--target-columns", "kind"], "cannot be matched")

    def test_words_in_place_of_numbers_are_an_error(self) -> None:
        Path("words.csv").write_text("height,width,kind\n100,wide,ash\n110,narrow,birch\n")
        self.refused(["predict", "run", "words.csv"], "must hold numbers", "'width'")

    def test_the_data_is_never_overwritten(self) -> None:
        self.refused(["predict", "run", "new.csv", "--out", "./new.csv"], "a file that is read")
        self.assertEqual(Path("new.csv").read_text(), trees(20, seed=1))

    def test_no_result_takes_the_place_of_a_run_s_file(self) -> None:
        before = {path: path.read_bytes() for path in Path("run").rglob("*.*")}
        shutil.copy("run/best.safetensors", "apart.safetensors")
        Path("link.safetensors").symlink_to("run/best.safetensors")
        Path("folder").symlink_to("run/epochs")
        for model, result in [
            ("run", "run/best.safetensors"),
            ("run", "link.safetensors"),
            ("run", "folder/1.safetensors"),
            ("run", "run/epochs/../checkpoint.safetensors"),
            ("apart.safetensors", str(Path("run/last.safetensors").resolve())),
        ]:
            self.refused(["convert", model, result, "--output", "hidden"], "run's own file", result)
        self.refused(["predict", "run", "new.csv", "-o", "run/metrics.csv"], "run's own file")
        self.refused(["bench", "Tanh", "-o", "run/log.txt"], "run's own file")
        self.assertEqual({path: path.read_bytes() for path in Path("run").rglob("*.*")}, before)
        self.output("convert", "run", "run/part.safetensors", "--output", "hidden")
        self.output("convert", "run", "best.safetensors")


class Reports(WithRun):
    def test_evaluate_gives_the_loss_and_the_accuracy(self) -> None:
        pairs = [
            (s, s[KINDS.index(row["kind"])])
            for s, row in zip(self.scores(), self.rows, strict=True)
        ]
        loss = sum(math.log(sum(map(math.exp, scores))) - own for scores, own in pairs) / 20
        accuracy = sum(own == max(scores) for scores, own in pairs) / 20
        found = self.json("evaluate", "run", "new.csv")
        self.assertEqual((found["rows"], list(found["channels"])), (20, ["loss", "accuracy"]))
        self.close(list(found["channels"].values()), [loss, accuracy])
        found = self.json("evaluate", "run", "new.csv", "--channels", "error_rate")
        self.close([found["channels"]["error_rate"]], [1 - accuracy])

    def test_results_picks_each_run_s_best_epoch(self) -> None:
        self.train(TREES, "--set", "epochs=5", out="=second")
        found = self.json("results", "run", "=second")
        self.assertEqual(found[0], self.summary)
        losses = self.metrics("validation.loss", "=second")
        self.assertEqual(found[1]["best_epoch"], losses.index(min(losses)))
        worst = self.json("results", "=second", "--by", "validation.loss", "--goal", "highest")
        self.assertEqual(worst[0]["channels"]["validation.loss"], max(losses))
        self.assertRegex(self.output("results", "run", "=second"), r"epochs +3 +5\n")
        self.assertEqual(table(self.output("results", "=second", "--csv"))[0]["run"], "'=second")
        self.refused(["results", "."], "folder of a run")

    def test_inspect_counts_and_draws(self) -> None:
        self.assertEqual(self.json("inspect", "run")["parameters"], 3 * 8 + 9 * 3)
        self.assertIn("51 parameters", self.output("inspect", "run/last.safetensors"))
        self.assertRegex(self.output("inspect", "run", "--dot"), "^digraph")
        self.refused(["inspect", "new.csv"], "new.csv")


class CommandLine(ProgramTest):
    def test_every_flag_is_in_the_manual(self) -> None:
        manual = (ROOT / "docs/program.md").read_text()
        listed = self.output("--help").split("Subcommands:")[-1].split("SUBCOMMANDS:")[-1]
        self.assertEqual(re.findall(r"^  (\w+)", listed, re.MULTILINE), COMMANDS)
        for command in COMMANDS:
            for flag in re.findall(r"--[a-z-]+", self.output(command, "--help")):
                self.assertTrue(re.search(f"`{flag}[` ]", manual), flag)

    def test_misuse_has_a_status_of_its_own(self) -> None:
        self.refused([], "a command is needed", status=2)
        self.refused(["trian"], "did you mean 'train'", status=2)
        self.refused(["train", "trees.yaml"], "--out", status=2)
        self.refused(["info", "--jsn"], "--jsn", status=2)
        self.refused(["train", "trees.yaml", "-o", "r", "--resume", "--overwrite"], status=2)

    def test_info_warns_of_old_blas_kernels(self) -> None:
        info = self.json("info")
        self.assertEqual(self.output("--version"), f"tickgraph {info['version']}\n")
        self.assertLessEqual(info["cores"], len(os.sched_getaffinity(0)))
        old = self.call("info", OPENBLAS_CORETYPE="Prescott")
        if "avx2" not in info["instruction_sets"] or not re.search("Prescott|Katmai", old.stdout):
            self.skipTest("this machine's OpenBLAS cannot be set back")
        self.assertIn("OPENBLAS_CORETYPE=", old.stderr)
        self.assertEqual(self.call("info", OPENBLAS_CORETYPE="Haswell").stderr, "")

    def test_bench_saves_and_compares(self) -> None:
        words = ["bench", "Tanh", "--seconds", "0.001"]
        rows = self.json(*words, "--double", "--out", "before.json")["rows"]
        found = [(row["name"], row["type"], row["pass"]) for row in rows]
        self.assertEqual(found, [("Tanh", "double", "forward"), ("Tanh", "double", "backward")])
        compared = self.output(*words, "--inference", "--compare", "before.json")
        self.assertEqual((compared.count("added"), compared.count("removed")), (1, 2))
        self.refused([*words, "--compare", "before.json", "-o", "before.json"], "file that is read")
        self.refused(["bench", "tanh"], "did you mean 'Tanh'")


if __name__ == "__main__":
    unittest.main()
