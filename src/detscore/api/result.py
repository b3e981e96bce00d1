"""Scores that can print and export themselves."""

from typing import TYPE_CHECKING, Any

from detscore.scoring.scores import Scores

if TYPE_CHECKING:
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

    def as_dict(
        self, style: "Style" = "detscore", *, prefix: str = "", per_class: bool = False
    ) -> dict[str, float]:
        """Flat floats for a logger, under our names or a framework's, with NaN for undefined.

        The style changes the names, never the protocol. Detectron2's figures are in percent.
        """
        from detscore.present.log_names import logged_figures

        figures = logged_figures(self, style, per_class=per_class)
        return {prefix + name: value for name, value in figures.items()}
