"""The plot style, the curves and `save_figure`."""

import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest

import microbelink as ml
from microbelink.plotting.curves import plot_curves
from microbelink.plotting.style import get_line_style, render_figure, save_figure, use_plot_style


@pytest.fixture(scope="module")
def evaluation():
    return ml.evaluate("example", ["ease", "svd"])


def get_svg_texts(figure):
    return [
        element.text
        for element in ElementTree.fromstring(render_figure(figure)).findall(".//{*}text")
    ]


def test_plot_curves_labels_every_model_with_metrics(evaluation):
    figure = plot_curves(evaluation)
    for model, auroc, aupr in evaluation.summary[["model", "auroc", "aupr"]].to_numpy():
        assert f"{model}: AUROC {auroc:.3f}, AUPR {aupr:.3f}" in get_svg_texts(figure)
    plotted = figure.axes[1].lines[0].get_ydata()
    assert (
        plotted.tolist() == evaluation.curves.query("model == 'ease' and curve == 'pr'").y.tolist()
    )


@pytest.mark.parametrize("name", ["$\\frac{a$ and $b$", "<img src=x>", "_private", "a\x1b[0m"])
def test_plot_curves_renders_names_literally(evaluation, name):
    renamed = {
        key: table.replace({"model": {"ease": name}}) for key, table in evaluation.tables.items()
    }
    escaped = name.replace("\x1b", "\\x1b")
    assert any(
        text.startswith(f"{escaped}: AUROC")
        for text in get_svg_texts(plot_curves(ml.Result(renamed)))
    )


def test_tick_labels_are_not_parsed_as_math():
    with use_plot_style() as figure:
        figure.subplots().barh(["$a$", "$\\nonsense$"], [1, 2])
    assert {"$a$", "$\\nonsense$"} <= set(get_svg_texts(figure))


def test_style_is_isolated_from_rc_params(evaluation):
    expected = render_figure(plot_curves(evaluation))
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red", "font.size": 30}):
        assert render_figure(plot_curves(evaluation)) == expected
        assert matplotlib.rcParams["font.size"] == 30


def test_pyplot_is_never_imported():
    code = (
        "import sys; from microbelink.plotting import curves, style\n"
        "with style.use_plot_style() as figure: figure.subplots()\n"
        "style.render_figure(figure); sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("name", "magic_bytes"), [("a.svg", b"<?xml"), ("a.PDF", b"%PDF"), ("a.png", b"\x89PNG")]
)
def test_save_figure_selects_format_by_extension(evaluation, tmp_path, name, magic_bytes):
    save_figure(plot_curves(evaluation), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(magic_bytes)


def test_save_figure_failure_preserves_existing_file(tmp_path):
    (path := tmp_path / "a.svg").write_text("old")
    with use_plot_style() as figure:
        figure.text(0, 0, "$\\nonsense$", parse_math=True)
    with pytest.raises(ValueError, match="nonsense"):
        save_figure(figure, path)
    with pytest.raises(ml.InputError, match=r"\.svg, \.pdf, \.png"):
        save_figure(figure, tmp_path / "a.jpg")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_line_styles_are_distinct():
    assert len({str(get_line_style(index)) for index in range(28)}) == 28
