"""A game is one file or folder in `sim/games`: with no other edit, everything works for it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
#: With another game the engine and every strategy are compiled anew, for a few thousand games.
CONFTEST = "import compiling, pytest; compiling.skip_the_optimiser(pytest.MonkeyPatch(), level=1)"


def test_a_variant_with_a_new_decision_needs_only_its_own_file(tmp_path):
    for package in ("sim", "strategies"):
        shutil.copytree(ROOT / package, tmp_path / package)
    shutil.copy(ROOT / "tests/data/fold_rummy.py", tmp_path / "sim/games")
    shutil.copy(ROOT / "tests/data/fold_rummy_checks.py", tmp_path / "test_fold.py")
    shutil.copy(ROOT / "tests/compiling.py", tmp_path)
    (tmp_path / "conftest.py").write_text(CONFTEST)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-W", "error::UserWarning", "test_fold.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
