"""Prints the result of an analysis, and saves it for `--out`."""

import io
from collections.abc import Callable
from typing import Annotated, Any

import typer

from sim.folders import check_output_folder, write_files
from sim.text import write_csv

Out = Annotated[
    str | None, typer.Option("--out", metavar="DIR", help="Write the table and chart to this new folder.")
]


def show(
    analyse: Callable[[], Any], out: str | None, more: Callable[[Any], dict[str, bytes]] | None = None
) -> None:
    """Check the folder, analyse, print the result, and save its text, its `table` and its `plot()`.

    `more` gives any other files to save for the result, by name.
    """
    folder = None if out is None else check_output_folder(out, contents="It will hold table.csv.")
    result = analyse()
    print(result)
    if folder is not None:
        write_csv(result.table, table := io.BytesIO())
        result.plot().figure.savefig(chart := io.BytesIO(), format="png", dpi=150, bbox_inches="tight")
        files = {
            "result.txt": f"{result}\n".encode(),
            "table.csv": table.getvalue(),
            "chart.png": chart.getvalue(),
            **(more(result) if more else {}),
        }
        write_files({folder / name: content for name, content in files.items()})
        print(f"Saved in {out}: {', '.join(files)}")
