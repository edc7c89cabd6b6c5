#!/usr/bin/env python3
"""Reading an experiment's file: parameters, encodings, limits and mistakes."""

import os
import re
import unittest
from pathlib import Path

from program import ROOT, TREES, ProgramTest, trees


class Parameters(ProgramTest):
    def units(self, text: str, *words: str, **variables: str) -> int:
        Path("given.yaml").write_text(text)
        shown = self.output("train", "given.yaml", "--check", *words, **variables)
        return int(re.findall(r"hidden +\[any, (\d+)\]", shown)[0])

    def test_set_beats_params_and_params_beat_the_environment(self) -> None:
        self.assertEqual(self.units(TREES, units="5"), 8)
        self.assertEqual(self.units(TREES, "--set", "units=6", units="5"), 6)
        self.assertEqual(self.units(TREES.replace("  units: 8\n", ""), units="5"), 5)

    def test_a_parameter_may_be_made_of_others_and_stand_in_quotes(self) -> None:
        text = TREES.replace("units: 8", "units: ${epochs}${epochs}")
        self.assertEqual(self.units(text.replace("${units}", '"${units}"')), 33)

    def test_a_parameter_may_be_a_whole_layer(self) -> None:
        text = TREES.replace("units: 8", "layer: {Linear: {name: hidden, units: 4}}")
        text = re.sub(r"- Linear: \{name: hidden, units: \$.*", "- ${layer}", text)
        self.assertEqual(self.units(text), 4)
        self.assertEqual(self.units(text, "--set", "layer=Linear: {name: hidden, units: 7}"), 7)

    def test_a_value_stays_a_value(self) -> None:
        name = "a: [b], ${epochs} #c.csv"
        Path(name).write_text(trees(40))
        text = TREES.replace("trees.csv", "${file}")
        self.train(text, "--set", f"file={name}")
        self.output("train", "run/resolved.yaml", "--check")
        injected = ["train", "trees.yaml", "--check", "--set", "units=4, bias: false"]
        self.refused(injected, "trees.yaml:10 (from --set units)", 'got "4, bias: false"')

    def test_unknown_and_circular_parameters_are_named(self) -> None:
        self.mistake(TREES.replace("${units}", "${unit}"), "bad.yaml:10", "did you mean 'units'")
        self.mistake(TREES.replace("units: 8", "units: ${units}"), "bad.yaml:3", "by itself")
        self.refused(["train", "trees.yaml", "--check", "--set", "epoch=1"], "mean 'epochs'")
        self.refused(["train", "trees.yaml", "--check", "--set", "epochs"], "name=value")

    def test_anchors_and_merges_are_written_out(self) -> None:
        text = TREES.replace("units: 8", "usual: &usual {units: 9, name: lost}")
        self.assertEqual(self.units(text.replace("units: ${units}", "<<: *usual")), 9)


class Files(ProgramTest):
    def test_files_read_alike_however_they_were_saved(self) -> None:
        clean = self.output("train", "trees.yaml", "--check")
        commented = "# Bäume\n---\n" + TREES
        for content in [
            commented.encode("utf-8-sig"),
            commented.encode("utf-16"),
            commented.encode("latin-1"),
            commented.replace("\n", "\r\n").encode(),
            commented.replace("\n", "\r").encode(),
            commented.rstrip().encode(),
        ]:
            Path("saved.yaml").write_bytes(content)
            self.assertEqual(self.output("train", "saved.yaml", "--check"), clean)

    def test_paths_are_relative_to_the_file(self) -> None:
        Path("elsewhere").mkdir()
        os.chdir("elsewhere")
        self.output("train", "../trees.yaml", "--check")

    def test_files_past_a_limit_are_refused(self) -> None:
        self.mistake("#" * 2**21, "must not exceed 1048576 bytes")
        self.mistake("model: " + "[" * 5000, "deeper than 64")
        doubling = "".join(f"  p{i + 1}: &p{i + 1} [*p{i}, *p{i}]\n" for i in range(40))
        self.mistake("params:\n  p0: &p0 x\n" + doubling, "100000 values")
        doubling = "".join(f"  p{i + 1}: ${{p{i}}}${{p{i}}}\n" for i in range(25))
        self.mistake("params:\n  p0: " + "x" * 9999 + "\n" + doubling, "4194304 bytes")

    def test_a_quote_that_is_not_closed_is_an_error_at_its_line(self) -> None:
        layer = "- Linear: {name: head, units: 3}"
        for name in ['"head', "'head", '"head\\"', "'head''", '&a !!str "head']:
            text = TREES.replace(layer, f"- Linear:\n      units: 3\n      name: {name}")
            for end in ["", "# the trees' 3\" rings\n"]:
                self.mistake("stop: {epochs: 1}\n" + text + end, "bad.yaml:14", "quote")
        self.mistake(TREES.replace("name: head", 'name: "head'), "bad.yaml:11", "quote")
        self.mistake("\ufeff# Bäume\n" + TREES + '  seconds: "9', "bad.yaml:19", "quote")

    def test_quoted_text_may_hold_quotes_and_span_lines(self) -> None:
        for name, read in [("'it''s'", "it's"), ('"a\\"b"', 'a"b'), ('"a\n      b: c"', "a b: c")]:
            Path("given.yaml").write_text(TREES.replace("name: hidden", f"name: {name}"))
            self.assertIn(read, self.output("train", "given.yaml", "--check"))

    def test_whole_numbers_may_be_hexadecimal_or_octal(self) -> None:
        for number, units in [("0x10", 16), ("0xfF", 255), ("0o17", 15), ("017", 17)]:
            text = TREES.replace("units: 8", f"units: {number}").replace("16", number)
            Path("given.yaml").write_text(text.replace("0.05", number))
            self.assertIn(f"[any, {units}]", self.output("train", "given.yaml", "--check"))
        self.mistake(TREES.replace("16", "0x-1"), "a whole number")

    def test_what_is_no_experiment_is_refused(self) -> None:
        self.mistake("", "needs 'data'")
        self.mistake(",", "bad.yaml:1", "not valid YAML")
        self.mistake("a\0b\0\0", "bad.yaml")
        self.mistake("- 1\n", "must be a map")
        self.mistake(TREES + "---\nstop: 1\n", "bad.yaml:19", "one document")
        self.refused(["train", "absent.yaml", "--check"], "absent.yaml")


