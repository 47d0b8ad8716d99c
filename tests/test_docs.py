"""The README's and the docs' commands and code, and the examples, run as they are written."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import scattergate
import scattergate_flowkit
from manual import messages
from scattergate.model.reasons import SampleReason
from scattergate.training.notes import Withheld
from scattergate_cli.arguments import parser
from scattergate_cli.main import main
from scattergate_flowkit.reasons import SkipReason

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
pytestmark = pytest.mark.filterwarnings("ignore::scattergate.ScattergateWarning")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "scattergate-demo"
    assert main(["demo", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def after_demo(demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / demo.name)
    monkeypatch.chdir(tmp_path)
    return tmp_path / demo.name


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs_and_its_links_lead_somewhere(page, after_demo, cli, monkeypatch):
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for line in code.replace("\\\n", " ").splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            if program == "cd":
                monkeypatch.chdir(arguments[0])
            # Installing, testing, benchmarking and the app have their own checks.
            elif program in ("scattergate", "./run.sh") and arguments[0] not in ("test", "app"):
                code, printed = cli(*arguments)
                assert code == 0, printed
    links = [link.partition("#")[0] for link in re.findall(r"\]\(([^)]+)\)", text) if "://" not in link]
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_option_is_documented():
    commands = next(action for action in parser()._actions if action.dest == "command").choices
    options = {option for command in commands.values() for option in command._option_string_actions} - {"-h", "--help"}
    assert options <= set(re.findall(r"--[\w-]+", (ROOT / "docs" / "commands.md").read_text()))


def test_the_page_of_messages_has_every_reason_in_todays_words():
    kinds = {*SampleReason.__subclasses__(), *SkipReason.__subclasses__(), *Withheld.__subclasses__()} - {SkipReason}
    assert {type(example.reason) for example in messages.EXAMPLES} == kinds
    assert messages.PAGE.read_text(encoding="utf-8") == messages.page(), "Run: python -m manual.messages"


def test_the_reference_has_every_public_function():
    page = (ROOT / "docs" / "api.md").read_text()
    for package in scattergate, scattergate_flowkit:
        functions = [name for name in package.__all__ if name.islower()]
        assert [name for name in functions if f".{name}\n" not in page] == []


def test_the_demo_replaces_nothing_but_its_own_files(cli, tmp_path):
    (tmp_path / "gates.xml").write_text("mine")
    assert cli("demo", "--out", tmp_path)[0] == 2 and (tmp_path / "gates.xml").read_text() == "mine"


@pytest.mark.slow
def test_the_demo_is_shown_again_as_it_is_and_keeps_an_edit(cli, after_demo):
    stamps = {path: path.stat().st_mtime_ns for path in after_demo.rglob("*.*")}
    code, printed = cli("demo")
    assert code == 0 and "Live" in printed and stamps == {path: path.stat().st_mtime_ns for path in stamps}
    (after_demo / "data" / "samples.csv").write_text("mine")
    assert cli("demo")[0] == cli("demo", "--force")[0] == 2
    assert (after_demo / "data" / "samples.csv").read_text() == "mine"


@pytest.fixture
def example(monkeypatch, capsys, after_demo):
    def call(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out

    return call


@pytest.mark.slow
def test_the_examples_run_on_simulated_data(example, after_demo):
    assert example("plate_counts.py").count("simulated_day") == 30
    assert "'auc': 0.9" in example("stain_once.py")
    files = after_demo.glob("data/new-day/*.fcs")
    assert (
        example("add_to_workspace.py", after_demo / "gate.onnx", after_demo / "data/drawn.xml", *files).count(" Live ")
        == 4
    )


@pytest.mark.slow
def test_the_examples_run_on_real_data(example, data, real_hierarchy):
    source, drawn, model = real_hierarchy
    assert " Live " in example("add_to_workspace.py", model, drawn, source)
    assert "'auc': 0.9" in example("stain_once.py", data / "hct116/train.csv", data / "hct116/test.csv")
