"""The app in a real browser. Each step's command is run again on the command line, and must give the same files."""

import os
import shlex
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import scattergate
from benchmarks.browser import MISSING, User, chromium, open_browser, running_app
from helpers import files_in, read_csv, tube

pytestmark = [pytest.mark.slow, pytest.mark.browser]


@pytest.fixture(scope="module")
def browser():
    if not chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(MISSING)
    with open_browser() as opened:
        yield opened


@pytest.fixture
def user(browser, tmp_path):
    with running_app(tmp_path) as (address, _):
        visitor = User(browser, address)
        yield visitor
        assert visitor.problems == [] and "went wrong" not in visitor.page.inner_text("body")
        visitor.page.context.close()


@pytest.fixture
def repeats(cli, monkeypatch):
    def check(home, command, *names):
        monkeypatch.chdir(home)
        _, *arguments, out = shlex.split(command)
        code, printed = cli(*arguments, f"again-{out}")
        assert code == 0, printed
        for name in names:
            assert (home / out / name).read_bytes() == (home / f"again-{out}" / name).read_bytes(), name
        return printed

    return check


def open_copy(user, source, folder, leaving_out=()):
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns(*leaving_out))
    with user.new_screen():
        user.choose_path("Choose a folder", folder)
    return folder / "scattergate-project"


def run_job(user, button):
    command = user.command
    with user.new_screen():
        user.page.get_by_role("button", name=button, exact=True).click()
    return command


def test_the_yeast_route_from_bare_files_to_a_figure_and_a_gate(user, data, repeats, tmp_path):
    source = data / "yeast-glabrata"
    home = open_copy(user, source, tmp_path / "yeast", ["samples.csv"])
    user.sees("24 tubes in 3 batches")
    expect(user.page.locator(".grid img").first).to_have_js_property("naturalWidth", 64)
    heading = user.page.get_by_label("Heading").nth(3)
    heading.fill("dye")
    heading.press("Tab")
    truth = pd.read_csv(source / "samples.csv").set_index("file")
    ordered = truth.loc[[row["file"].removeprefix("../") for row in read_csv(home / "samples.csv")]]
    user.cell("control", 1).click()
    user.paste(ordered[["control", "cfu_percent"]].to_csv(sep="\t", header=False, index=False, lineterminator="\r\n"))
    expect(user.cell("cfu_percent", 24)).to_have_value("0.0")
    user.go("Next:")
    user.sees("Singlets: 98")
    user.go("Next:")
    user.sees("12treated tubes with a plate count")
    user.go("Next:")
    printed = repeats(home, run_job(user, "Train"), "gate.onnx", "validation.csv")
    assert user.page.locator(".verdict").inner_text().split("\n") == printed.split("\n")[:2]

    user.go("Next:")
    kept = user.page.locator(".figure").nth(1).inner_text()
    user.go("Next:")
    user.go("Use the tubes of step 2")
    repeats(home, run_job(user, "Apply"), "summary.csv")
    assert kept == f"{float(read_csv(home / 'results-1' / 'summary.csv')[0]['live_percent']):.1f}%"
    user.sees("24 samples: 24 ok")
    user.click("Kill curves", "tab")
    user.click("Fit kill curves")
    user.sees("that kills half (LD50) is")
    printed = repeats(home, user.page.locator(".main code").inner_text(), "ld50.csv", "curves.pdf")
    user.sees(printed.split("\n")[0])
    user.go("Next:")
    repeats(home, run_job(user, "Export the gate"), "gates.xml", "populations_wide.csv")
    with user.page.expect_download() as download:
        user.click("populations_wide.xlsx", "link")
    assert download.value.path().read_bytes() == (home / "export-1" / "populations_wide.xlsx").read_bytes()
    inputs = {name: content for name, content in files_in(home.parent).items() if "/" not in name}
    assert inputs == {path.name: path.read_bytes() for path in source.glob("*.fcs")}


