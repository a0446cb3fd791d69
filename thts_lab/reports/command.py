"""`thts report`, from the folder to what is printed and written."""

import json
from pathlib import Path

from pydantic_core import to_json

from thts.errors import InputError, printable, refusing_os_errors
from thts.files import write_atomically
from thts_lab.interrupts import uninterrupted
from thts_lab.reports.analysis import Report, analyse
from thts_lab.reports.document import PLOTS_FOLDER
from thts_lab.reports.latex import to_latex
from thts_lab.reports.markdown import to_markdown
from thts_lab.reports.page import to_html
from thts_lab.reports.reading import Folder
from thts_lab.reports.sections import compose
from thts_lab.reports.spreadsheet import to_csv
from thts_lab.reports.terminal import show


def run_report(folder: Path, baseline: str | None, with_files: bool, as_json: bool) -> None:
    try:
        report = analyse(Folder(folder), baseline)
    except InputError as error:
        raise InputError(printable(str(error))) from None  # it may quote a name
    files = _files(report) if with_files else {}
    _write(folder, files)
    if as_json:
        # Pydantic knows these records, and json spells out every control code.
        print(json.dumps(json.loads(to_json(report, inf_nan_mode="null")) | {"files": list(files)}))
    else:
        wrote = f"Wrote {folder / 'report.html'}, and beside it .md, .tex, .csv and the plots."
        show(compose(report, {}), wrote if files else "")


def _files(report: Report) -> dict[str, bytes]:
    """By their paths in the folder. Plots come before the text that links to them."""
    from thts_lab.reports.plots import draw_plots  # Matplotlib takes a second to import

    document = compose(report, draw_plots(report))
    return {
        f"{PLOTS_FOLDER}/{plot.name}.{suffix}": content
        for section in document.sections
        for plot in section.plots
        for suffix, content in (("svg", plot.svg), ("png", plot.png))
    } | {
        "report.html": to_html(document).encode(),
        "report.md": to_markdown(document).encode(),
        "report.tex": to_latex(document).encode(),
        "report.csv": to_csv(report).encode("utf-8-sig"),  # the mark tells Excel the encoding
    }


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for path in (folder / name for name in [PLOTS_FOLDER, *files] if files):
        if path.is_symlink():
            raise InputError(f"{path} is a link, and the report would overwrite what it leads to.")
    with uninterrupted():
        for name, content in files.items():
            path = folder / name
            with refusing_os_errors("make", path.parent):
                path.parent.mkdir(exist_ok=True)
            write_atomically(path, content)
