#!/usr/bin/env python3
"""What the program says of faulty data, and the numbers that words stand for."""

import shlex
import unittest
from pathlib import Path

from program import TREES, ProgramTest, WithRun, affine, table, weights

BLANK = "height,width,kind\n100,0,\n110,2,\n"


def linear(data: str, units: int = 1) -> str:
    model = f"model: {{Linear: {{name: only, units: {units}}}}}"
    return f"data: {{train: x.csv, {data}}}\n{model}\nstop: {{epochs: 0}}\n"


class Remedies(WithRun):
    def setUp(self) -> None:
        super().setUp()
        self.output("convert", "run", "alone.safetensors", "--output", "output")

    def test_each_is_a_key_in_training_and_a_flag_in_predicting(self) -> None:
        for text, key, flag in [
            ("day,a\n01.03.2024,1\n02.03.2024,2\n", "input_columns", "--input-columns"),
            ("a,b\n1,2\n,3\n", "key missing", "--missing"),
            ("a,b\nlow,2\nlow,3\n7,4\n", "labels: []", "--labels"),
            ("a,b\nlow,2\nLow,3\n", "labels: []", "--labels"),
            ('a,b\n"1,234",2\n"2,345",3\n', "key decimal", "--decimal"),
            ("0,1,2\n5.5,7.5,1.5\n6.5,9.5,2.5\n", "set header_rows", "--header-rows"),
            ("ash\nbirch\n", "set header_rows", "--header-rows"),
        ]:
            with self.subTest(text):
                Path("x.csv").write_text(text)
                self.mistake(linear("classes: false"), key)
                done = self.call("predict", "alone.safetensors", "x.csv")
                self.assertIn(flag, done.stderr)
                self.assertNotRegex(done.stderr, "option|header_rows|skip_lines")

    def test_settings_are_named_as_they_were_given(self) -> None:
        words = ["predict", "alone.safetensors", "new.csv"]
        self.refused([*words, "--decimal", "x"], "--decimal must be")
        self.refused([*words, "--delimiter", "x"], "--delimiter must be")
        Path("x.csv").write_text("title\n1,2\n3,4\n5,6\n")
        self.refused(["predict", "run", "x.csv", "--header-rows", "1"], "--skip-lines")
        self.output("predict", "run", "new.csv", "--out", "out.npz")
        self.refused(["predict", "alone.safetensors", "out.npz"], "--array must be")
        self.refused([*words, "--targets", "out.npz"], "--target-array must be")
        self.mistake(TREES.replace("trees.csv", "out.npz"), "the key array must be")

    def test_an_empty_target_column_is_left_unread_and_never_filled(self) -> None:
        Path("blank.csv").write_text(BLANK)
        for model in [["run"], ["alone.safetensors", "--target-columns", "kind"]]:
            for more in [[], ["--missing", "0"]]:
                words = ["predict", *model, "blank.csv", *more]
                self.refused(words, "'kind'", "--no-targets")
                self.assertNotIn("missing gives", self.call(*words).stderr)
                rows = table(self.output(*words, "--no-targets"))
                self.assertEqual((len(rows), "true" in rows[0]), (2, False))
        self.refused(["evaluate", "run", "blank.csv", "--missing", "0"], "for no class")

    def test_missing_fills_inputs_and_real_targets_but_no_class(self) -> None:
        Path("gap.csv").write_text("height,width,kind\n100,,ash\n")
        Path("full.csv").write_text("height,width,kind\n100,2,ash\n")
        self.refused(["predict", "run", "gap.csv"], "--missing")
        filled = self.output("predict", "run", "gap.csv", "--missing", "2")
        self.assertEqual(filled, self.output("predict", "run", "full.csv"))
        Path("x.csv").write_text("a,y\n1,0\n2,\n3,2\n")
        self.mistake(linear("target_columns: y, missing: 0", 3), "line 3", "for no class")
        self.train(linear("target_columns: y, missing: 0"), out="real")
        self.refused(["predict", "real", "x.csv"], "--no-targets")

    def test_an_ending_that_is_not_written_is_refused(self) -> None:
        for name in ["p.xlsx", "p.tsv", "p.json", "p.csv.gz"]:
            self.refused(["predict", "run", "new.csv", "--out", name], ".csv, .txt, .npy, .npz")
            self.assertFalse(Path(name).exists())
        for name in ["p.CSV", "p.txt", "p"]:
            self.output("predict", "run", "new.csv", "--out", name)
            self.check_predictions(Path(name).read_text())
        self.refused(["bench", "Tanh", "--out", "p.xlsx"], ".json, .csv, .txt")


class Classes(ProgramTest):
    def test_named_classes_need_a_score_each(self) -> None:
        for units in [1, 2, 5]:
            text = TREES.replace("units: 3", f"units: {units}")
            self.mistake(text, "3 classes 'ash', 'birch', 'cedar'", f"[any, {units}]")
        Path("x.csv").write_text("a,y\n1,0\n2,1\n")
        self.mistake(linear("target_columns: y, classes: [no, yes]", 3), "'no', 'yes'")

    def test_numbers_and_listed_labels_may_leave_classes_unused(self) -> None:
        Path("x.csv").write_text("a,y\n1,0\n2,1\n")
        self.train(linear("target_columns: y", 5))
        Path("x.csv").write_text("a,y\n1,p\n2,q\n")
        self.train(linear("target_columns: y"), out="binary")
        self.train(linear("target_columns: {column: y, labels: [p, q, r]}", 3), out="listed")


class Numbering(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.header = '"size, net";2024;soil;kind\n'
        rows = ["1;2;clay;low", "2;3;it's a=b, c;high", "3;5;sand;mid"]
        Path("x.csv").write_text(self.header + "\n".join(rows))
        kind = "{column: kind, labels: [low, mid, high]}"
        self.train(linear(f"header_rows: 1, target_columns: {kind}", 3))
        self.printed = self.output("convert", "run", "alone.safetensors")
        Path("sand.csv").write_text(self.header + "4;6;sand;mid\n")

    def test_words_are_refused_without_their_numbering(self) -> None:
        for command in ["predict", "evaluate"]:
            words = [command, "alone.safetensors", "sand.csv", "--target-columns", "kind"]
            words += ["--header-rows", "1"]
            self.refused(words, "'soil'", "run's folder", "--labels 'soil=WORD")
        self.refused([*words, "--labels", "soil=clay,sand"], "as --input-columns")
        self.refused([*words, "--labels", "soil"], "COLUMN=WORD")

    def test_convert_prints_the_flags_that_give_the_run_s_numbers(self) -> None:
        lines = self.printed.splitlines()[1:]
        flags = [word for line in lines for word in shlex.split(line)[1:]]
        self.assertIn("kind=low,mid,high", flags)
        done = self.call("predict", "alone.safetensors", "sand.csv", "--header-rows", "1", *flags)
        self.assertEqual(done.stderr, "")
        self.assertEqual(done.stdout, self.output("predict", "run", "sand.csv"))
        w = weights("alone.safetensors")
        found = [float(table(done.stdout)[0][f"output_{k}"]) for k in range(3)]
        self.close(found, affine([4, 6, 2], w["only.weight"], w["only.bias"]))

    def test_a_guessed_order_of_classes_is_announced(self) -> None:
        Path("new.csv").write_text("a,b,c,kind\n1,2,0,low\n2,3,1,high\n3,5,2,mid\n")
        done = self.call("evaluate", "alone.safetensors", "new.csv", "--target-columns", "kind")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("taken to be 'high', 'low', 'mid'", done.stderr)


if __name__ == "__main__":
    unittest.main()
