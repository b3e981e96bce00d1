"""Scores that can print and export themselves."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from detscore.scoring.scores import Scores
from detscore.tables.optional_libraries import require_libraries

if TYPE_CHECKING:
    from detscore.api.exports import TableName
    from detscore.formats.disk.files import FilePath
    from detscore.present.log_names import Style


class Result(Scores):
    """What `evaluate` returns. `print(result)` gives the table, and notebooks show it as HTML."""

    def __repr__(self) -> str:
        headline = f"{self.primary} {self.metrics[self.primary]:.3f}"
        return f"<Result of {self.task} under {self.protocol.name}: {headline}>"

    def __str__(self) -> str:
        from detscore.present.score_view import score_view
        from detscore.present.terminal import as_text

        return as_text(score_view(self))

    def _repr_html_(self) -> str:
        from detscore.present.notebook import as_html
        from detscore.present.score_view import score_view

        return as_html(score_view(self))

    def to_json(self) -> dict[str, Any]:
        """What `detscore eval --json` prints, as plain values with None for undefined."""
        from detscore.present.json_output import scores_json

        return scores_json(self)

    def to_arrow(self, table: "TableName" = "per_class") -> Any:
        """The table "per_class", "per_image", or "per_match" for predictions and misses."""
        from detscore.api.exports import result_table

        return result_table(self, table)

    def to_pandas(self, table: "TableName" = "per_class") -> Any:
        require_libraries("A pandas frame", "pandas", "pyarrow")
        return self.to_arrow(table).to_pandas()

    def to_polars(self, table: "TableName" = "per_class") -> Any:
        require_libraries("A Polars frame", "polars", "pyarrow")
        return import_module("polars").from_arrow(self.to_arrow(table))

    def export(self, path: "FilePath", table: "TableName | None" = None) -> None:
        """Writes a table to a .csv, .tsv or .parquet file, or all three as CSV into a folder.

        Without `table`, a file gets the one that its name suggests, or else "per_class".
        """
        from detscore.api.exports import export, planned_exports

        export(self, planned_exports(path, table))

    def as_dict(
        self, style: "Style" = "detscore", *, prefix: str = "", per_class: bool = False
    ) -> dict[str, float]:
        """Flat floats for a logger, under our names or a framework's, with NaN for undefined.

        The style changes the names, never the protocol. Detectron2's figures are in percent.
        """
        from detscore.present.log_names import logged_figures

        figures = logged_figures(self, style, per_class=per_class)
        return {prefix + name: value for name, value in figures.items()}
