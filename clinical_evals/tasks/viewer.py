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


class _Column(NamedTuple):
    key: str
    label: str
    palette: Literal["good-high", "good-low", "neutral"] = "good-high"
    lowest: float = 0
    highest: float = 1
    in_view: bool = True
    """False puts it after all the columns that should fit on the screen."""


_PICO = {
    "faithful_to_sources": "Faithful",
    "single_source_full_pico_match": "Full PICO",
    "single_source_pic_match": "PIC",
    "single_source_pio_match": "PIO",
    "single_source_pco_match": "PCO",
}
_COLUMNS = {
    "pancan_rubric": (
        _Column("score", "Score of 100", highest=100),
        _Column("graded", "Answer graded"),
        _Column("penalties", "Penalties", "good-low"),
        _Column("score_low", "Worst case", highest=100, in_view=False),
        _Column("score_high", "Best case", highest=100, in_view=False),
        _Column("answered", "Answered", in_view=False),
    ),
    "pico_jury": (
        _Column("rating", "Rating of 5", lowest=1, highest=5),
        _Column("graded", "Answer graded"),
        *(_Column(item, label, in_view=False) for item, label in _PICO.items()),
        _Column("has_citations", "Cites", in_view=False),
        _Column("top_rating", "Top rating", in_view=False),
        *(_Column(f"{k}_share", f"{v} votes", "neutral", in_view=False) for k, v in _PICO.items()),
        _Column("answered", "Answered", in_view=False),
    ),
    "citation_check": (
        _Column("citations_graded", "Citations graded"),
        _Column("confirmed", "Confirmed"),
        _Column("not_found", "Not found", "good-low"),
        _Column("mismatched", "Mismatched", "good-low"),
        _Column("contradicted", "Contradicted", "good-low"),
        _Column("unverified", "Unread", "good-low"),
        _Column("supported_share", "Supported", in_view=False),
        _Column("statements", "Statements", "neutral", highest=20, in_view=False),
        _Column("cited", "Sources", "neutral", highest=10, in_view=False),
        _Column("verified", "Verified", "neutral", highest=10, in_view=False),
        _Column("retracted", "Retracted", "good-low", in_view=False),
        _Column("unreachable", "Unreachable", "good-low", in_view=False),
    ),
    "fact_check": (
        _Column("facts_graded", "Facts graded"),
        _Column("wrong_claims", "Wrong claims", "good-low"),
    ),
}
# The status would be a green tick also for an ungraded answer.
_UNUSED = ("sampleStatus", "sampleUuid", "target", "tokens", "duration", "retries")


def heat_map(scorers: Sequence[str]) -> ViewerConfig:
    """Ungraded answers come first, then the rest by the first column.

    The viewer shows every score key, listed or not, and labels it by the key alone. So each
    scorer's coverage has a key of its own, and stands right after the main score.
    """
    main = scorers[0]
    first, *others = [(scorer, column) for scorer in scorers for column in _COLUMNS[scorer]]
    others.sort(key=lambda pair: (not pair[1].key.endswith("graded"), not pair[1].in_view))
    placed = [first, *others]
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
