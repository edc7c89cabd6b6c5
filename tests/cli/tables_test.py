#!/usr/bin/env python3
"""Tables as people save them: every command reads them alike, and misreads none in silence."""

import re
import struct
import subprocess
import unittest
from pathlib import Path

from program import PROGRAM, TREES, ProgramTest, affine, table, trees, weights


class Tables(ProgramTest):
    def fit(self, text: str, data: str = "target_columns: y", units: int = 1) -> str:
        """Makes a run of one layer on this table, and gives the warnings."""
        Path("x.csv").write_text(text)
        Path("x.yaml").write_text(self.experiment(data, units))
        done = self.call("train", "x.yaml", "--out", "run", "--overwrite", "--quiet")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stderr

    def experiment(self, data: str, units: int = 1) -> str:
        model = f"model: {{Linear: {{name: only, units: {units}}}}}"
        return f"data: {{train: x.csv, {data}}}\n{model}\nstop: {{epochs: 0}}\n"

    def predicts(self, text: str, inputs: list[list[float]], *words: str) -> list[dict[str, str]]:
        """The run's model is given just these numbers for the table."""
        Path("new.csv").write_text(text)
        rows = table(self.output("predict", "run", "new.csv", *words))
        w = weights("run/best.safetensors")
        self.assertEqual(len(w["only.weight"]), len(inputs[0]))
        wanted = [affine(x, w["only.weight"], w["only.bias"])[0] for x in inputs]
        self.close([float(row["output"]) for row in rows], wanted)
        return rows

    def refuses(self, text: str, *parts: str) -> None:
        Path("new.csv").write_text(text)
        self.refused(["predict", "run", "new.csv"], "new.csv", *parts)

    def forget(self) -> None:
        """Leaves the run's settings without what the program found in the files."""
        resolved = Path("run/resolved.yaml")
        text, count = re.subn(r"  found:.*\n(    .*\n)*", "", resolved.read_text())
        self.assertEqual(count, 1)
        resolved.write_text(text)


