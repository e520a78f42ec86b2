"""From an answer's citations to their statuses and the sources' real text."""

from collections.abc import Sequence

import anyio

from clinical_evals.answers.citation import Citation, Status
from clinical_evals.answers.visible import encodable
from clinical_evals.lookup.finding import find, with_full_text
from clinical_evals.lookup.library import Library
from clinical_evals.lookup.merging import LookedUp, merged
from clinical_evals.lookup.mismatch import names_another_work
from clinical_evals.lookup.work import Down, NotFound, Uncheckable, Unreachable, Work

_FOUND = ("retracted", "real_title", "real_text", "full_text", "from_library", "was_down")
_ABOVE_ANY_MARKER = 1000


async def resolve(
    sources: Sequence[Citation], library: Library | None = None
) -> tuple[Citation, ...]:
    """One answer's sources with their statuses, and with each work once.

    `real_text` is the abstract and `full_text` the rest, both whole. A source that is settled
    already is not looked up again.
    """
    results = [LookedUp(source, None) for source in sources]
    others: dict[int, LookedUp] = {}

    async def settle(index: int) -> None:
        results[index] = await _looked_up(sources[index], library)
        if linked := await _linked_beside(results[index], library):
            paper, work = results[index]
            results[index] = LookedUp(paper.model_copy(update={"pmcid": None, "url": None}), work)
            others[index] = linked

    unsettled = [
        n for n, s in enumerate(sources) if s.status in (None, "unreachable") or s.was_down
    ]
    async with anyio.create_task_group() as group:
        for index in unsettled:
            group.start_soon(settle, index)
    results += [others[index] for index in sorted(others)]
    return merged(results) if unsettled else tuple(sources)


async def _looked_up(source: Citation, library: Library | None) -> LookedUp:
    cited = _afresh(source)
    try:
        own = library.find(cited) if library else None
        work = own or await find(cited)
        if names_another_work(cited, work, loosely=not own and not _is_paper(work)):
            return LookedUp(_another_work(cited, work, bool(own)), None)
        if library and not own:
            own = library.copy_of(work)
        read = own or await with_full_text(work)
    except NotFound as miss:
        return _unread(cited, "not_found", miss)
    except Uncheckable as obstacle:
        return _unread(cited, "unverified", obstacle)
    except Unreachable as outage:
        return _unread(cited, "unreachable", outage)
    found = {
        "status": "verified",
        "note": _caveat(cited, read),
        "retracted": read.retracted or work.retracted,
        "real_title": read.title,
        "real_text": read.text or None,
        "full_text": read.full_text or None,
        "from_library": bool(own),
    }
    identified = read.model_copy(update=work.identifiers() | read.identifiers())
    return LookedUp(cited.model_copy(update=found), identified)


async def _linked_beside(result: LookedUp, library: Library | None) -> LookedUp | None:
    """In "(PMID 1) (a link to PMC2)", the link is often to a review that quotes the paper."""
    cited, work = result
    if not (cited.pmid and cited.pmcid and cited.pmcid in (cited.url or "")):
        return None
    if cited.status == "unreachable" or cited.from_library or (work and work.pmcid == cited.pmcid):
        return None
    number = cited.number + _ABOVE_ANY_MARKER
    link = Citation(number=number, pmcid=cited.pmcid, url=cited.url, in_text=cited.in_text)
    found = await _looked_up(link, library)
    is_another = found.work and found.work.pmid != cited.pmid
    return found if is_another or found.source.status == "unreachable" else None


def _afresh(source: Citation) -> Citation:
    """Without what an earlier try found, and with nothing that cannot be sent."""
    fields = source.model_dump(exclude={"status", "note", *_FOUND})
    texts = {name: encodable(v) for name, v in fields.items() if isinstance(v, str)}
    return Citation.model_validate(fields | texts)


def _is_paper(work: Work) -> bool:
    return not (work.url or work.nct)


def _unread(cited: Citation, status: Status, reason: Exception) -> LookedUp:
    found = {"status": status, "note": str(reason), "was_down": isinstance(reason, Down)}
    return LookedUp(cited.model_copy(update=found), None)


def _another_work(cited: Citation, work: Work, from_library: bool) -> Citation:
    found = {"real_title": work.title, "real_text": work.text or None, "from_library": from_library}
    if cited.identifiers().keys() == {"url"} and not from_library:
        found |= {"status": "unverified", "note": "the page does not look like the work named"}
    else:
        found |= {"status": "mismatched", "note": "the identifier belongs to another work"}
    return cited.model_copy(update=found)


def _caveat(cited: Citation, work: Work) -> str | None:
    if cited.doi and work.doi and not cited.doi.lower().startswith(work.doi.lower().rstrip(".")):
        return f"but the work's DOI is {work.doi}, not the one cited"
    return None if work.text or work.full_text else "the record has no abstract"
