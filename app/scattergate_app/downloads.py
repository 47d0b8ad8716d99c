"""What the browser fetches beside the pages: the project's files, and thumbnails."""

from pathlib import Path
from urllib.parse import quote

from fastapi import FastAPI, HTTPException
from fastapi.responses import FileResponse, Response

from scattergate.errors import ScattergateError
from scattergate.files.entry import Entry
from scattergate_app.pictures import sample_thumbnail
from scattergate_app.project import Project
from scattergate_app.session import Session

_SHOWN_IN_THE_BROWSER = (".html", ".svg", ".png", ".pdf")


def file_address(project: Project, path: Path) -> str:
    """It names the project too, so that a browser never shows what it kept of another."""
    return f"/files/{project.key}/{quote(path.relative_to(project.home).as_posix())}"


def add_downloads(site: FastAPI, session: Session) -> None:
    @site.get("/files/{key}/{name:path}")
    def project_file(key: str, name: str) -> FileResponse:
        project = session.opened
        if project is None or key != project.key or "\0" in name:
            raise HTTPException(404)
        path = (project.home / name).resolve()
        if not path.is_relative_to(project.home.resolve()) or not path.is_file():
            raise HTTPException(404)
        headers = {"cache-control": "no-cache"}
        if path.suffix != ".pdf":
            # A project may come from a colleague, so nothing in it runs as part of our page.
            headers["content-security-policy"] = "sandbox"
        disposition = "inline" if path.suffix in _SHOWN_IN_THE_BROWSER else "attachment"
        return FileResponse(path, headers=headers, filename=path.name, content_disposition_type=disposition)

    @site.get("/thumbnails/{key}")
    def thumbnail(key: str) -> Response:
        entry: Entry | None = session.thumbnails.get(key)
        if entry is None:
            raise HTTPException(404)
        try:
            return Response(sample_thumbnail(entry.open()[0]), media_type="image/png")
        except ScattergateError as error:
            raise HTTPException(404) from error
