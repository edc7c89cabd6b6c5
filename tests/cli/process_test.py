#!/usr/bin/env python3
"""The program as a process: its terminal, its signals and its memory."""

import os
import pty
import signal
import subprocess
import time
import unittest
from contextlib import suppress
from pathlib import Path

from program import PROGRAM, TREES, ProgramTest, table, trees

CODES = "\x1b[2J\x7f\x9b"
SHOWN = "?[2J??"


class ControlCodes(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        Path("trees.csv").write_text(trees(30).replace("ash", f"ash{CODES}"))
        self.run_folder = f"run{CODES}"
        self.train(
            TREES.replace("hidden", "${name}"), "--set", f"name=h{CODES}", out=self.run_folder
        )

    def on_terminal(self, *words: str) -> str:
        screen, terminal = pty.openpty()
        shown = b""
        with subprocess.Popen([PROGRAM, *words], stdout=terminal, stderr=terminal):
            os.close(terminal)
            with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):
                while part := stream.read(4096):
                    shown += part
        return shown.decode()

    def test_none_reaches_what_people_read(self) -> None:
        run = self.run_folder
        for words in [
            ["convert", run, f"{CODES}.safetensors"],
            ["inspect", run],
            ["inspect", run, "--dot"],
            ["results", run],
            ["predict", run, f"absent{CODES}.csv"],
            ["train", "trees.yaml", "--out", run, "--overwrite"],
            [CODES],
        ]:
            done = self.call(*words)
            self.assertIn(SHOWN, done.stdout + done.stderr, words)
            self.assertNotRegex(done.stdout + done.stderr, "[\x1b\x7f\x9b]", words)
        for file in ["log.txt", "report.html"]:
            self.assertNotIn("\x1b", Path(run, file).read_text())

    def test_data_keeps_them_except_on_a_terminal(self) -> None:
        words = ["predict", self.run_folder, "trees.csv"]
        self.assertEqual(table(self.output(*words))[0]["true"], f"ash{CODES}")
        self.assertIn(f"ash{SHOWN}", self.on_terminal(*words))
        self.assertEqual(self.json("results", self.run_folder)[0]["run"], self.run_folder)


class Signals(ProgramTest):
    def start(self, setup: str) -> subprocess.Popen[bytes]:
        words = ["train", "trees.yaml", "--out", "run", "--threads", "1", "--set", "epochs=1e9"]
        shell = ["sh", "-c", f'{setup} exec "$0" "$@"', PROGRAM, *words]
        process = subprocess.Popen(shell, stderr=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def test_one_that_was_ignored_at_the_start_stays_ignored(self) -> None:
        process = self.start("trap '' INT;")
        assert process.stderr is not None
        self.assertTrue(any(line.startswith(b"epoch 1:") for line in process.stderr))
        process.send_signal(signal.SIGINT)
        self.assertTrue(any(line.startswith(b"epoch 50:") for line in process.stderr))

    @unittest.skipIf(os.environ.get("SANITIZED") == "thread", "TSan holds signals back in fopen")
    def test_a_second_ends_a_run_that_is_stuck(self) -> None:
        # Opening a pipe that nobody reads never returns.
        Path("run").mkdir()
        Path("run/.tickgraph.lock").touch()
        os.mkfifo("run/log.txt")
        process = self.start('set -- "$@" --resume;')
        while not Path("run/resolved.yaml").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        with self.assertRaises(subprocess.TimeoutExpired):
            process.wait(1)
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(60), -signal.SIGTERM)


@unittest.skipIf(os.environ.get("SANITIZED"), "the sanitizers reserve terabytes")
class Memory(ProgramTest):
    def limited(self, kilobytes: int, *words: str) -> subprocess.CompletedProcess[str]:
        shell = ["sh", "-c", f'ulimit -v {kilobytes}; exec "$0" "$@"', PROGRAM, *words]
        return subprocess.run(shell, capture_output=True, text=True, timeout=300)

    def test_the_version_needs_little(self) -> None:
        done = self.limited(150_000, "--version")
        self.assertEqual((done.returncode, done.stdout), (0, self.output("--version")))

    def test_a_wide_model_trains_or_says_that_memory_ran_out(self) -> None:
        wide = "  - Linear: {units: 600}\n  - Linear: {name: head"
        text = TREES.replace("  - Linear: {name: head", wide).replace("16", "128")
        Path("trees.csv").write_text(trees(180))
        Path("wide.yaml").write_text(text)
        words = ["train", "wide.yaml", "--threads", "1", "-q", "--set", "epochs=1", "--set"]
        self.assertEqual(self.limited(200_000, *words, "units=600", "-o", "fits").returncode, 0)
        done = self.limited(200_000, *words, "units=60000", "-o", "beyond")
        self.assertEqual(done.returncode, 1)
        self.assertIn("memory", done.stderr)


if __name__ == "__main__":
    unittest.main()
