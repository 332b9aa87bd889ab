"""Executes notebooks. `python -m tests.notebooks.execute` stores fresh outputs in all of them."""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def execute(notebook):
    """Gives the notebook fresh outputs, less what only reports progress."""
    # With no folders to search, the only kernel is this interpreter's own.
    kernels = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, km=kernels, timeout=120, record_timing=False, store_widget_state=False)
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    with tempfile.TemporaryDirectory() as folder:
        client.execute(cwd=folder, env=environment, cleanup_kc=True)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_progress(output)]
    return notebook


def _is_progress(output):
    if output.get("name") == "stderr":
        return output.text.startswith(("\r", "Compiling the engine")) and "Warning" not in output.text
    return "application/vnd.jupyter.widget-view+json" in output.get("data", {})


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or NOTEBOOKS):
        nbformat.write(execute(nbformat.read(path, as_version=4)), path)
        print(f"Executed {path.name}")
