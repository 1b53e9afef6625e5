"""Every example in the manual is run, but for the commands in `NOT_RUN`, which are checked instead."""

import contextlib
import math
import re
import shutil
import zipfile
from functools import partial

import pydicom
import pytest
import typer.main

from lungmark import cli
from tests.manual.pages import PAGES, ROOT, blocks, code_spans, examples, make_targets
from tests.manual.shell import TOOLS, run_in_bash
from tests.servers import Installation

# Stand-ins for what the commands that are only parsed would read.
FOLDERS = ("DATA/luna16_tables", "LIDC-IDRI", "TRAIN_SCANS", "tables")
FILES = (
    "annotations_excluded.csv",
    "seriesuids.csv",
    "resnet18.safetensors",
    "table.csv",
    "tables/tumours.csv",
    "tables/split.csv",
    *(f"DATA/luna16_tables/{name}.csv" for name in ("annotations", "annotations_excluded", "seriesuids")),
)


def parses(_, name, *arguments):
    typer.main.get_command(cli.app).commands[name].make_context(name, list(arguments))


def has_its_targets(_, *arguments):
    assert {each for each in arguments if "=" not in each} <= {*make_targets()}


def has_its_services(_, __, ___, *arguments):
    for service in (each for each in arguments if not each.startswith("-")):
        assert f"\n  {service}:\n" in (ROOT / "docker-compose.yml").read_text()


def installs_this_project(*words):
    assert words[2:] == (".",)


def has_its_module(_, __, name, *___):
    path = ROOT.joinpath(*name.split("."))
    assert path.with_suffix(".py").is_file() or (path / "__main__.py").is_file()


def has_its_script(_, path, *__):
    assert (ROOT / path).is_file()


NOT_RUN = {
    # The test has started its own server, on a free port.
    "lungmark serve ": parses,
    # These take from a minute to hours, and all but the first need public data.
    "lungmark compare-learners ": parses,
    "lungmark pretrain ": parses,
    "lungmark reproduce ": parses,
    "python -m benchmarks": has_its_module,
    "python -m scripts.": has_its_module,
    "python scripts/": has_its_script,
    # These install software, or run the tests themselves.
    "make ": has_its_targets,
    "pip install ": installs_this_project,
    "docker compose ": has_its_services,
}


def carry_out(folder, words, environment):
    command = " ".join([*words, ""])
    for start, check in NOT_RUN.items():
        if command.startswith(start):
            with contextlib.chdir(folder):
                check(*words)
            return ""
    assert words[0] == "lungmark", f"Add {words[0]} to TOOLS, or to NOT_RUN with a check"
    lungmark = Installation(folder)
    lungmark.environment = environment
    ran = lungmark.run(*words[1:])
    assert ran.returncode == 0, f"{command}: {ran.stderr}"
    return ran.stdout


def routes_in_the_prose():
    spans = (span for page in PAGES for span in code_spans(page))
    return {span.partition("?")[0] for span in spans if re.match("(GET|POST|PUT|PATCH|DELETE) /", span)}


def routes_of(schema):
    return {
        f"{method.upper()} " + re.sub("{.*?}", "{id}", path.removeprefix("/api/v1"))
        for path, methods in schema["paths"].items()
        for method in methods
    }


@pytest.fixture
def folder(chest, tmp_path):
    """The files that the examples name."""
    for name, scan in {
        "chest": chest(1),
        "prior": chest(1, StudyDate="20000101"),
        "archive": chest(2),
    }.items():
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            for path in scan.files:
                archive.write(path)
    uid = pydicom.dcmread(chest(2).files[0]).SeriesInstanceUID
    rows = [f"{uid},{x},{y},{z},{size}" for (x, y, z), size in chest(2).nodules]
    (tmp_path / "annotations.csv").write_text(
        "\n".join(["seriesuid,coordX,coordY,coordZ,diameter_mm", *rows])
    )
    for name in FOLDERS:
        (tmp_path / name).mkdir(parents=True)
    for name in FILES:
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason=f"one of {TOOLS} is not on the PATH")
def test_the_shell_examples_go_from_a_token_to_a_report_a_rollback_and_a_restored_backup(folder):
    with Installation(folder) as lungmark:
        lungmark.serve()
        script = "".join(examples("sh")).replace("http://127.0.0.1:8000", lungmark.url)
        printed = run_in_bash(
            script, folder, lungmark.environment | {"no_proxy": "*"}, partial(carry_out, folder)
        )

        client = lungmark.client()
        assert routes_in_the_prose() <= routes_of(client.get(f"{lungmark.url}/openapi.json").json())
        report = client.get("/reads/1/report.json").json()
        assert (report["signed_by"], len(report["nodules"])) == ("operator", 2)
        assert f"category {report['assessment']['category']}" in printed
        assert [run["status"] for run in client.get("/training-runs").json()["items"]] == ["succeeded"] * 2
        (promotion,) = client.get("/promotions").json()["items"]
        assert (promotion["model_id"], bool(promotion["rolled_back_at"])) == (2, True)
    assert (folder / "report.pdf").read_bytes().startswith(b"%PDF")
    assert any((folder / "restored-site").iterdir())


@pytest.mark.usefixtures("shortcuts")
def test_the_python_examples_find_a_nodule_and_learn(folder, chest):
    names = {}
    with contextlib.chdir(folder):
        for code in examples("python"):
            exec(code, names)

    best = names["flagged"][0].sphere.centre_mm
    assert any(math.dist(best, centre_mm) < size / 2 for centre_mm, size in chest(1).nodules)
    for called in (names["scores"] > 0.5, names["predicted"]):
        assert (called == names["truth"]).mean() > 0.8


def test_no_block_escapes_by_its_language():
    assert {language for page in PAGES for language, _ in blocks(page)} <= {"sh", "python", "nginx", "text"}
