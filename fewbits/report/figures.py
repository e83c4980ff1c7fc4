"""The report's charts. None shows any of the data itself."""

import io
import warnings
from collections.abc import Container, Iterable, Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from fewbits.data.parts import TEST
from fewbits.evaluation import curves
from fewbits.report.findings import Cell, Findings, ImageFindings, TextFindings
from fewbits.report.lossless import LosslessFindings
from fewbits.report.rows import measure_of
from fewbits.training.history import History

_STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "font.size": 9.5,
    "text.parse_math": False,  # A user's file name may hold dollar signs.
}
_BLUE, _GREY = "#1660b8", "#a0a4ab"
_OTHERS = {
    curves.PLAIN_JPEG: "#bbbbbb",
    "jpeg": "#666666",
    "jpeg2000": "#b08d57",
    "webp": "#2f9e62",
    "avif": "#e0762c",
    "course": "#b03a8c",
}
styled = matplotlib.rc_context(_STYLE)


def canvas(panels: int = 1, height: float = 3.6) -> tuple[Figure, list[Axes]]:
    rows, columns = (2, 2) if panels == 4 else (1, panels)
    figure = Figure(figsize=(4.8 * columns, height * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def png(figure: Figure) -> bytes:
    out = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The font may lack a letter of a user's name.
        figure.savefig(out, format="png", dpi=140, metadata={"Software": None})
    return out.getvalue()


def draw_curve(axes: Axes, points: Iterable[curves.Point], label: str, **style: Any) -> None:
    axes.plot(*zip(*points, strict=True), label=label, **{"marker": "o", "markersize": 4, **style})


def label_rate_axes(axes: Axes, title: str, loss: str) -> None:
    axes.set(xscale="log", xlabel="bits per pixel", ylabel=f"{measure_of(loss)} (dB)", title=title)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend()


def _draw_rate_distortion(axes: Axes, branch: ImageFindings, split: str) -> None:
    sizes, ours = (
        branch.params.z_channels,
        curves.points(cell.on(split).real for cell in branch.cells),
    )
    shades = matplotlib.colormaps["Blues"](np.linspace(0.95, 0.5, len(sizes)))
    for z, shade in zip(sizes, shades, strict=True):
        points = curves.points(cell.on(split).real for cell in branch.cells if cell.z_channels == z)
        draw_curve(axes, points, f"fewbits, z_channels {z}", color=shade, linewidth=2, zorder=3)
    for name, points in branch.references(split).items():
        label = "course (estimated)" if name == "course" else name
        draw_curve(axes, points, label, color=_OTHERS.get(name), linewidth=1, markersize=2.5)
    label_rate_axes(axes, f"{branch.name}: {split:.40}", branch.loss)
    axes.set_ylim(top=min(axes.get_ylim()[1], max(psnr for _, psnr in ours) + 10))


def _draw_bars(
    axes: Axes, rates: Mapping[str, float], rivals: Container[str], unit: str, title: str
) -> None:
    names = sorted(rates, key=lambda name: -rates[name])
    colours = [_GREY if name in rivals else _BLUE for name in names]
    bars = axes.barh(names, [rates[name] for name in names], color=colours)
    axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    axes.set(xlabel=f"bits per {unit}", title=title)
    axes.margins(x=0.12, y=0.01)
    axes.grid(False, axis="y")


def _draw_text(axes: Axes, text: TextFindings, corpus: str) -> None:
    rates = {n: size.bits_per_byte for n, size in text.sizes(corpus).items() if "+" not in n}
    rivals = [size.method for size in text.rivals(corpus)]
    _draw_bars(axes, rates, rivals, "byte", f"text: {corpus:.40}")


def _draw_exact(axes: Axes, branch: LosslessFindings, split: str) -> None:
    error, rivals = branch.errors[0], [size.method for size in branch.baselines.sizes]
    rates = {name: size.bpp for name, size in branch.sizes(split, error).items()}
    title = f"within {error}" if error else "lossless"
    _draw_bars(axes, rates, rivals, "pixel", f"{title}: {split:.40}")


@styled
def exact_sizes(branch: LosslessFindings, split: str) -> bytes:
    figure, (axes,) = canvas(height=2.6)
    _draw_exact(axes, branch, split)
    return png(figure)


@styled
def rate_distortion(branch: ImageFindings, split: str) -> bytes:
    figure, (axes,) = canvas()
    _draw_rate_distortion(axes, branch, split)
    return png(figure)


@styled
def text_sizes(text: TextFindings, corpus: str) -> bytes:
    figure, (axes,) = canvas()
    _draw_text(axes, text, corpus)
    return png(figure)


@styled
def overview(findings: Findings) -> bytes:
    """One panel for each branch."""
    tested = [branch for branch in findings.images if TEST in branch.splits]
    exact = findings.lossless if findings.lossless and findings.lossless.test_set else None
    figure, panels = canvas(max(1, bool(findings.text) + len(tested) + bool(exact)))
    if exact:
        _draw_exact(panels.pop(), exact, TEST)
    if findings.text:
        _draw_text(panels.pop(0), findings.text, findings.text.headline)
    for axes, branch in zip(panels, tested, strict=False):
        _draw_rate_distortion(axes, branch, TEST)
    return png(figure)


@styled
def training(name: str, histories: dict[str, History]) -> bytes:
    figure, (axes,) = canvas()
    for cell, checks in histories.items():
        steps = [check.step for check in checks]
        (line,) = axes.plot(steps, [check.validation.loss for check in checks], ".-", label=cell)
        axes.plot(steps, [check.train for check in checks], ":", color=line.get_color())
    units = {"text": "bits per byte", "lossless": "bits per sample, estimated"}
    unit = units.get(name, "(D + βR) / β, per pixel")
    axes.set(xlabel="step", ylabel=unit, title=f"{name}: validation, and training (dotted)")
    if 1 < len(histories) <= 12:
        axes.legend(ncols=2)
    return png(figure)


@styled
def channels(cells: list[Cell]) -> bytes:
    figure, (axes,) = canvas()
    for cell in cells:
        rates = np.maximum(cell.on(TEST).estimates.channel_bpp, 1e-6)
        axes.plot(
            range(1, len(rates) + 1),
            rates,
            ".-",
            linewidth=0.8,
            label=f"β {cell.beta}, z {cell.z_channels}",
        )
    axes.set(
        xlabel="latent channel",
        ylabel="bits per pixel",
        yscale="log",
        title="bits for each channel",
    )
    if max(cell.z_channels for cell in cells) <= 8:
        axes.set(yscale="linear", ylim=(0, None))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if len(cells) <= 12:
        axes.legend(ncols=2)
    return png(figure)


@styled
def size_against_speed(points: Mapping[str, curves.Point], ours: Container[str]) -> bytes:
    """Each codec's megabytes a second, and its bits per byte."""
    figure, (axes,) = canvas()
    axes.plot(
        *zip(*sorted(p for name, p in points.items() if name in ours), strict=True), color=_BLUE
    )
    for name, point in points.items():
        colour = _BLUE if name in ours else _OTHERS["jpeg"]
        axes.plot(*point, "o", color=colour, markersize=4)
        axes.annotate(name, point, (4, 3), textcoords="offset points", color=colour, fontsize=8)
    axes.set(xscale="log", xlabel="MB a second, the slower way", ylabel="bits per byte")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.12)
    return png(figure)
