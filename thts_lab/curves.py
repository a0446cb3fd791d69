"""The training curves: a CSV log beside the checkpoint, and a plot of it."""

import csv
import io
import math
from pathlib import Path

from asnets.epoch import Epoch
from thts.errors import InputError, unknown_name
from thts.files import write_atomically

_FORMATS = ("png", "svg", "pdf")
_SECONDS_BETWEEN_PLOTS = 30
_PANELS = {
    "Loss": {"policy_loss": "policy", "value_loss": "value head"},
    "Share": {"agreement": "agrees with the teacher", "coverage": "wins alone in validation"},
    "Problems": {"problems": "in the lessons", "guided_problems": "taught by the guided planner"},
}

Row = dict[str, float | None]


def log_of(checkpoint: Path) -> Path:
    return checkpoint.with_name(f"{checkpoint.name}.csv")


class Curves:
    """They go on from the `earlier` log, if there is one."""

    def __init__(self, log: Path, plot: Path | None, earlier: Path | None) -> None:
        if plot and plot.suffix[1:].lower() not in _FORMATS:
            raise unknown_name("plot format", plot.suffix[1:], _FORMATS)
        if log.exists():
            _read(log)  # so that no other file is written over
        self._log, self._plot = log, plot
        self._rows = _read(earlier) if earlier and earlier.exists() else []
        last = self._rows[-1] if self._rows else {}
        self._offsets = {key: last.get(key) or 0 for key in ("epoch", "seconds")}
        self._plotted_at = -math.inf

    def add(self, epoch: Epoch) -> None:
        row = epoch._asdict()
        self._rows.append(row | {key: row[key] + start for key, start in self._offsets.items()})
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(Epoch._fields)
        writer.writerows([_cell(row[key]) for key in Epoch._fields] for row in self._rows)
        write_atomically(self._log, text.getvalue().encode())
        if epoch.seconds > self._plotted_at + _SECONDS_BETWEEN_PLOTS:
            self._plotted_at = epoch.seconds
            self.draw()

    def draw(self) -> None:
        if self._plot is None:
            return
        from matplotlib.figure import Figure  # it takes a second to import

        figure = Figure(figsize=(7, 8), layout="constrained")
        panels = figure.subplots(len(_PANELS), sharex=True)
        seconds = self._column("seconds")
        for axes, (title, lines) in zip(panels, _PANELS.items(), strict=True):
            for key, label in lines.items():
                axes.plot(seconds, self._column(key), marker=".", label=label)
            axes.set_ylabel(title)
            axes.set_ylim(bottom=0)
            axes.legend()
        panels[-1].set_xlabel("Seconds of training")
        image = io.BytesIO()
        figure.savefig(image, format=self._plot.suffix[1:].lower())
        write_atomically(self._plot, image.getvalue())

    def _column(self, key: str) -> list[float]:
        return [math.nan if (value := row[key]) is None else value for row in self._rows]


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:.7g}"


def _read(log: Path) -> list[Row]:
    try:
        rows = csv.DictReader(io.StringIO(log.read_text(encoding="utf-8-sig")))
        return [
            {key: float(row[key]) if row[key] else None for key in Epoch._fields}
            for row in rows
            if any(row.values())
        ]
    except (OSError, KeyError, ValueError, csv.Error):
        raise InputError(
            f"{log} is not a log as thts train writes it. Move it away to start new curves."
        ) from None
