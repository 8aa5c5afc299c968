"""The style of every figure: colorblind-safe, and sized for a journal page.

Nothing here imports pyplot, and the caller's matplotlib settings are neither used nor changed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from microbelink.core.formatting import truncate_text
from microbelink.core.typing import FilePath
from microbelink.io.atomic import write_file_atomically
from microbelink.io.escaping import escape_control_characters
from microbelink.io.write import check_output_path

FIGURE_FORMATS = (".svg", ".pdf", ".png")
#: The width of a two-column journal page, in inches.
PAGE_WIDTH = 7.2

#: Okabe and Ito's palette without its yellow, which has low contrast on white.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION, GREEN, PURPLE = COLORS[:4]
GRAY = "#777777"
_DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)), (0, (2.5, 1)))

_SETTINGS: dict[str, Any] = {
    # A name with two dollar signs must not be parsed as a formula.
    "text.parse_math": False,
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLORS),
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 2.6,
    # Uniform in lightness, so it is legible in grayscale.
    "image.cmap": "cividis",
    "savefig.dpi": 300,
    # Text stays editable, and the output is deterministic.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "microbelink",
}
#: Omits the timestamp, so that the output is deterministic.
_METADATA: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class _StyledFigure(Figure):
    """Applies the style on every draw, because ticks and their labels are created only then."""

    def draw(self, renderer: RendererBase) -> None:
        with style.context(_SETTINGS, after_reset=True):
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return render_figure(self, "png", dpi=120)


@contextmanager
def use_plot_style(width: float = PAGE_WIDTH, height: float = 3.2) -> Iterator[Figure]:
    """Yield a new figure of `width` × `height` inches, with the style applied inside the block."""
    with style.context(_SETTINGS, after_reset=True):
        yield _StyledFigure(figsize=(width, height), layout="constrained")


def get_line_style(index: int) -> dict[str, Any]:
    """Return a color and a dash pattern. The first 28 combinations are distinct."""
    return {"color": COLORS[index % len(COLORS)], "linestyle": _DASHES[index % len(_DASHES)]}


def format_label(name: object, max_length: int = 40) -> str:
    """Return `name` on one line, truncated to `max_length` characters."""
    return truncate_text(escape_control_characters(str(name)), max_length)


def render_figure(figure: Figure, file_format: str = "svg", dpi: float | None = None) -> bytes:
    """Return the content of an svg, pdf or png file."""
    buffer = BytesIO()
    with style.context(_SETTINGS, after_reset=True):
        figure.savefig(buffer, format=file_format, dpi=dpi, metadata=_METADATA.get(file_format))
    return buffer.getvalue()


def save_figure(figure: Figure, path: FilePath) -> None:
    """Write a figure as SVG, PDF or PNG.

    Text stays editable in SVG and PDF, and PNG is written at 300 dpi. The write is atomic: if it
    fails, an existing file is unchanged.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The figure, such as the return value of `plot_curves`.
    path : str or path-like
        The output file. Its extension, `.svg`, `.pdf` or `.png`, selects the format.

    Raises
    ------
    InputError
        If `path` has another extension or cannot be written.
    """
    check_output_path(path, FIGURE_FORMATS)
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_bytes(render_figure(figure, Path(path).suffix.lower()[1:]))