def test_the_dye_route_with_a_workspace_and_a_moved_threshold(user, data, repeats, tmp_path):
    home = open_copy(user, data / "dye-panels" / "fortessa-pbmc", tmp_path / "pbmc")
    user.go("Next:")
    user.go("A population of gates.wsp", "radio")
    user.pick("Population", "Cells")
    user.sees("events in the population")
    user.go("Next:")
    user.go("A viability dye", "radio")
    user.page.locator(".q-select").click()
    user.click("525/50Violet-A", "option")
    user.sees("This level was found")
    found = float(user.page.get_by_label("Level", exact=True).input_value())
    with user.redraw():
        user.drag(user.page.locator("circle.handle"), 0, -8)
    level = float(user.page.get_by_label("Level", exact=True).input_value())
    assert found < level < 2 * found
    user.go("Next:")
    command = run_job(user, "Train")
    assert f">{level:g}" in command
    repeats(home, command, "gate.onnx", "validation.csv")

    user.go("Next:")
    before = user.page.locator(".figure").all_inner_texts()
    user.page.locator(".q-slider__track-container").focus()
    for _ in range(48):
        with user.redraw():
            user.page.keyboard.press("ArrowRight")
    user.sees("at least 0.98")
    after = user.page.locator(".figure").all_inner_texts()
    assert int(after[0].replace(",", "")) < int(before[0].replace(",", ""))
    run_job(user, "Save as a new model")
    first, second = (scattergate.load(home / f"model-{number}" / "gate.onnx") for number in (1, 2))
    scores = second.card.validation.scores
    assert (first.threshold, second.threshold) == pytest.approx((0.5, 0.98))
    assert after[-2:] == [f"{scores.precision:.1%}", f"{scores.recall:.1%}"]
    user.step("Export")
    repeats(home, run_job(user, "Export the gate"), "populations.csv", "populations_wide.csv")
    assert b"P_live" in (home / "export-1" / "gates.wsp").read_bytes()


def test_a_drawn_live_gate_labels_the_cells_and_ours_takes_its_place_in_new_tubes(user, data, repeats, tmp_path):
    home = open_copy(user, data / "t-cells", tmp_path / "cells")
    user.sees("It leaves out Activation_20.fcs")
    user.go("Next:")
    user.go("A population of full-hierarchy.xml", "radio")
    user.pick("Population", "Cells/Singlets")
    user.sees("events in the population")
    user.go("Next:")
    user.go("A live gate", "radio")
    user.pick("The gate that holds", "Cells/Singlets/LiveDye")
    user.sees("--live-gate")
    user.go("Next:")
    run_job(user, "Train")
    user.sees("dropping the dye is not safe for")
    user.go("Next:")
    user.sees("purity on held-out events")
    (tmp_path / "new").mkdir()
    shutil.copy(data / "t-cells" / "Activation_20.fcs", tmp_path / "new")
    (tmp_path / "new" / "broken.fcs").write_text("no")
    (tmp_path / "doses.csv").write_text("file,antigen\nActivation_20,500\n")
    user.go("Next:")
    with user.new_screen():
        user.choose_path("Choose a folder of new tubes", tmp_path / "new")
    user.choose_path("Add my table", tmp_path / "doses.csv")
    expect(user.cell("antigen", 1)).to_have_value("500")
    user.click("Leave out row 2")
    expect(user.page.locator("td.wrong")).to_have_count(0)
    repeats(home, run_job(user, "Apply"), "populations_wide.csv")
    (row,) = read_csv(home / "results-1" / "populations_wide.csv")
    assert row["antigen"] == "500" and int(row["Cells/Singlets/Live/T/CD8 count"]) > 1_000


