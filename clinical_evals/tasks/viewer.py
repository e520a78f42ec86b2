"""The sample list in Inspect's viewer, as a heat map with the worst answers first."""

from collections.abc import Sequence
from typing import NamedTuple

from inspect_ai.viewer import (
    ScannerResultView,
    ScoreColorScale,
    TaskSamplesColumn,
    TaskSamplesSort,
    TaskSamplesView,
    ViewerConfig,
)

_MERIT = ScoreColorScale(palette="good-high", min=0, max=1)
_FAULT = ScoreColorScale(palette="good-low", min=0, max=1)


class _Column(NamedTuple):
    key: str
    label: str
    colours: ScoreColorScale = _MERIT


# The viewer labels a column by its key alone, so each scorer's coverage has a key of its own.
_COLUMNS = {
    "pancan_rubric": (
        _Column("score", "Score of 100", ScoreColorScale(palette="good-high", min=0, max=100)),
        _Column("graded", "Answer graded"),
        _Column("penalties", "Penalties", _FAULT),
    ),
    "pico_jury": (
        _Column("rating", "Rating of 5", ScoreColorScale(palette="good-high", min=1, max=5)),
        _Column("graded", "Answer graded"),
    ),
    "citation_check": (
        _Column("citations_graded", "Citations graded"),
        _Column("confirmed", "Confirmed"),
        _Column("not_found", "Invented", _FAULT),
        _Column("mismatched", "Mismatched", _FAULT),
        _Column("contradicted", "Contradicted", _FAULT),
    ),
    "fact_check": (
        _Column("wrong_claims", "Wrong claims", _FAULT),
        _Column("facts_graded", "Facts graded"),
    ),
}
# The status would be a green tick also for an ungraded answer.
_UNUSED = ("sampleStatus", "sampleUuid", "target", "tokens", "duration", "retries")


def heat_map(scorers: Sequence[str]) -> ViewerConfig:
    """Ungraded answers come first, then the rest by the first column.

    The viewer cannot be told to hide a score's other keys, so they follow, off the screen.
    """
    main = scorers[0]
    placed = [(scorer, column) for scorer in scorers for column in _COLUMNS[scorer]]
    columns = [column for _, column in placed]
    view = TaskSamplesView(
        name="Worst first",
        columns=[
            *(TaskSamplesColumn(id=id) for id in ("sampleId", "input", "answer")),
            *(TaskSamplesColumn.score(scorer, column.key) for scorer, column in placed),
            *(TaskSamplesColumn(id=id, visible=False) for id in _UNUSED),
        ],
        sort=[TaskSamplesSort.score(main, key) for key in ("graded", columns[0].key)],
        multiline=False,
        compact_scores=False,
        score_labels={column.key: column.label for column in columns},
        score_color_scales={column.key: column.colours for column in columns},
        color_scales_enabled=True,
    )
    return ViewerConfig(
        task_samples_view=view, scanner_result_view=ScannerResultView(fields=["explanation"])
    )
