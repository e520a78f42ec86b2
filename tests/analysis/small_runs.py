"""Logs whose results are spelled out by their answers."""

import json
import re
import shutil
from pathlib import Path

from inspect_ai.log import read_eval_log, write_eval_log

from clinical_evals import saved_answers
from clinical_scorers.arithmetic import FAITHFUL, PICO_ITEMS
from precision_evidence_task import precision_evidence_task
from precision_evidence_task.dataset import SAMPLE
from stand_ins.providers import by_answer, findings, verdicts
from tests.running import as_json, command, grade, run, saved_rows, write_lines

_ANSWERS = {"+": "12", "8": "1", "2": "2", "0": "Wrong.", ".": "", "?": "?"}
_RATED = {
    "+": ("Matches [1].", [{"title": "A trial"}]),
    "0": ("Misses [1].", [{"title": "A trial"}]),
    "u": ("Twists [1].", [{"title": "A trial"}]),
    "s": "Misses.",
    ".": "",
}


def scored(providers, marks, system="mine", **options):
    """A question for each mark: + is 100, 8 is 80, 2 is 20, . is unanswered, ? is ungraded."""
    providers.reply = by_answer
    options.setdefault("task", {"grading": "question"})
    answers = [_ANSWERS[mark] for mark in marks]
    return grade(*[[8, 2]] * len(marks), answers=answers, system=system, **options).location


def rated(providers, marks, system="mine", judge=None, **options):
    """For Precision: + is the top rating, 0 no match, u unfaithful and s without a source."""

    def reply(request):
        answer = request.block("answer")
        met = dict.fromkeys(PICO_ITEMS, answer.startswith("Matches"))
        met[PICO_ITEMS[0]] = not answer.startswith("Twists")
        return verdicts({id: met[id] for id in request.ids})

    providers.reply = judge or reply
    shutil.copy(SAMPLE / "rubric.json", ".")
    rows = [f"{n},Question {n}?,{'Odd' if n % 2 else 'Even'}\n" for n in range(1, len(marks) + 1)]
    Path("mine.csv").write_text("".join(["question_id,question,Ward Name\n", *rows]))
    answers = write_lines("answers.jsonl", saved_rows(_RATED[mark] for mark in marks))
    return run(
        precision_evidence_task("mine.csv", evidence="as_cited", check_judges=False),
        solver=saved_answers(answers, system),
        model_roles={"jurors": "openai/a"},
        **options,
    ).location


def edited(location, change):
    log = read_eval_log(location)
    change(log)
    write_eval_log(log, location)
    return location


def as_release(location):
    """Mark a log's data as the benchmark's own."""
    return edited(location, lambda log: log.eval.metadata["data"].update(kind="release"))


def stopped_after(count, location):
    def stop(log):
        log.samples, log.status = log.samples[:count], "cancelled"

    return edited(location, stop)


def with_outages(location):
    """Mark the unanswered questions as lost to the system's provider."""

    def mark(log):
        for score in (score for sample in log.samples for score in sample.scores.values()):
            if not score.metadata["answer"]["text"]:
                score.metadata["answer"]["problem"] = {"kind": "outage", "detail": "503"}

    return edited(location, mark)


def paper(number):
    return {
        "pmid": str(number),
        "doi": f"10.1000/p{number}",
        "title": f"Trial number {number}",
        "abstract": f"In trial {number}, aspirin halved the rate of stroke.",
    }


def by_words(request):
    """The jury and the statement judge go by these words of the answer.

    "Matches" earns the full match by the first source, "twists" is unfaithful, "invents" is not
    borne out, "denies" is contradicted, "aside" is a claim and no finding, "nothing" needs no
    support, and "stumps" gets no verdict.
    """
    if not request.statements:
        answer = request.block("answer").lower()
        met = dict.fromkeys(PICO_ITEMS, "matches" in answer) | {FAITHFUL: "twists" not in answer}
        first = re.findall(r"^<source-(\d+)-", request.text, re.M)[:1]
        return verdicts({id: met[id] for id in request.ids}, sources=[*map(int, first)])
    listed = []
    for finding in json.loads(findings(request))["verdicts"]:
        text = re.search(rf'<criterion id="{finding["id"]}">\n(.*)', request.text)[1].lower()
        support = "none" if "invents" in text else "contradicted" if "denies" in text else "full"
        kind = "other" if "nothing" in text else "claim" if "aside" in text else "finding"
        if "stumps" not in text:
            quoted = bool(finding["quotes"]) and finding["support"] != "none"
            listed.append(finding | {"support": support if quoted else "none", "kind": kind})
    return json.dumps({"verdicts": listed})


def checked(providers, registries, rows, system="mine", jury="openai/a", task=None, **options):
    """Precision with look-ups and the statement check. A row is an answer that cites paper 1 as
    [1], or the cells of a saved answer."""
    providers.reply = options.pop("judge", by_words)
    registries.add(*map(paper, range(1, 5)))
    shutil.copy(SAMPLE / "rubric.json", ".")
    questions = [f"{number},Question {number}?\n" for number in range(1, len(rows) + 1)]
    Path("mine.csv").write_text("".join(["question_id,question\n", *questions]))
    cells = [{"answer": r, "sources": [{"pmid": "1"}]} if isinstance(r, str) else r for r in rows]
    saved = [{"question_id": number} | row for number, row in enumerate(cells, 1)]
    return run(
        precision_evidence_task("mine.csv", check_judges=False, **task or {}),
        solver=saved_answers(write_lines("answers.jsonl", saved), system),
        model_roles={"jurors": jury},
        **options,
    ).location


def standings(*arguments):
    """By system, those of the only leaderboard."""
    (board,) = as_json("report", *arguments or ["logs"])["leaderboards"]
    return {standing["system"]: standing for standing in board["standings"]}


def printed(*arguments):
    """What a command prints, with single spaces and no rules."""
    return " ".join(command(*arguments).stdout.replace("─", "").split())


def note_kinds(standing):
    """By kind, the questions of each of a standing's or a comparison's notes."""
    return {note["kind"]: note["questions"] for note in standing["caveats"]}
