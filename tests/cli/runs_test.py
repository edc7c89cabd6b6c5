#!/usr/bin/env python3
"""A run's folder: what it holds, and how a run stops and goes on."""

import os
import pty
import random
import re
import signal
import subprocess
import time
import unittest
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

from program import PROGRAM, TREES, ProgramTest, table, trees

NOISY = TREES.replace(
    "  - Linear: {name: head", "  - BatchNorm\n  - Dropout\n  - Linear: {name: head"
)


class Page(HTMLParser):
    """The tags, attributes and tables of a report."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.names: set[str] = set()
        self.tables: list[list[list[str]]] = []
        self.in_cell = False
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.names |= {tag, *dict(attrs)}
        self.in_cell = tag in {"td", "th"}
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif self.in_cell:
            self.tables[-1][-1].append("")

    def handle_endtag(self, tag: str) -> None:
        self.in_cell = False

    def handle_data(self, data: str) -> None:
        if self.in_cell:
            self.tables[-1][-1][-1] += data


def last(run: str) -> bytes:
    return Path(run, "last.safetensors").read_bytes()


class Folder(ProgramTest):
    def test_it_holds_the_settings_the_log_and_the_models(self) -> None:
        run = self.train(TREES, "--set", "epochs=4")
        self.assertEqual((run["status"], run["epochs"]), ("finished", 4))
        self.assertGreater(run["channels"]["validation.accuracy"], 0.85)
        wanted = "best.safetensors checkpoint.safetensors complete experiment.yaml "
        wanted += "last.safetensors log.txt metrics.csv report.html resolved.yaml"
        self.assertEqual(sorted(path.name for path in Path("run").glob("[!.]*")), wanted.split())
        self.assertEqual(Path("run/experiment.yaml").read_text(), TREES)
        log = Path("run/log.txt").read_text()
        self.assertRegex(log, r"epoch 4 took: .*learning \d\.\d+ s.*monitoring .*saving ")

    def test_the_resolved_settings_give_the_same_model_in_any_place(self) -> None:
        self.train(NOISY, "--set", "units=5")
        Path("run").rename("moved")
        self.output("train", "moved/resolved.yaml", "--out", "again", "--threads", "1")
        self.assertEqual(last("again"), last("moved"))
        self.train(NOISY.replace("batch_size: 16", "batch_size: 16\n  seed: 1"), "--set", "units=5")
        self.assertNotEqual(last("run"), last("moved"))

    def test_the_report_stands_alone_and_counts_what_predict_gives(self) -> None:
        hostile = "<script>&x"
        Path("trees.csv").write_text(trees(120).replace("ash", hostile))
        Path("test.csv").write_text(trees(90, seed=1).replace("ash", hostile))
        self.train(TREES.replace("  standardize", "  test: test.csv\n  standardize"))
        page = Page("run/report.html")
        self.assertIn("svg", page.names)
        self.assertFalse(page.names & {"script", "link", "img", "src", "href"})
        rows = table(self.output("predict", "run", "test.csv"))
        counts = Counter((row["true"], row["predicted"]) for row in rows)
        kinds = [hostile, "birch", "cedar"]
        wanted = [[truth, *(str(counts[truth, guess]) for guess in kinds)] for truth in kinds]
        self.assertEqual([row[:4] for row in page.tables[-1][1:]], wanted)

    def test_a_run_is_replaced_only_when_asked_and_then_kept(self) -> None:
        self.train()
        first = last("run")
        self.refused(["train", "trees.yaml", "--out", "run"], "--resume", "--overwrite")
        self.train(TREES, "--overwrite", "--set", "units=4")
        self.assertEqual(last("run/backups/1"), first)
        self.assertNotEqual(last("run"), first)

    def test_a_terminal_gets_a_bar_and_a_pipe_plain_lines(self) -> None:
        lines = self.call("train", "trees.yaml", "--out", "piped")
        self.assertEqual(len(re.findall(r"^epoch \d: ", lines.stderr, re.MULTILINE)), 4)
        self.assertNotRegex(lines.stdout + lines.stderr, "[\x1b#]")
        self.assertEqual(self.call("train", "trees.yaml", "--out", "quiet", "-q").stderr, "")
        screen, terminal = pty.openpty()
        words = [PROGRAM, "train", "trees.yaml", "--out", "shown", "--set", "epochs=1"]
        subprocess.run(words, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as stream:
            while b"finished" not in shown:
                shown += stream.read(4096)
        self.assertIn(b"\repoch 1 [" + b"#" * 24 + b"] 6/6", shown)


class Opening(ProgramTest):
    """A run that was written opens."""

    def opens(self, text: str, data: str, *words: str) -> None:
        self.train(text, "--overwrite", *words)
        self.output("predict", "run", data)
        self.output("results", "run")
        self.assertEqual(self.train(text, "--resume", *words)["status"], "finished")

    def test_with_private_characters_in_a_label(self) -> None:
        Path("trees.csv").write_text(trees(30).replace("ash", "\ue000ash\ue001"))
        self.opens(TREES, "trees.csv")

    def test_with_any_folder_for_its_data(self) -> None:
        for folder in ["a:\xa0b", os.fsdecode(b"caf\xe9")]:
            Path(folder).mkdir()
            data = f"{folder}/trees.csv"
            Path(data).write_text(trees(30))
            self.opens(TREES.replace("trees.csv", "${file}"), data, "--set", f"file={data}")

    def test_with_settings_beyond_the_limits_of_an_experiment(self) -> None:
        self.train()
        resolved = Path("run/resolved.yaml")
        words = ", ".join(f"word{i:06}" for i in range(110_000))
        resolved.write_text(resolved.read_text().replace('"cedar"', f"cedar, {words}"))
        self.assertGreater(resolved.stat().st_size, 2**20)
        self.output("predict", "run", "trees.csv")

    def test_before_it_has_any_metrics(self) -> None:
        self.train()
        for path in [*Path("run").glob("*.safetensors"), *Path("run").glob("[cm]*")]:
            path.unlink(missing_ok=True)
        (run,) = self.json("results", "run")
        self.assertEqual((run["status"], run["epochs"], run["best_epoch"]), ("unfinished", 0, None))

    def test_text_that_yaml_would_change_is_refused_before_training(self) -> None:
        Path("trees.csv").write_text(trees(30).replace("ash", "ash\uffff"))
        self.mistake(TREES, "could not read its settings again", "ash")


class Stopping(ProgramTest):
    def epochs(self, rules: str) -> int:
        return int(self.train(TREES.replace("epochs: ${epochs}", rules), "--overwrite")["epochs"])

    def test_any_rule_stops_a_run_unless_all_are_asked_for(self) -> None:
        reach = "reach: {channel: validation.accuracy, value: 0.8}"
        reached = self.epochs(f"{{epochs: 20, {reach}}}")
        accuracies = self.metrics("validation.accuracy")
        self.assertEqual([value >= 0.8 for value in accuracies], [False] * reached + [True])
        self.assertEqual(self.epochs(f"all: {{epochs: 9, {reach}}}"), 9)
        self.assertEqual(self.epochs("no_improvement: {channel: learning_rate, epochs: 2}"), 2)

    def test_a_plateau_lowers_the_rate(self) -> None:
        plateau = "lower_rate_on_plateau: {channel: validation.loss, margin: 99, patience: 2}"
        self.train(TREES.replace("batch_size: 16", plateau))
        rates = self.metrics("learning_rate")
        self.close([rates[1], rates[3]], [0.05, 0.005])

    def test_a_diverged_run_fails_and_is_not_complete(self) -> None:
        text = "data: {train: trees.csv, input_columns: 0, target_columns: 1}\n"
        text += "model: {Linear: {units: 1}}\noptimizer: {SGD: {learning_rate: 9}}\n"
        Path("wild.yaml").write_text(text + "stop: {epochs: 50}")
        self.refused(["train", "wild.yaml", "--out", "run", "--quiet"], "diverged")
        self.assertEqual(self.json("results", "run")[0]["status"], "unfinished")
        self.assertIn("diverged", Path("run/report.html").read_text())


class Resuming(ProgramTest):
    def start(self, epochs: int) -> subprocess.Popen[bytes]:
        words = ["--out", "run", "--resume", "--threads", "1", "--set", f"epochs={epochs}"]
        process = subprocess.Popen([PROGRAM, "train", "given.yaml", *words], stderr=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_for(self, process: subprocess.Popen[bytes], start: bytes) -> None:
        assert process.stderr is not None
        self.assertTrue(any(line.startswith(start) for line in process.stderr))

    def test_a_run_killed_at_random_moments_ends_with_the_same_model(self) -> None:
        Path("trees.csv").write_text(trees(3000))
        epochs = 40
        whole = self.train(NOISY, "--set", f"epochs={epochs}", out="whole")
        epoch = self.metrics("seconds", "whole")[-1] / epochs
        moments = random.Random(0)
        killed = 0
        for _ in range(25):
            process = self.start(epochs)
            self.wait_for(process, b"model:")
            time.sleep(moments.uniform(0, 4 * epoch))
            process.kill()
            self.assertIn(process.wait(), [0, -signal.SIGKILL])
            killed += not Path("run/complete").exists()
        resumed = self.train(NOISY, "--set", f"epochs={epochs}", "--resume")
        self.assertGreater(killed, 0)
        self.assertEqual(last("run"), last("whole"))
        self.assertEqual(resumed["best_epoch"], whole["best_epoch"])
        self.assertEqual(
            Path("run/best.safetensors").read_bytes(), Path("whole/best.safetensors").read_bytes()
        )
        self.assertEqual(self.metrics("validation.loss"), self.metrics("validation.loss", "whole"))

    def test_a_signal_pauses_a_run_and_no_second_run_gets_its_folder(self) -> None:
        Path("given.yaml").write_text(NOISY)
        process = self.start(10**9)
        self.wait_for(process, b"epoch 1:")
        self.refused(["train", "given.yaml", "--out", "run", "--overwrite"], "another")
        process.send_signal(signal.SIGTERM)
        self.wait_for(process, b"interrupted")
        self.assertEqual(process.wait(), 128 + signal.SIGTERM)
        epochs = f"epochs={len(self.metrics('seconds')) + 1}"
        self.train(NOISY, "--resume", "--set", epochs)
        self.train(NOISY, "--set", epochs, out="whole")
        self.assertEqual(last("run"), last("whole"))

    def test_a_moved_run_goes_on_for_more_epochs_but_with_no_other_change(self) -> None:
        self.train(NOISY, out="before")
        Path("before").rename("run")
        Path("other.yaml").write_text(NOISY.replace("0.05", "0.06"))
        words = ["train", "other.yaml", "--out", "run", "--resume"]
        self.refused(words, "other.yaml:15", "'optimizer.Adam.learning_rate' was '0.05'")
        self.train(NOISY, "--resume", "--set", "epochs=5")
        self.train(NOISY, "--set", "epochs=5", out="whole")
        self.assertEqual(last("run"), last("whole"))


if __name__ == "__main__":
    unittest.main()
