#!/usr/bin/env python3
"""Training under mpirun, on this machine."""

import json
import subprocess
import unittest
from pathlib import Path

from program import PROGRAM, ROOT, TREES, ProgramTest, weights

NO_LAUNCHER = 77


class Ranks(ProgramTest):
    def launch(self, ranks: int, *words: str) -> subprocess.CompletedProcess[str]:
        """Trains into the folder "run". The ranks may belong to another user."""
        here = Path.cwd()
        here.chmod(0o777)
        launcher = [str(ROOT / "scripts/local-ranks.sh"), str(ranks), PROGRAM]
        command = [*launcher, "train", f"{here}/trees.yaml", "--out", f"{here}/run", *words]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if done.returncode == NO_LAUNCHER:
            self.skipTest(done.stderr)
        return done

    def test_four_ranks_give_the_model_of_one_and_speak_once(self) -> None:
        self.train(TREES, out="alone")
        done = self.launch(4, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(json.loads(done.stdout)["status"], "finished")
        self.assertEqual(done.stderr.count("epoch 3:"), 1)
        self.assertIn("each of 4 ranks", Path("run/log.txt").read_text())
        together = weights("run/last.safetensors")
        for name, values in weights("alone/last.safetensors").items():
            self.close(together[name], values, within=1e-4)

    def test_what_only_the_first_rank_sees_ends_the_job(self) -> None:
        self.train(TREES)
        done = self.launch(2)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("--resume", done.stderr)


if __name__ == "__main__":
    unittest.main()