class Columns(Tables):
    def test_row_numbers_are_left_out(self) -> None:
        for text in [
            ",a,y\n0,5,ash\n1,7,elm\n",
            ",a,y\n31,5,ash\n4,7,elm\n",
            ",Unnamed: 0,a,y\n0,0,5,ash\n1,1,7,elm\n",
            '"","a","y"\n"1",5,"ash"\n"2",7,"elm"\n',
            '"a" "y"\n"1" 5 "ash"\n"2" 7 "elm"\n',
        ]:
            with self.subTest(text):
                self.assertIn("column 1 has no name, so it is left out", self.fit(text))
                self.predicts(text, [[5], [7]])
                self.predicts("id,a\n99,6\n", [[6]])

    def test_the_run_s_log_keeps_a_warning(self) -> None:
        warning = self.fit(",a,y\n0,5,1\n1,7,2\n").removeprefix("tickgraph: ")
        self.assertIn("left out", warning)
        self.assertEqual(Path("run/log.txt").read_text().count(warning), 1)

    def test_row_numbers_are_left_out_of_targets_and_for_a_lone_model(self) -> None:
        Path("x.csv").write_text(",a\n0,5\n1,7\n")
        Path("y.csv").write_text(",y\n0,0.5\n1,1.5\n")
        self.train(self.experiment("").replace("x.csv", "{inputs: x.csv, targets: y.csv}"))
        rows = self.predicts(",a\n0,5\n1,7\n", [[5], [7]], "--targets", "y.csv")
        self.assertEqual([row["true"] for row in rows], ["0.5", "1.5"])
        self.output("convert", "run", "alone.safetensors")
        alone = self.output("predict", "alone.safetensors", "x.csv")
        self.assertEqual(alone, self.output("predict", "run", "x.csv"))

    def test_a_column_without_a_name_is_never_replaced_by_another(self) -> None:
        self.assertEqual(
            self.fit(",a,y\n0,5,1\n1,7,2\n", "input_columns: [0, a], target_columns: y"), ""
        )
        for _ in ["as it is", "without what it found"]:
            self.predicts(",a\n3,6\n", [[3, 6]])
            self.refuses("a,y\n6,1\n", "index", "--input-columns")
            self.refuses("id,a\n3,6\n", "'id'")
            self.predicts("id,a\n3,6\n", [[3, 6]], "--input-columns", "0,a")
            if "found" in Path("run/resolved.yaml").read_text():
                self.forget()

    def test_an_index_follows_its_name(self) -> None:
        self.fit("a,b,y\n1,2,3\n4,5,7\n", "input_columns: [0, 1], target_columns: -1")
        self.assertEqual(self.predicts("y,b,a\n9,2,1\n", [[1, 2]])[0]["true"], "9")
        self.assertNotIn("true", self.predicts("a,b\n1,2\n", [[1, 2]])[0])
        self.assertNotIn("true", self.predicts("1,2\n", [[1, 2]])[0])
        self.predicts("p,q,r\n1,2,3\n", [[1, 2]])
        self.refuses("a,y\n1,3\n", "'b'")
        self.forget()
        self.assertNotIn("true", self.predicts("a,b\n1,2\n", [[1, 2]])[0])

    def test_columns_without_a_header_are_counted(self) -> None:
        self.fit("9,1,2\n8,3,4\n", "target_columns: 0")
        self.assertEqual(self.predicts("7,5,6\n", [[5, 6]])[0]["true"], "7")
        self.assertNotIn("true", self.predicts("5,6\n", [[5, 6]])[0])
        self.predicts(",y,a,b\n0,7,5,6\n", [[5, 6]])
        self.refuses("1,7,5,6\n", "3 columns", "got 4")

    def test_like_names_do_not_stand_in_for_one_another(self) -> None:
        self.fit("x,X,y\n1,2,3\n4,5,7\n")
        self.refuses("x,y\n1,3\n", "no column 'X'")
        self.fit("a,a,y\n1,2,3\n4,5,7\n")
        self.predicts("a,a\n1,2\n", [[1, 2]])
        self.refuses("a,y\n1,3\n", "several columns")

    def test_a_wide_table_is_found_by_its_names(self) -> None:
        count = 20_000
        names = [f"c{i}" for i in range(count)]
        values = [i % 7 / 8 for i in range(count)]
        self.fit(",".join([*names, "y"]) + "\n" + ",".join(map(str, [*values, 1])) + "\n")
        Path("new.csv").write_text(",".join(names[::-1]) + "\n" + ",".join(map(str, values[::-1])))
        found = [table(self.output("predict", "run", name)) for name in ["x.csv", "new.csv"]]
        self.assertEqual(found[0][0]["output"], found[1][0]["output"])


