"""Every command and Python entry point at its usual size, and at ten times it."""

import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path

import flowkit
import numpy as np
import pandas as pd

import scattergate
from benchmarks.timing import SCATTERGATE, Task, peak_megabytes, process, seconds
from benchmarks.workloads import DYE, hierarchy, plate, wide_file
from scattergate.files.inputs import open_sample
from scattergate.simulate import CHANNELS, Strain, simulate_experiment, simulated_events
from scattergate_flowkit import add_gate, check_samples, drawn_gate, export_gatingml, load_gatingml, plot_gate


def _tasks(folder: Path, times: int, plain: Path, in_parent: Path) -> dict[str, Task]:
    new_folders = (folder / f"out{number}" for number in itertools.count())

    def command(*arguments: str | Path) -> Task:
        return process(*SCATTERGATE, *arguments, "--out", next(new_folders))

    sheet = simulate_experiment(folder / "sheet", seed=7, hours=(1, 3), events=33_000 * times)
    tolerances = [Strain(f"strain {number}", 1 + number / 100) for number in range(4 * times)]
    strains = simulate_experiment(
        folder / "strains", doses=(0, 8, 12, 16, 22, 30, 70), hours=(1,), events=10, strains=tolerances
    )
    one = wide_file(folder / "one.fcs", 1_000_000 * times)
    files = plate(folder / "plate", 96 * times, 10_000)
    tube = wide_file(folder / "tube.fcs", 100_000 * times)
    few = plate(folder / "few", 8 * times, 30_000)
    table = pd.DataFrame(open_sample(tube).events(CHANNELS), columns=CHANNELS)
    table.to_csv(folder / "events.csv", index=False)
    table[: 1_000 * times].to_csv(folder / "screened.csv", index=False)
    mostly_live = simulated_events(np.random.default_rng(0), 100_000 * times, 0.8)
    pd.DataFrame(mostly_live, columns=CHANNELS).to_csv(folder / "mostly-live.csv", index=False)
    (gates,) = export_gatingml(hierarchy(10), folder / "gates.xml")
    many = hierarchy(50 * times)
    (many_gates,) = export_gatingml(many, folder / "many.xml")
    scattergate.train(sorted(few.iterdir())[:4], dye=DYE, out=folder / "dye")
    model = scattergate.load(plain)
    singlets = scattergate.load(in_parent)
    session = flowkit.Session(hierarchy(10), [flowkit.Sample(path, sample_id=path.name) for path in few.iterdir()])
    shown = flowkit.Session(hierarchy(10), flowkit.Sample(tube, sample_id="tube"))
    add_gate(shown, singlets)
    commands = {
        "`train`, 1M events in 30 files": command("train", sheet),
        "`train --dye`, 8 files": command("train", few, "--dye", DYE),
        "`train`, a table of 100,000 events": command("train", folder / "events.csv", "--dye", DYE),
        "`propose`, a table of 100,000 events": command("propose", folder / "mostly-live.csv"),
        "`screen`, 1,000 events": command("screen", folder / "screened.csv", "--dye", DYE),
        "`apply`, 1M events": command("apply", plain, one),
        "`apply` in a parent, 1M events": command("apply", in_parent, one),
        "`apply --fcs --clr`, 1M events": command("apply", plain, one, "--fcs", "--clr"),
        "`apply`, 96 files": command("apply", plain, files),
        "`apply` in a parent, 96 files": command("apply", in_parent, files),
        "`apply` with a model from a dye, 96 files": command("apply", folder / "dye" / "gate.onnx", files),
        "`apply --report`, 96 files": command("apply", plain, files, "--report"),
        "`apply`, a table of 100,000 events": command("apply", plain, folder / "events.csv"),
        "`apply --gates --medians`, 96 files": command(
            "apply", in_parent, files, "--gates", gates, "--medians", "FL1-A"
        ),
        "`sheet`, 96 files": process(*SCATTERGATE, "sheet", files, "--out", folder / "drafted.csv"),
        "`curves`, 4 strains on 3 days": command("curves", strains, "--dose", "ethanol_percent"),
        "`evaluate`, 8 files": command("evaluate", plain, few, "--dye", DYE),
        "`add-gate`, 8 files": command("add-gate", in_parent, gates, few, "--parent", "Singlets"),
        "`add-gate --portable`, 8 files": command(
            "add-gate", in_parent, gates, few, "--parent", "Singlets", "--portable"
        ),
        "`add-gate --polygons 3`, 8 files": command(
            "add-gate", in_parent, gates, few, "--parent", "Singlets", "--polygons", "3"
        ),
        "`inspect`, 1M events": process(*SCATTERGATE, "inspect", one),
    }
    in_core: dict[str, Task] = {
        "`predict`, a DataFrame of 100,000 events": lambda: model.predict(table),
        "`aligned_to`, 100,000 events": lambda: model.aligned_to(tube),
    }
    in_flowkit: dict[str, Task] = {
        "`add_gate`, 8 samples": lambda: add_gate(session, singlets, adopt_children=True),
        "`check_samples`, 8 samples": lambda: check_samples(session),
        "`plot_gate`, 100,000 events": lambda: plot_gate(shown, "tube"),
        "`add_gate`, 50 gates": lambda: add_gate(many, singlets, adopt_children=True),
        "`export_gatingml`, 50 gates": lambda: export_gatingml(many, folder / "exported.xml"),
        "`load_gatingml`, 50 gates": lambda: load_gatingml(many_gates),
    }
    return commands | in_core | in_flowkit


def scaling(folder: Path) -> Iterator[str]:
    (gates,) = export_gatingml(hierarchy(1), folder / "gates.xml")
    sheet = simulate_experiment(folder / "simulated")
    plain = scattergate.train(sheet, parent="root").save(folder / "plain")[0]
    in_parent = scattergate.train(sheet, parent=drawn_gate(gates, "Singlets")).save(folder / "parent")[0]
    with warnings.catch_warnings(action="ignore"):
        usual, large = (_tasks(folder / str(times), times, plain, in_parent) for times in (1, 10))
        for job in usual:
            yield f"| {job} | {seconds(usual[job]):.2g} s | {seconds(large[job]):.2g} s |"
    for job, model in ("`apply`", plain), ("`apply` in a parent", in_parent):
        commands = (
            (*SCATTERGATE, "apply", model, folder / size / "one.fcs", "--out", folder / "out", "--force")
            for size in ("1", "10")
        )
        yield (
            f"| {job}, 1M events by 20, peak memory | "
            + " | ".join(f"{peak_megabytes(*c):.0f} MB" for c in commands)
            + " |"
        )
    yield f"| `demo` | {seconds(process(*SCATTERGATE, 'demo', '--out', folder / 'demo')):.2g} s | |"
