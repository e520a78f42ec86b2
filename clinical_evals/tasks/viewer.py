"""The sample list in Inspect's viewer, as a heat map with the worst answers first."""

from collections.abc import Sequence

from inspect_ai.viewer import (
    ScannerResultView,
    ScoreColorScale,
    TaskSamplesColumn,
    TaskSamplesSort,
    TaskSamplesView,
    ViewerConfig,
)

from clinical_evals.scoring.description import Column, Description

_COVERAGE = (Column("graded", "Fully graded"), Column("answered", "Answered", matters=False))
# The status would be a green tick also for an ungraded answer.
_UNUSED = ("sampleStatus", "sampleUuid", "target", "tokens", "duration", "retries")


def heat_map(scorers: Sequence[Description]) -> ViewerConfig:
    """Ungraded answers come first, then the rest by the first column.

    The viewer shows every score key whether or not it is listed, and labels it by the key alone.
    So the few that matter go first, and the other scorers' `graded` and `answered` come last.
    """
    main = scorers[0]
    first, *others = [(scorer.name, column) for scorer in scorers for column in scorer.columns]
    coverage = [(main.name, column) for column in _COVERAGE]
    placed = sorted([first, *coverage, *others], key=lambda pair: not pair[1].matters)
    columns = [column for _, column in placed]
    view = TaskSamplesView(
        name="Worst first",
        columns=[
            *(TaskSamplesColumn(id=id) for id in ("sampleId", "input", "answer")),
            *(TaskSamplesColumn.score(scorer, column.key) for scorer, column in placed),
            *(TaskSamplesColumn(id=id, visible=False) for id in _UNUSED),
        ],
        sort=[TaskSamplesSort.score(main.name, key) for key in ("graded", columns[0].key)],
        multiline=False,
        compact_scores=False,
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