class Rows(Tables):
    def test_a_row_may_start_with_a_hash(self) -> None:
        text = "name,a,y\nAlder Road,1,2\n#2 Mill Lane,2,4\nKiln Way,3,6\n"
        self.assertEqual(self.fit(text), "")
        self.predicts(text, [[1, 1], [0, 2], [2, 3]])
        self.predicts("name,a\n#2 Mill Lane,2\n", [[0, 2]])
        self.predicts(text, [[1, 1], [2, 3]], "--comments", "true")
        doubtful = text.replace("#2", "# 2")
        self.assertIn("line 3: a line that looks like a row", self.fit(doubtful))
        self.assertEqual(self.fit(doubtful, "target_columns: y, comments: false"), "")
        self.predicts(doubtful, [[1, 1], [0, 2], [2, 3]])

    def test_a_row_that_a_spreadsheet_masked_is_not_skipped_in_silence(self) -> None:
        self.assertIn("line 3: a line that looks like a row", self.fit("a,y\n1,2\n####,3\n4,5\n"))
        self.assertEqual(self.fit("a,y\n1,2\n#####\n#2,3\n4,5\n"), "")

    def test_a_header_of_numbers_is_not_read_as_a_sample_in_silence(self) -> None:
        for text in [
            "country,2020,2021\nChad,2.5,3.5\nPeru,5,7\n",
            "0,1,2\n1,5,3\n4,5,7\n",
            "400,410,420,430\n1,5,3,2\n4,5,7,1\n",
        ]:
            self.assertRegex(self.fit(text, "target_columns: 1"), "line 1: .* may be a header")
            self.assertIn("--header-rows", self.call("predict", "run", "x.csv").stderr)
            for rows in [0, 1]:
                self.assertEqual(self.fit(text, f"target_columns: 1, header_rows: {rows}"), "")
        for text in ["1990,1994\n2001,2003\n", "0,1\n1,1\n", "a,b,c\n0,1,2\n4,5,7\n"]:
            self.assertEqual(self.fit(text, "target_columns: 1"), "")

    def test_an_empty_row_keeps_its_line(self) -> None:
        self.assertIn("line 3: a row without values", self.fit("a,y\n1,2\n,\n3,4\n"))
        for text, filled in [
            ("a,b\n,\n1,0\n,\n3,0\n,\n", [False, True, False, True, False]),
            ("a\n1\n\n3\n\n", [True, False, True]),
            ("Title,\n,\na,b\n1,0\n\n3,0\n", [True, True]),
        ]:
            Path("new.csv").write_text(text)
            rows = table(self.output("predict", "run", "new.csv"))
            self.assertEqual([row["output"] != "" for row in rows], filled)
        self.refused(["predict", "run", "x.csv", "--out", "p.npy"], "line 3", "would shift")
        self.refused(["predict", "run", "x.csv", "--window", "1"], "line 3", "would shift")

    def test_empty_rows_do_not_pair_inputs_with_other_targets(self) -> None:
        Path("x.csv").write_text("a\n1\n\n3\n5\n")
        Path("y.csv").write_text("y\n1\n2\n\n5\n")
        files = "{inputs: x.csv, targets: y.csv}"
        self.mistake(self.experiment("").replace("x.csv", files), "line 3", "y.csv on line 4")

    def test_a_total_is_no_sample(self) -> None:
        rows = "name,a,y\nash,1.5,2\nelm,2,4\noak,4,1\n"
        for data in ["input_columns: a, target_columns: y", "target_columns: y"]:
            Path("x.csv").write_text(rows + "Total,7.5,7\n")
            self.mistake(self.experiment(data), "x.csv: line 5", "'Total'", "sums")
        self.assertEqual(self.fit(rows, "input_columns: a, target_columns: y"), "")
        self.refuses(rows + "TOTAL:,7.5,7\n", "line 5", "sums")
        for last in ["Summe,7.5,7\n", "Average,2.5,2.33\n"]:
            self.assertIn("line 5: the last row", self.fit(rows + last))

    def test_a_row_of_units_is_not_filled_in_silence(self) -> None:
        warnings = self.fit("a,y\n-,-\n1,2\n3,5\n", "target_columns: y, missing: 0")
        self.assertRegex(warnings, "line 2: .* set header_rows to 2")
        self.assertEqual(self.fit("a,y\n-,1\n1,2\n3,5\n", "target_columns: y, missing: 0"), "")

    def test_the_run_s_options_drop_no_row_in_silence(self) -> None:
        for text, data in [
            ("a,y\nm,kg\n", "header_rows: 2"),
            ("p\nq\n", "skip_lines: 2"),
            ("a,y\n", "header_rows: 1"),
        ]:
            self.assertEqual(
                self.fit(text + "1,2\n3,5\n", f"{data}, input_columns: 0, target_columns: 1"), ""
            )
            Path("new.csv").write_text("4,2\n3,5\n7,8\n")
            self.assertIn(
                "looks like a row is dropped", self.call("predict", "run", "new.csv").stderr
            )


