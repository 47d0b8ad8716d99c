"""The commands and their options."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from scattergate.version import VERSION

_FILTER_DEFAULTS = {"--min-accuracy": 0.9, "--max-deviation": 0.1, "--min-precision": 0.91, "--min-recall": 0.91}


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="scattergate", description="A live/dead gate for flow cytometry, from light scatter alone."
    )
    top.add_argument("--version", action="version", version=f"scattergate {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    _app(command("app", "do all this on a page in your browser"))
    _demo(command("demo", "simulate an experiment, train on it, and gate it in FlowKit"))
    _sheet(command("sheet", "start a sheet from folders of FCS files, and your own tables"))
    _train(command("train", "learn a gate from controls and plate counts, or from labelled events"))
    _propose(command("propose", "propose a gate for animal cells that had no dye and no controls"))
    _apply(command("apply", "give each sample its live percent and viability"))
    _curves(command("curves", "fit kill curves: what dose kills half, and do groups differ"))
    _evaluate(command("evaluate", "score a model against a stain and plate counts"))
    _screen(command("screen", "compare model families by cross-validation, and keep the best"))
    _add_gate(command("add-gate", "put the gate into Gating-ML or a FlowJo workspace, for other tools"))
    _inspect(command("inspect", "describe a model or an FCS file"))
    return top


def _app(command: ArgumentParser) -> None:
    command.add_argument("folder", type=Path, nargs="?", metavar="FOLDER", help="open this folder of FCS files at once")
    command.add_argument("--no-browser", action="store_true", help="only print the page's address")


def _demo(command: ArgumentParser) -> None:
    command.add_argument(
        "--out", type=Path, default=Path("scattergate-demo"), metavar="DIR", help="default: scattergate-demo"
    )
    _force_option(command)


def _sheet(command: ArgumentParser) -> None:
    command.add_argument("folders", nargs="+", metavar="FOLDER", help="their subfolders are searched too")
    command.add_argument("--out", type=Path, required=True, metavar="FILE", help="the sheet, such as samples.csv")
    command.add_argument(
        "--join", action="append", default=[], metavar="TABLE", help="add your table of counts, or a plate layout"
    )
    command.add_argument("--force", action="store_true", help="replace --out, with whatever you have typed into it")


def _propose(command: ArgumentParser) -> None:
    _sample_options(command)
    _parent_options(command)
    command.add_argument("--seed", type=_seed, default=0, metavar="N", help="the same seed gives the same model")
    command.add_argument("--channels", nargs="+", metavar="NAME", help="default: the scatter that all samples have")
    command.add_argument(
        "--threshold", type=float, metavar="P", help="keep cells from this live probability; default: 0.5"
    )


def _train(command: ArgumentParser) -> None:
    _propose(command)
    _label_options(command)
    command.add_argument(
        "--extra-channels", nargs="+", metavar="NAME", help="also read these detectors, which carry no stain"
    )
    command.add_argument("--precision", type=float, metavar="SHARE", help="set the threshold for this live precision")
    command.add_argument("--recall", type=float, metavar="SHARE", help="set the threshold for this live recall")


def _apply(command: ArgumentParser) -> None:
    _model_options(command)
    _sample_options(command)
    _parent_options(command)
    _population_options(command)
    command.add_argument("--fcs", action="store_true", help="write copies of the files with P_live appended")
    command.add_argument("--clr", action="store_true", help="write each event's class probabilities as CLR files")
    command.add_argument("--report", action="store_true", help="write report.html")
    command.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, whose workers see the same files"
    )


def _curves(command: ArgumentParser) -> None:
    command.add_argument("table", type=Path, metavar="TABLE", help="a summary.csv, or any table with plate counts")
    _folder_options(command)
    command.add_argument("--dose", metavar="COLUMN", help="the doses")
    command.add_argument("--time", metavar="COLUMN", help="the times; without --dose, curves run over them")
    _list_option(command, "--by", "COLUMN", "a curve for each value, such as each strain")
    command.add_argument("--batch", metavar="COLUMN", help="the replicates, if they are not headed batch")
    _list_option(command, "--ignore", "COLUMN", "these only tell repeats apart, and name no group")
    command.add_argument("--source", choices=["plates", "estimates"], help="default: the one with more figures")


def _evaluate(command: ArgumentParser) -> None:
    _model_options(command)
    _sample_options(command)
    _parent_options(command)
    _label_options(command)


def _screen(command: ArgumentParser) -> None:
    _train(command)
    command.add_argument("--full-grid", action="store_true", help="try all 900 two-layer MLPs, as the paper did (slow)")
    for option, default in _FILTER_DEFAULTS.items():
        command.add_argument(option, type=float, default=default, metavar="SHARE", help=f"filter; default: {default}")


def _add_gate(command: ArgumentParser) -> None:
    _model_options(command)
    command.add_argument("gates", type=Path, metavar="GATES", help="Gating-ML or a FlowJo workspace")
    _sample_options(command)
    command.add_argument("--parent", required=True, metavar="NAME", help='the gate to hang it under, or "root"')
    command.add_argument("--name", default="Live", help="default: Live")
    _population_options(command)
    command.add_argument("--group", metavar="NAME", help="only the samples of this workspace group")
    command.add_argument(
        "--portable", action="store_true", help="mimic it with polygons, which need no annotated files"
    )
    command.add_argument("--polygons", type=int, metavar="N", help="mimic it with a chain of 1 to 4, for a sorter")


def _inspect(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="MODEL_OR_FCS")
    command.add_argument("--json", action="store_true", help="print JSON")


def _seed(text: str) -> int:
    if not text.isdigit() or int(text) >= 2**32:
        raise ArgumentTypeError("give a whole number from 0 to 4294967295")
    return int(text)


def _force_option(command: ArgumentParser) -> None:
    command.add_argument(
        "--force", action="store_true", help="replace the earlier run in --out, unless one of its files was edited"
    )


def _list_option(command: ArgumentParser, option: str, item: str, purpose: str) -> None:
    command.add_argument(option, nargs="+", action="extend", default=[], metavar=item, help=purpose)


def _folder_options(command: ArgumentParser) -> None:
    command.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    _force_option(command)


def _sample_options(command: ArgumentParser) -> None:
    command.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="FCS files, folders of them, sheets or event tables"
    )
    _folder_options(command)
    command.add_argument(
        "--scale-values", action="store_true", help="whole numbers below 1024 in a table are real scatter"
    )


def _parent_options(command: ArgumentParser) -> None:
    command.add_argument("--gates", type=Path, metavar="FILE", help="Gating-ML or a FlowJo workspace")
    command.add_argument(
        "--parent", metavar="NAME", help='the population in --gates to work in, or "root" for all events'
    )


def _population_options(command: ArgumentParser) -> None:
    command.add_argument("--adopt-children", action="store_true", help="move the parent's children under our gate")
    command.add_argument("--replace", metavar="GATE", help="remove this gate, and move its children under ours")
    _list_option(command, "--medians", "CHANNEL", "give each population's median in these channels")


def _label_options(command: ArgumentParser) -> None:
    group = command.add_argument_group("labels for each event")
    group.add_argument(
        "--dye",
        action="append",
        default=[],
        metavar="CHANNEL[>LEVEL]",
        help="above the level is dead; twice: Annexin V, PI",
    )
    group.add_argument("--live-gate", metavar="NAME", help="the population in --gates that is live")
    group.add_argument("--label", metavar="COLUMN", help="a column of two or three values")
    group.add_argument("--live", metavar="VALUE", help="the value in --label that means live")


def _model_options(command: ArgumentParser) -> None:
    command.add_argument("model", type=Path, metavar="MODEL", help="a gate.onnx")
    command.add_argument(
        "--reference", type=Path, metavar="FILE", help="this run's untreated tube, to align and test it by"
    )
    command.add_argument("--allow-unfamiliar", action="store_true", help="gate unfamiliar samples, without a viability")
