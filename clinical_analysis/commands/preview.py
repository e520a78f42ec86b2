"""How a file of saved answers will be read, without a key or the network."""

from collections.abc import Sequence
from pathlib import Path

from clinical_analysis.output.files import OutputFile, write_csv
from clinical_analysis.output.table import Table
from clinical_analysis.output.terminal import print_table, say
from clinical_evals.answers.answer import Answer
from clinical_evals.problems import Note
from clinical_evals.records import Record
from clinical_evals.solvers.saved import FirstMarker, SavedAnswers, read_systems
from clinical_evals.solvers.saved.rows import SavedAnswer
from clinical_evals.sources.source import IDENTIFIERS

_EXAMPLES = 3
_SOURCES_SHOWN = 4
_LINE = 200
_SOURCE_FIELDS = ("number", "title", *IDENTIFIERS, "reference", "text")


class Example(Record):
    """One answer as judges would get it."""

    question_id: str
    text: str
    sources: tuple[str, ...]
    """Each cited source, after its marker."""
    removed: tuple[str, ...]
    """What judges will not see, such as thinking."""


class SystemPreview(Record):
    """How one system's answers were read."""

    system: str
    answers: int
    unanswered: int
    """Rows that are empty, or whose request failed."""
    answers_with_sources: int
    sources: int
    """Cited sources, summed over the answers."""
    identified_sources: int
    """Those with an identifier or a link. The others can only be looked up by title."""
    first_marker: int
    columns: tuple[str, ...]
    """The other columns that are kept, for `--by`."""
    examples: tuple[Example, ...]
    doubts: tuple[Note, ...]
    """The signs of misreading, worst first. A serious one stops a run."""


class Preview(Record):
    systems: tuple[SystemPreview, ...]


def preview(
    answers: str | Path,
    output: str | Path | None = None,
    *,
    system: str | None = None,
    first_marker: FirstMarker = None,
) -> Preview:
    """Read a file as `saved_answers` does, and say what would be graded and what is doubtful.

    Args:
        answers: The file of saved answers.
        output: A CSV file to write, with a row for each source.
        system: Whose answers to read. By default, those of every system in the file.
        first_marker: The marker of each row's first source, 0 or 1. By default it is inferred.
    """
    file = OutputFile(output, "preview") if output else None
    systems = []
    rows: list[Sequence[object]] = [("system", "question_id", "use", *_SOURCE_FIELDS)]
    for saved in read_systems(answers, system, first_marker):
        graded = saved.as_graded()
        systems.append(_summarise(saved, graded))
        for row, answer in graded:
            # A source is "listed" if the answer's own list has it, but no marker.
            for use, sources in (("cited", answer.sources), ("listed", answer.uncited)):
                fields = ([getattr(source, name) for name in _SOURCE_FIELDS] for source in sources)
                rows += [(saved.system, row.key, use, *own) for own in fields]
    if file:
        with file.writing() as draft:
            write_csv(draft, rows)
    return Preview(systems=tuple(systems))


def _summarise(saved: SavedAnswers, graded: Sequence[tuple[SavedAnswer, Answer]]) -> SystemPreview:
    answered = [(row, answer) for row, answer in graded if answer.text]
    sources = [source for _, answer in answered for source in answer.sources]
    # Answers with sources show most about the reading.
    shown = sorted(answered, key=lambda pair: not pair[1].sources)[:_EXAMPLES]
    return SystemPreview(
        system=saved.system,
        answers=len(answered),
        unanswered=len(graded) - len(answered),
        answers_with_sources=sum(bool(answer.sources) for _, answer in answered),
        sources=len(sources),
        identified_sources=sum(bool(source.identifiers()) for source in sources),
        first_marker=saved.first_marker,
        columns=tuple(dict.fromkeys(name for row, _ in graded for name in row.columns)),
        examples=tuple(
            Example(
                question_id=row.key,
                text=answer.text,
                sources=tuple(f"[{s.number}] {s.as_cited()}" for s in answer.sources),
                removed=answer.removed,
            )
            for row, answer in shown
        ),
        doubts=tuple(saved.notes()),
    )


def print_preview(result: Preview) -> None:
    rows = (
        {
            "System": system.system,
            "Answers": system.answers,
            "Unanswered": system.unanswered,
            "With sources": system.answers_with_sources,
            "Sources": system.sources,
            "With an identifier": system.identified_sources,
        }
        for system in result.systems
    )
    print_table(Table.from_rows("What would be graded", rows))
    if has_several := len(result.systems) > 1:
        say("\nA run grades one system. Choose it with -S system=NAME.")
    for system in result.systems:
        for example in system.examples[: 1 if has_several else None]:
            say(f"\n{system.system}, question {example.question_id}, as read:")
            _print_example(example)
        if system.columns:
            say(f"\nOther columns, kept for --by: {', '.join(system.columns)}")
        if system.doubts:
            say(f"\nDoubtful for {system.system}, worst first:")
        else:
            say(f"\nNothing doubtful was found for {system.system}.")
        for number, note in enumerate(system.doubts, 1):
            say(f"{number}. {'This stops a run. ' * (note.severity == 'serious')}{note}")


def _print_example(example: Example) -> None:
    lines = [example.text, *example.sources[:_SOURCES_SHOWN]]
    if (more := len(example.sources) - _SOURCES_SHOWN) > 0:
        lines.append(f"and {more} more")
    for line in (*lines, *(f"Taken out: {note}" for note in example.removed)):
        words = " ".join(line.split())
        say(f"  {words[:_LINE]}{'…' if len(words) > _LINE else ''}")
