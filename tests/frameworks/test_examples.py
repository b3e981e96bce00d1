import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.mark.parametrize("name", ["pytorch_loop", "lightning_module", "hugging_face_trainer"])
def test_the_example_trains_and_scores(name, tmp_path):
    command = [sys.executable, EXAMPLES / f"{name}.py"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    # An untrained model, or boxes in the wrong layout, score about 0.
    assert float(re.findall(r"mAP50-95 (\d\.\d+)", printed)[-1]) > 0.2
    assert not list(tmp_path.iterdir())