class Values(Tables):
    def test_a_missing_word_is_filled_in_by_every_command(self) -> None:
        text = "soil,y\nclay,1\nsand,2\nNA,3\n"
        self.fit(text, "target_columns: y, missing: 5")
        self.predicts(text, [[0], [1], [5]])
        self.assertEqual(self.json("evaluate", "run", "x.csv")["rows"], 3)
        self.mistake(self.experiment("target_columns: y"), "line 4", "key missing", "labels: []")

    def test_a_lone_placeholder_among_numbers_is_missing(self) -> None:
        self.fit("a,b,y\n1,2,3\n2,none,4\n3,5,1\n", "target_columns: y, missing: 5")
        self.predicts("a,b\n2,none\n", [[2, 5]])

    def test_a_number_must_be_finite(self) -> None:
        self.fit("a,y\n1,ash\n2,elm\n")
        self.refuses("a,y\n1,ash\n-inf,elm\n", "line 3, column 1 'a'", "finite")
        Path("x.csv").write_text("a,y\n1,2\n2,Infinity\n")
        self.mistake(self.experiment("target_columns: y"), "x.csv: line 3, column 2 'y'", "finite")
        self.mistake(self.experiment("missing: .inf"), "'missing' must be finite")
        Path("x.csv").write_bytes(struct.pack(">2i2f", 0xD01, 2, 1, float("nan")))
        self.mistake(self.experiment(""), "finite", "row of index 1")

    def test_no_class_is_named_from_scores_that_are_no_numbers(self) -> None:
        Path("x.csv").write_text("a,y\n1,ash\n2,elm\n")
        self.train(
            self.experiment("target_columns: y")
            .replace("{Linear", "[Log, {Linear")
            .replace("}}\nstop", "}}]\nstop")
        )
        Path("new.csv").write_text("a\n1\n-1\n")
        self.refused(["predict", "run", "new.csv"], "NaN", "row of index 1")

    def test_rows_with_an_ignored_label_count_for_nothing(self) -> None:
        kept = "a,y\n1,0\n2,1\n-3,1\n"
        Path("x.csv").write_text(kept + "4,-1\n")
        Path("kept.csv").write_text(kept)
        loss = "loss: {CrossEntropy: {ignored_labels: [-1], class_weights: [1, 2.5]}}"
        self.train(self.experiment("target_columns: y", 2) + loss)
        whole, part = (self.json("evaluate", "run", name) for name in ("x.csv", "kept.csv"))
        for channel in ("loss", "accuracy"):
            self.assertAlmostEqual(whole["channels"][channel], part["channels"][channel], 5)
        rows = table(self.output("predict", "run", "x.csv"))
        self.assertEqual([row["true"] for row in rows], ["0", "1", "1", "-1"])
        Path("new.csv").write_text("a,y\n1,-2\n")
        self.refused(["predict", "run", "new.csv"], "from 0 to 1, got -2")

    def test_a_pipe_gets_the_same_answers_as_a_file(self) -> None:
        self.fit("a,y\n1,2\n2,4\n", "target_columns: y, missing: 0")
        for text, status, part in [("a\n1\n", 0, "output"), ("a,y\n1,\n", 1, "--no-targets")]:
            words = [PROGRAM, "predict", "run", "/dev/stdin"]
            done = subprocess.run(words, input=text, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertIn(part, done.stdout + done.stderr)


class Settings(Tables):
    def test_a_run_that_could_not_be_opened_is_never_started(self) -> None:
        Path("x.csv").write_text("id,y\n" + "".join(f"w{i},1\n" for i in range(110_000)))
        self.mistake(self.experiment("target_columns: y"), "'id' has 110000 different words")
        Path("x.csv").write_text("note,y\n" + "".join(f"{'w' * 9999}{i},1\n" for i in range(110)))
        self.mistake(self.experiment("target_columns: y"), "'note' has 110 different words")

    def test_any_word_comes_back_from_the_run_s_settings(self) -> None:
        words = sorted(
            ["${x}", "~", "a: b", "a\u00a0b", "a\x1bb", "a\nb", "b\u2028", "c\\", "true"]
        )
        text = "word,y\n" + "".join(f'"{word}",0\n' for word in words)
        self.fit(text)
        self.predicts(text, [[k] for k in range(len(words))])

    def test_a_target_among_the_inputs_draws_a_warning(self) -> None:
        text, both = "a,y\n1,2\n2,4\n4,5\n", "input_columns: [a, y], target_columns: y"
        self.assertIn("'y' is in both target_columns and input_columns", self.fit(text, both))
        self.assertEqual(self.fit(text, both + ", window: {horizon: 1}"), "")

    def test_a_classifier_without_targets_is_told_the_key(self) -> None:
        text = TREES.replace("  target_columns: kind\n", "")
        self.mistake(text.replace("units: 3", "units: 4"), "'target_columns'")
        self.mistake(
            text.replace("units: 3", "units: 4") + "loss: CrossEntropy", "'target_columns'"
        )
        self.mistake(text.replace("  split", "  classes: true\n  split"), "'target_columns'")
        self.assertIn("'target_columns'", self.fit(trees(9), "", 3))

    def test_the_words_of_other_libraries_lead_to_ours(self) -> None:
        self.mistake(TREES.replace("learning_rate", "lr"), "did you mean 'learning_rate'")
        self.mistake(TREES.replace("batch_size", "lr"), "{Adam: {learning_rate")
        self.mistake(TREES.replace("Linear", "Dense"), "did you mean 'Linear'")

    def test_a_key_in_the_wrong_section_is_shown_its_own(self) -> None:
        self.mistake(TREES + "epochs: 2\n", "`stop: {epochs: ")
        self.mistake(TREES + "batch_size: 2\n", "`training: {batch_size: ")


class ChangedData(Tables):
    RESUME = ("train", "given.yaml", "--out", "run", "--resume", "--threads", "1")

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in Path("run").iterdir()}

    def test_a_run_is_not_resumed_on_other_values(self) -> None:
        Path("test.csv").write_text(trees(9, seed=1))
        self.train(TREES.replace("  split", "  test: test.csv\n  split"))
        before = self.files()
        for name, old, new in [("trees.csv", "\n1", "\n91"), ("test.csv", "ash", "birch")]:
            text = Path(name).read_text()
            Path(name).write_text(text.replace(old, new, 1))
            self.refused(self.RESUME, "cannot be resumed", f"'{name}' gives other values")
            self.assertEqual(self.files(), before)
            Path(name).write_text(text.replace(",", ";"), newline="\r\n")
        self.output(*self.RESUME, "--set", "epochs=4")

    def test_a_run_without_checksums_keeps_its_own_moments(self) -> None:
        data = "target_columns: y, standardize: true, standardize_targets: true"
        Path("x.csv").write_text("a,y\n1,2\n2,4\n4,5\n")
        self.train(self.experiment(data).replace("epochs: 0", "epochs: 2"))
        self.forget()
        before = self.files()
        Path("x.csv").write_text("a,y\n100,200\n2,4\n4,5\n")
        for _ in range(2):
            self.assertIn("no checksums", self.call(*self.RESUME).stderr)
            for name in ["best.safetensors", "last.safetensors", "complete"]:
                self.assertEqual(self.files()[name], before[name])

    def test_a_run_without_checksums_keeps_its_row_numbers(self) -> None:
        self.fit(",a,y\n0,5,1\n1,7,2\n", "input_columns: [0, a], target_columns: y")
        self.forget()
        Path("given.yaml").write_text(self.experiment("target_columns: y"))
        self.output(*self.RESUME)
        self.predicts(",a\n3,6\n", [[3, 6]])


if __name__ == "__main__":
    unittest.main()
