"""The table in which tubes are described. Each change is saved and checked."""

from asyncio import to_thread
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from nicegui import ui

from scattergate.files.entry import Entry
from scattergate.files.record import checksum_of
from scattergate.interface import Interface
from scattergate.report.wording.numbers import counted
from scattergate_app.session import Session
from scattergate_app.sheets import FIRST_ROW, OpenSheet, unreadable
from scattergate_app.widgets.chooser import choose_file
from scattergate_app.widgets.messages import Alerts, box, message

_MEANINGS = {
    "batch": "One day's run. Batches are held out in turn, and are the replicates of a kill curve.",
    "control": "live for an untreated tube, dead for a killed one, or empty",
    "cfu_percent": "The plate count, in percent of the untreated",
    "colonies": "The colonies on the plate. With a dilution, they take the place of cfu_percent.",
    "stained": "no for a tube without the dye",
    "reference": "yes for the untreated tube that aligns its batch",
}


class _Table(ui.element, component="grid.js"):
    pass


class SheetEditor:
    """`on_check` is told, after each change, whether the sheet is free of problems."""

    def __init__(self, session: Session, path: Path, on_check: Callable[[bool], None], classes: str = "") -> None:
        self._session = session
        self._on_check = on_check
        self.sheet = OpenSheet(path)
        self._unreadable: dict[str, str] = {}
        self._alerts = Alerts()
        self._notes = box("stack").style("display: contents")
        with _Table().classes(classes) as self._table:
            ui.button("Add my table of counts or plate layout", on_click=self._join).props("outline")
        self._table.props.update(meanings=_MEANINGS, problems={}, loaded=0)
        self._table.on("edited", self._alerts.guarding(self._save))
        self._table.on("refused", lambda event: self._alerts.say(event.args["text"]))
        self._load()

    def _entries(self) -> list[Entry]:
        folder = self.sheet.path.parent
        return [Entry(Path(row["file"]).name, folder / row["file"], row.get("well", "")) for row in self.sheet.rows]

    def _load(self) -> None:
        rows = self.sheet.rows
        folders = [row["file"].split("/")[:-1] for row in rows]
        same_names = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
        self._table.props.update(
            columns=list(rows[0]) if rows else ["file"],
            rows=[list(row.values()) for row in rows],
            shared="".join(f"{names[0]}/" for names in same_names),
            loaded=self._table.props["loaded"] + 1,
        )
        self._show_thumbnails()

    def _show_thumbnails(self) -> None:
        addresses = []
        for entry in self._entries():
            key = checksum_of(ascii((entry.source, entry.well)).encode())
            self._session.thumbnails[key] = entry
            addresses.append(f"/thumbnails/{key}")
        self._table.props["thumbnails"] = addresses
        self._table.update()

    async def check_files(self) -> None:
        causes = await to_thread(unreadable, self._entries())
        self._unreadable = {self.sheet.rows[position]["file"]: cause for position, cause in causes.items()}
        await self._check()

    async def _save(self, event: Any) -> None:
        self._on_check(False)
        self.sheet.save(event.args["columns"], event.args["rows"])
        self._show_thumbnails()
        await self._check()

    async def _join(self) -> None:
        table = await choose_file(
            "Your table of counts, or your plate layout", self._session.project.data, (".csv", ".tsv", ".txt", ".xlsx")
        )
        if table is None:
            return

        async def join(_: Any) -> None:
            notes = self.sheet.add_table(table)
            self._load()
            await self._check()
            with self._notes:
                message(notes)

        await self._alerts.guarding(join)(None)

    async def _check(self) -> None:
        rows = self.sheet.rows
        columns = list(rows[0]) if rows else []
        by_cell = {}
        of_table = []
        for row, cells in enumerate(rows):
            if cells["file"] in self._unreadable:
                by_cell[f"{row},0"] = Interface.COMMAND_LINE.spell(self._unreadable[cells["file"]])
        for problem in await to_thread(self.sheet.problems):
            words = Interface.COMMAND_LINE.spell(problem.text)
            if problem.row is None:
                of_table.append(words[0].upper() + words[1:])
            else:
                column = columns.index(problem.column) if problem.column in columns else 0
                by_cell[f"{problem.row - FIRST_ROW},{column}"] = words
        if by_cell:
            marked = sorted({int(cell.partition(",")[0]) + 1 for cell in by_cell})
            of_table.append(
                f"To put right: {counted(len(by_cell), 'cell', 'cells')}, marked below from row {marked[0]} on."
            )
        self._table.props["problems"] = by_cell
        self._table.update()
        with self._notes.clear():
            message(of_table, "problem")
        self._on_check(not of_table)
