import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pydicom
import pytest

from tests.servers import LUNGMARK, Installation

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "models.md"


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on the PATH")
def test_the_manuals_curl_commands_train_promote_and_roll_back(chest, tmp_path):
    rows = ["seriesuid,coordX,coordY,coordZ,diameter_mm"]
    with zipfile.ZipFile(tmp_path / "chests.zip", "w") as archive:
        for seed in (1, 2):
            uid = pydicom.dcmread(chest(seed).files[0]).SeriesInstanceUID
            rows += [f"{uid},{x},{y},{z},{size}" for (x, y, z), size in chest(seed).nodules]
            for path in chest(seed).files:
                archive.write(path, f"{seed}/{path.name}")
    (tmp_path / "marks.csv").write_text("\n".join(rows))
    (script,) = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)

    with Installation(tmp_path) as lungmark:
        lungmark.serve()
        path = f"{LUNGMARK.parent}{os.pathsep}{os.environ['PATH']}"
        environment = lungmark.environment | {"LUNGMARK": lungmark.url, "PATH": path, "no_proxy": "*"}
        ran = subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stderr + ran.stdout[-500:]
        client = lungmark.client()
        assert [run["status"] for run in client.get("/training-runs").json()["items"]] == ["succeeded"] * 2
        (promotion,) = client.get("/promotions").json()["items"]
        assert (promotion["model_id"], bool(promotion["rolled_back_at"])) == (2, True)
        assert ran.stdout.endswith(json.dumps(client.get("/training-policy").json(), separators=(",", ":")))
