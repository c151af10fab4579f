"""`site`."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from kbtool.cli import options
from kbtool.cli.progress import delayed_progress
from kbtool.cli.terminal import counted, plain, remark
from kbtool.model import KbtoolError


def site(
    context: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="Where to write it. Default: site/ at the record's root."),
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The site's name. Default: the title of the README.")
    ] = None,
    include_ignored: Annotated[
        bool, typer.Option("--include-ignored", help="Also publish the files that git ignores.")
    ] = False,
    serve: Annotated[bool, typer.Option("--serve", help="Then serve it, to this machine only.")] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="For --serve; 0 takes a free one.")
    ] = 8000,
) -> None:
    """The site works from any path prefix and straight from disk. Building again removes pages that
    are gone. A folder that holds anything else is refused."""
    from kbtool.publish.site.build import build_site

    if not serve and (source := context.get_parameter_source("port")) and source.name != "DEFAULT":
        raise KbtoolError("--port is for --serve. Add --serve, or leave --port out.")
    record = options.current_record()
    with delayed_progress("Building the site") as progress:
        built = build_site(record.knowledge, folder, title, progress, include_ignored=include_ignored)
    removed = f", and removed {counted(built.removed, 'old file')}" if built.removed else ""
    remark(f"Wrote {counted(built.pages, 'page')}{removed}.")
    if built.ignored:
        count = counted(len(built.ignored), "file")
        remark(f"Left out {count} that git ignores, which --include-ignored would publish:")
        remark("\n".join(f"  {plain(path)}" for path in built.ignored))
    if not serve:
        print(plain(str(built.folder / "index.html")))
        return
    from kbtool.publish.site.serve import LOOPBACK, local_server

    with local_server(built.folder, port) as server, suppress(KeyboardInterrupt):
        print(f"http://{LOOPBACK}:{server.server_port}/", flush=True)
        remark("Serving until Ctrl-C.")
        server.serve_forever()
