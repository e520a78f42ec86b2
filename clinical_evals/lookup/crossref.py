"""Crossref, and doi.org, which alone can say that a DOI does not exist."""

import html
import re
from typing import Any
from urllib.parse import quote

import httpx

from clinical_evals.lookup.catalogue import Catalogue
from clinical_evals.lookup.service import Service, contact
from clinical_evals.lookup.titles import is_titled
from clinical_evals.lookup.work import Work
from clinical_evals.per_run import per_run

_KNOWN_DOI = "10.1371/journal.pone.0020476"


class Crossref:
    def __init__(self) -> None:
        # Searches may come 3 a second and look-ups 5 or more; one pace keeps within both.
        self._works = Service(
            "Crossref", "CLINICAL_EVALS_CROSSREF_URL", "https://api.crossref.org", 3, at_once=1
        )
        self._handles = Service("doi.org", "CLINICAL_EVALS_DOI_URL", "https://doi.org", 5, 1)
        self._polite = {"mailto": contact()} if contact() else {}
        self.by_doi = Catalogue(f"{self._works.url} crossref", self._with_doi)
        self.by_title = Catalogue(f"{self._works.url} crossref title", self._with_title)
        self.registered = Catalogue(f"{self._handles.url} handle", self._registered)

    async def check(self) -> None:
        await self._works.check(lambda: self._with_doi([_KNOWN_DOI]))

    async def check_handles(self) -> None:
        await self._handles.check(lambda: self._registered([_KNOWN_DOI]))

    async def _with_doi(self, dois: list[str]) -> dict[str, Work | None]:
        def read(response: httpx.Response) -> Work | None:
            return None if response.is_error else _work(response.json()["message"])

        (doi,) = dois
        return {doi: await self._works.request(f"works/{_path(doi)}", read, query=self._polite)}

    async def _with_title(self, titles: list[str]) -> dict[str, Work | None]:
        def read(response: httpx.Response) -> list[Work]:
            return [_work(item) for item in response.json()["message"]["items"]]

        (title,) = titles
        query = {"query.bibliographic": title, "rows": "5", **self._polite}
        hits = await self._works.request("works", read, query=query)
        return {title: next((hit for hit in hits if is_titled(hit, title)), None)}

    async def _registered(self, dois: list[str]) -> dict[str, Work | None]:
        def exists(response: httpx.Response) -> bool:
            return {1: True, 200: True, 100: False}[response.json()["responseCode"]]

        (doi,) = dois
        found = await self._handles.request(f"api/handles/{_path(doi)}", exists)
        return {doi: Work(title="", doi=doi) if found else None}


def _path(doi: str) -> str:
    # Slashes stay as they are, unless "/../" would lead to another DOI or route.
    return quote(doi, safe="" if "/." in doi else "/")


def _work(message: dict[str, Any]) -> Work:
    names = [*message.get("container-title", []), *message.get("short-container-title", [])]
    issued = message.get("issued", {}).get("date-parts") or [[]]
    return Work(
        title=_plain(": ".join([*message.get("title", [])[:1], *message.get("subtitle", [])[:1]])),
        text=_plain(re.sub(r"</jats:(p|title)>", " ", message.get("abstract", ""))),
        other_names=" ".join(names),
        authors=tuple(a["family"] for a in message.get("author", []) if "family" in a),
        year=next(iter(issued[0]), None),
        retracted=any(u.get("type") == "retraction" for u in message.get("updated-by", [])),
        doi=message["DOI"],
    )


def _plain(jats: str) -> str:
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", jats)).split())


crossref = per_run(Crossref)
