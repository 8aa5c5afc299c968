"""The result of a reproduction, and its output directory."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from microbelink.core.typing import FilePath
from microbelink.io.atomic import write_directory_atomically
from microbelink.io.result import Result
from microbelink.io.write import TABLE_FORMATS, save
from microbelink.plotting.style import FIGURE_FORMATS, save_figure
from microbelink.reproduction.claims import (
    DETERMINISTIC_TOLERANCE,
    NOT_REPRODUCED,
    NOT_RUN,
    RANDOM_TOLERANCE,
    REPRODUCED,
    tabulate_claims,
)
from microbelink.reproduction.context import Section

_LEGEND = (
    "`paper` is the published value. `authors_protocol` is ours under the authors' protocol, "
    "`leak_free` is ours when no test information reaches the model, and `popularity` is the "
    f"degree baseline on that test. A value is reproduced (“{REPRODUCED}”) if `authors_protocol` "
    f"is within {RANDOM_TOLERANCE.auroc} of the AUROC or {RANDOM_TOLERANCE.aupr} of the AUPR, or "
    f"{DETERMINISTIC_TOLERANCE.auroc} in a deterministic run. Counts and ranks must be equal."
)


class Reproduction(Result):
    """A result whose `summary` compares each value with the paper's, and which has `figures`."""

    def __init__(self, sections: Mapping[str, Section], about: Mapping[str, Any]) -> None:
        claims = [claim for section in sections.values() for claim in section.claims]
        tables = {"summary": tabulate_claims(claims)} if claims else {}
        for name, section in sections.items():
            if name.startswith("table"):
                tables[name] = tabulate_claims(section.claims)
            tables |= {**section.inline_tables, **section.tables}
        counts = Counter(claim.verdict for claim in claims)
        notes = [f"Not reproduced: {claim}." for claim in claims if claim.verdict == NOT_REPRODUCED]
        if total := counts[REPRODUCED] + counts[NOT_REPRODUCED]:
            notes.insert(0, f"Reproduced {counts[REPRODUCED]} of the paper's {total} values.")
        if counts[NOT_RUN]:
            notes.append(f"Another {counts[NOT_RUN]} need the neural models. Pass `neural=True`.")
        super().__init__(tables, about, notes)
        self._sections = list(sections.values())
        self.figures = dict(item for section in self._sections for item in section.figures.items())

    def save(self, path: FilePath, table: str | None = None) -> None:
        """Write the tables to one file, or the page, tables and figures to a new directory.

        Parameters
        ----------
        path : str or path
            A file with the extension of a table format. Any other path is a new directory.
        table : str, optional
            The table to write to a format that stores only one.
        """
        if table or Path(path).suffix.lower() in TABLE_FORMATS:
            super().save(path, table)
        else:
            with write_directory_atomically(path) as temporary_path:
                self.write_files(temporary_path)

    def write_files(self, directory: Path) -> None:
        """Write README.md, results.json, tables/ and figures/ to an empty `directory`."""
        (directory / "README.md").write_text(self._render_page(), encoding="utf-8")
        super().save(directory / "results.json")
        for name, table in self.tables.items():
            (directory / "tables").mkdir(exist_ok=True)
            save(table, directory / "tables" / f"{name}.tsv")
        for name, figure in self.figures.items():
            (directory / "figures").mkdir(exist_ok=True)
            for suffix in FIGURE_FORMATS:
                save_figure(figure, directory / "figures" / f"{name}{suffix}")

    def _render_page(self) -> str:
        blocks = [
            f"# A reproduction of {self.about['paper'].upper()}",
            "Made by microbelink {version} with seed {seed} and `--repeats {repeats}`. "
            "`results.json` records the data's fingerprints.".format_map(self.about),
            "\n".join(f"- {note}" for note in self.notes),
            _LEGEND,
        ]
        for section in self._sections:
            blocks += [f"## {section.title}", *section.paragraphs]
            blocks += [_render_table(tabulate_claims(section.claims))] if section.claims else []
            blocks += map(_render_table, section.inline_tables.values())
            blocks += [f"![{name}](figures/{name}.png)" for name in section.figures]
        return "\n\n".join(filter(None, blocks)) + "\n"


def _render_table(table: pd.DataFrame) -> str:
    """Return `table` as Markdown, without its empty columns."""
    cells = table.astype(object).map(_format_cell)
    cells = cells.loc[:, (cells != "").any()]
    rows = [list(cells.columns), ["---"] * cells.shape[1], *cells.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _format_cell(value: Any) -> str:
    return "" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)
