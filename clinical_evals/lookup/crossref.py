"""Crossref, and doi.org, which alone can say that a DOI does not exist."""

import os
from typing import Any
from urllib.parse import quote

import httpx

from clinical_evals.event_loop import per_run
from clinical_evals.lookup.cache import cached
from clinical_evals.lookup.matching import crossref_query, matching_hit
from clinical_evals.lookup.service import BAD_REQUEST, Request, Service, contact
from clinical_evals.lookup.work import Work
from clinical_evals.sources.markup import markup_text

_HANDLE_EXISTS = {1: True, 200: True, 100: False, 102: False, 301: False}
_KNOWN_DOI = "10.1371/journal.pone.0020476"


class Crossref:
    def __init__(self) -> None:
        # Crossref's stated limits, which are higher for those who give a contact address.
        look_ups, self._searches, at_once = (10, 3, 3) if contact() else (5, 1, 1)
        self._mailto = {"mailto": contact()} if contact() else {}
        url = os.environ.get("CLINICAL_EVALS_CROSSREF_URL") or "https://api.crossref.org"
        self.works = Service("Crossref", url, look_ups, at_once, self._work_request(_KNOWN_DOI))
        self.by_doi = cached(f"{self.works.url} crossref", self._with_doi)
        self.by_reference = cached(f"{self.works.url} crossref reference", self._with_reference)
        self.by_pii = cached(f"{self.works.url} crossref pii", self._with_pii)

        url = os.environ.get("CLINICAL_EVALS_DOI_URL") or "https://doi.org"
        probe = _handle_request(_KNOWN_DOI)
        self.handles = Service("doi.org", url, per_second=5, at_once=1, probe=probe)
        self.registered = cached(f"{self.handles.url} handle", self._find_handle)

    def landing_page(self, doi: str) -> str:
        return f"{self.handles.url}/{_path(doi)}"

    def _work_request(self, doi: str) -> Request[Work | None]:
        def read(response: httpx.Response) -> Work | None:
            return None if response.is_error else _work(response.json()["message"])

        return Request(f"works/{_path(doi)}", read, query=self._mailto)

    async def _with_doi(self, doi: str) -> Work | None:
        return await self.works.request(self._work_request(doi))

    async def _with_reference(self, text: str) -> Work | None:
        return matching_hit(text, await self._search({"query.bibliographic": crossref_query(text)}))

    async def _with_pii(self, pii: str) -> Work | None:
        hits = await self._search({"filter": f"alternative-id:{pii}"})
        return next((hit for hit in hits if pii in hit.other_names.split()), None)

    async def _search(self, query: dict[str, str]) -> list[Work]:
        def read(response: httpx.Response) -> list[Work]:
            if response.status_code in BAD_REQUEST:
                return []
            return [_work(item) for item in response.json()["message"]["items"]]

        query = {**query, "rows": "10", **self._mailto}
        return await self.works.request(Request("works", read, query, per_second=self._searches))

    async def _find_handle(self, doi: str) -> Work | None:
        return Work(title="", doi=doi) if await self.handles.request(_handle_request(doi)) else None


def _handle_request(doi: str) -> Request[bool]:
    def exists(response: httpx.Response) -> bool:
        if response.status_code in BAD_REQUEST:
            return False  # it is malformed, or nobody serves its prefix
        return _HANDLE_EXISTS[response.json()["responseCode"]]

    return Request(f"api/handles/{_path(doi)}", exists)


def _path(doi: str) -> str:
    # Slashes stay as they are, unless "/../" would lead to another DOI or route.
    return quote(doi, safe="" if "/." in doi else "/")


def _work(message: dict[str, Any]) -> Work:
    authors = message.get("author", [])
    names = [*message.get("container-title", []), *message.get("short-container-title", [])]
    names += [author["name"] for author in authors if "name" in author]
    names += message.get("alternative-id", [])
    title = [*message.get("title", [])[:1], *message.get("subtitle", [])[:1]]
    issued = message.get("issued", {}).get("date-parts") or [[]]
    return Work(
        title=markup_text(": ".join(filter(None, title))),
        text=markup_text(message.get("abstract", "")),
        other_names=" ".join(names),
        authors=tuple(author["family"] for author in authors if "family" in author),
        year=next(iter(issued[0]), None),
        retracted=_is_retracted(message),
        doi=message["DOI"],
    )


def _is_retracted(message: dict[str, Any]) -> bool:
    """An `update-to` that names another DOI marks the retraction notice, not the paper."""
    own = message["DOI"].lower()
    in_place = [u for u in message.get("update-to", []) if u.get("DOI", "").lower() == own]
    return any(u.get("type") == "retraction" for u in [*message.get("updated-by", []), *in_place])


crossref = per_run(Crossref)
