"""The sample list in Inspect's viewer, as a heat map with the worst answers first."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from inspect_ai.viewer import (
    ScannerResultView,
    ScoreColorScale,
    TaskSamplesColumn,
    TaskSamplesSort,
    TaskSamplesView,
    ViewerConfig,
)


class Column(NamedTuple):
    scorer: str
    key: str
    label: str
    palette: Literal["good-high", "good-low", "neutral"] = "good-high"
    lowest: float = 0
    highest: float = 1


CITATION_COLUMNS = [
    Column("citation_check", "not_found", "Not found", "good-low"),
    Column("citation_check", "mismatched", "Mismatched", "good-low"),
    Column("citation_check", "supported_share", "Supported"),
]
_UNUSED = ("sampleUuid", "target", "tokens", "duration", "retries")


def heat_map(columns: Sequence[Column]) -> ViewerConfig:
    """Ungraded answers come first, then the rest by the first column.

    The viewer shows a score's columns whether or not they are listed, so list them all.
    """
    first = columns[0]
    coverage = {"graded": "Graded in full", "answered": "Has answer"}
    columns = [*columns, *(Column(first.scorer, *labelled) for labelled in coverage.items())]
    view = TaskSamplesView(
        name="Worst first",
        columns=[
            *(TaskSamplesColumn(id=id) for id in ("sampleStatus", "sampleId", "input", "answer")),
            *(TaskSamplesColumn.score(column.scorer, column.key) for column in columns),
            *(TaskSamplesColumn(id=id, visible=False) for id in _UNUSED),
        ],
        sort=[TaskSamplesSort.score(first.scorer, key) for key in ("graded", first.key)],
        multiline=False,
        compact_scores=len(columns) > 8,
        score_labels={column.key: column.label for column in columns},
        score_color_scales={
            column.key: ScoreColorScale(
                palette=column.palette, min=column.lowest, max=column.highest
            )
            for column in columns
        },
        color_scales_enabled=True,
    )
    return ViewerConfig(
        task_samples_view=view, scanner_result_view=ScannerResultView(fields=["explanation"])
    )
