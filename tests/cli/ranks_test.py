#!/usr/bin/env python3
"""Training under mpirun, on this machine."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from program import PROGRAM, TREES, ProgramTest, weights

# Open MPI then runs as root and with more ranks than cores, and talks through memory alone.
LOCAL = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


class Ranks(ProgramTest):
    def launch(self, ranks: int, *words: str) -> subprocess.CompletedProcess[str]:
        command = ["mpirun", "-n", str(ranks), PROGRAM, "train", "trees.yaml", *words]
        return subprocess.run(
            command, capture_output=True, text=True, env=os.environ | LOCAL, timeout=300
        )

    def test_four_ranks_give_the_model_of_one_and_speak_once(self) -> None:
        self.train(TREES, out="alone")
        done = self.launch(4, "--out", "run", "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(json.loads(done.stdout)["status"], "finished")
        self.assertEqual(done.stderr.count("epoch 3:"), 1)
        self.assertIn("each of 4 ranks", Path("run/log.txt").read_text())
        together = weights("run/last.safetensors")
        for name, values in weights("alone/last.safetensors").items():
            self.close(together[name], values, within=1e-4)

    def test_what_only_the_first_rank_sees_ends_the_job(self) -> None:
        self.train(TREES)
        done = self.launch(2, "--out", "run")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("--resume", done.stderr)


if __name__ == "__main__":
    unittest.main()