class Mistakes(ProgramTest):
    def test_each_has_its_line_and_the_nearest_word(self) -> None:
        for old, new, line, words in [
            ("optimizer:", "optimiser:", 12, "did you mean 'optimizer'"),
            ("target_columns", "targets", 6, "did you mean 'target_columns'"),
            ("validation:", "valid:", 7, "did you mean 'validation'"),
            ("activation", "activaton", 10, "did you mean 'activation'"),
            ("tanh", "tahn", 10, "no activation 'tahn'"),
            ("Linear: {name: head", "linear: {name: head", 11, "did you mean 'Linear'"),
            ("Adam", "Adan", 13, "did you mean 'Adam'"),
            ("learning_rate", "rate", 13, "did you mean 'learning_rate'"),
            ("0.05", "fast", 13, "must be a number, got 'fast'"),
            ("0.05", "-1", 13, "-1"),
            ("batch_size: 16", "batch_size: 0", 15, "at least 1"),
            ("batch_size: 16", "batch_size: 1.5", 15, "whole number"),
            ("  batch_size", "\tbatch_size", 15, "got a tab"),
            ("batch_size: ", "batch_size:\u00a0", 15, "got a no-break space"),
            ("training:", "```\ntraining:", 14, "at '```'"),
            ("  batch_size: 16", "  seed: 1\n  seed: 2", 16, "given twice"),
            ("stop:", "monitor: {best: validation.acc}\nstop:", 16, "mean 'validation.accuracy'"),
            ("stop:", "monitor: {sets: [test]}\nstop:", 16, "train, validation"),
            ("name: head", "name: head, from: hiden", 11, "did you mean 'hidden'"),
            ("name: head", "name: hidden", 11, "is taken"),
            ("name: head", "name: head, tie: hidden", 11, "must be 2, got shape [any, 8]"),
            (", units: 3", "", 11, "needs 'units'"),
            ("units: 3", "units: 2", 9, "each of the 3 classes"),
            ("- Linear: {name: head, units: 3}", "- Linear:\n    units: 3", 12, "under it"),
            ("- Linear: {name: head, units: 3}", "- MaxPool2d", 11, "[any, 8]"),
            ("trees.csv", "tree.csv", 5, "tree.csv"),
            ("0.25", "25", 7, "a share"),
            ("  epochs: ${epochs}", "", 0, "needs 'stop'"),
        ]:
            with self.subTest(new):
                self.assertIn(old, TREES)
                self.mistake(TREES.replace(old, new), f"bad.yaml:{line or 1}:", words)


class Manual(ProgramTest):
    def test_every_key_that_the_program_knows_is_in_the_manual(self) -> None:
        manual = (ROOT / "docs/experiments.md").read_text()
        places = ["{%s}", "{data: {%s}, model: x, stop: x}"]
        base = "{data: {train: trees.csv, target_columns: kind%s}, model: [%s], stop: {%s}%s}"
        head, stop = "Linear: {units: 3}", "epochs: 1"
        places += [base % (f", {key}: {{%s}}", head, stop, "") for key in ["split", "window"]]
        for layer in ["GRU", "RNN", "Scan", "Delay", "Parameter", "Model", "ReLU"]:
            places.append(base % ("", f"{layer}: {{%s}}", stop, ""))
        for rule in ["%s", "reach: {%s}", "no_improvement: {%s}"]:
            places.append(base % ("", head, rule, ""))
        for section in [
            "monitor: {%s}",
            "training: {%s}",
            "training: {lower_rate_on_plateau: {%s}}",
            "training: {anneal_momentum: {%s}}",
            *(f"optimizer: {{{rule}: {{%s}}}}" for rule in ["SGD", "Adam", "RMSprop"]),
        ]:
            places.append(base % ("", head, stop, ", " + section))
        for place in places:
            Path("probe.yaml").write_text(place % "unknown: 1")
            message = self.call("train", "probe.yaml", "--check").stderr
            self.assertIn("The keys are ", message)
            for key in message.strip().split("The keys are ")[1].split(", "):
                self.assertTrue(f"`{key}`" in manual, key)

    def test_the_samples_of_the_manual_train(self) -> None:
        manual = (ROOT / "docs/experiments.md").read_text()
        whole, _, tied, scan, loss, optimizer = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
        Path("wide.txt").write_text("".join(f"{row / 9} " * 784 + "\n" for row in range(9)))
        stop = "stop: {epochs: ${epochs}}\n"
        series = "data: {train: wide.txt, input_columns: 0, window: {length: 3}}\n"
        for text in [
            whole,
            tied + stop + "data: {train: wide.txt}",
            scan + stop + series,
            TREES + loss,
            re.sub(r"optimizer:\n.*\n", optimizer, TREES),
        ]:
            self.assertEqual(self.train(text, "--set", "epochs=2", "--overwrite")["epochs"], 2)


if __name__ == "__main__":
    unittest.main()