def test_a_proposal_inside_a_gate_that_was_redrawn(user, data, repeats, tmp_path):
    home = open_copy(user, data / "dye-panels" / "fortessa-spleen", tmp_path / "spleen", ["*.csv", "*.xml"])
    user.go("Next:")
    user.click("Redraw Cells")
    user.sees("Click each corner")
    plot = user.page.locator("svg.plot").first
    size = plot.bounding_box()["width"]
    for x, y in (0.22, 0.85), (0.9, 0.85), (0.9, 0.1), (0.2, 0.1):
        plot.click(position={"x": x * size, "y": y * size})
    with user.redraw():
        user.page.keyboard.press("Enter")
    expect(plot.locator("circle.handle")).to_have_count(4)
    user.go("Next:")
    user.go("Nothing: propose", "radio")
    user.go("Next:")
    command = run_job(user, "Train")
    assert command == "scattergate propose samples.csv --gates gates.xml --parent Singlets --out model-1"
    repeats(home, command, "gate.onnx", "validation.csv")
    assert len(scattergate.load(home / "model-1" / "gate.onnx").card.parent.shapes[0].vertices) == 4
    user.sees("a proposal that no stain has checked")
    user.step("Export")
    user.click("For a sorter", "radio")
    user.sees("--polygons 3")
    run_job(user, "Export the gate")
    assert "Live_part2" in (home / "export-1" / "gates.xml").read_text()


def test_work_outlasts_a_cancel_a_closed_tab_and_a_crash(browser, tmp_path):
    home = tmp_path / "scattergate-simulated" / "scattergate-project"
    with running_app(tmp_path) as (address, process):
        user = User(browser, address)
        user.go("Open the demo")
        user.sees("simulated")
        user.step("Check the cells")
        user.page.locator("circle.handle").first.focus()
        with user.redraw():
            user.page.keyboard.press("Shift+ArrowRight")
        share = user.page.get_by_text("Cells: ").inner_text()
        user.step("Train")
        user.click("Train")
        user.click("Cancel")
        user.sees("Cancelled. Nothing was saved.")
        assert not (home / "model-1").exists()
        user.click("Train")
        user.sees("You can close this tab")
        expect(user.page.get_by_role("button", name="Cancel")).to_be_visible()
        user.page.context.close()
        user = User(browser, address)
        user.step("Train")
        user.sees("This model gates live cells")
        process.kill()
    with running_app(tmp_path, home.parent) as (address, _):
        user = User(browser, address)
        user.step("Check the cells")
        user.sees(share)
        user.step("Describe tubes")
        user.cell("hours", 1).fill("0.4")
        user.cell("hours", 2).click()
        user.step("Train")
        user.sees("This model was trained on simulated data")
        user.sees("have changed since this model was trained")
        user.page.context.close()


def test_the_table_shows_problems_in_place_keeps_text_as_text_and_loses_nothing(user, tmp_path):
    hostile = "<img src=x onerror=alert(1)>"
    for name in f"{hostile}.fcs", "b.fcs", "c.fcs":
        tube(tmp_path / "in" / name, events=500)
    (tmp_path / "in" / "broken.fcs").write_text("no")
    user.page.get_by_label("Or paste its path").fill(str(tmp_path / "nowhere"))
    user.page.keyboard.press("Enter")
    user.sees("nowhere is not a folder")
    sheet = open_copy(user, tmp_path / "in", tmp_path / "copy") / "samples.csv"
    user.sees(f"{hostile}.fcs")
    expect(user.page.locator("tbody tr").nth(2)).to_contain_text("broken.fcs is not an FCS")
    user.click("Leave out row 3")
    user.cell("control", 1).fill(hostile)
    expect(user.page.locator("td.wrong")).to_have_text(
        f'control is "{hostile}". Write live or dead, or leave it empty.'
    )
    user.cell("control", 1).fill("live")
    user.page.keyboard.press("Control+d")
    expect(user.page.locator("td.wrong")).to_have_count(0)
    assert [row["control"] for row in read_csv(sheet)] == ["live"] * 3
    user.paste("1\n2\n3\n4\n")
    user.sees("Nothing was pasted: that is 4 rows")

    sheet.write_text(sheet.read_text().replace("live", "dead"))
    user.cell("cfu_percent", 1).fill("5")
    user.sees("was changed in another tab or program")
    assert [row["control"] for row in read_csv(sheet)] == ["dead"] * 3
    user.step("Train")
    user.click("Train")
    user.sees("No usable sample is a live control")
    user.step("Export")
    user.sees("There is no gate to export yet")
    assert user.page.locator("img[src=x]").count() == 0
