"""PubMed, PMC, Crossref, doi.org and ClinicalTrials.gov."""

import functools
import re
import time
import unicodedata
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from stand_ins.server import Http, Server

UNSERVED_PREFIX = "10.99999"


class Call(NamedTuple):
    service: str
    path: str
    params: dict
    time: float
    agent: str


class Registries(Server):
    """PubMed holds `papers`, Crossref `works` and ClinicalTrials.gov `studies`.

    `override(call)` may answer first, with an Http.
    """

    def __init__(self):
        super().__init__()
        self.papers, self.calls, self.override = {}, [], lambda call: None
        self.works, self.studies = [], {}

    @staticmethod
    def settings(url):
        names = ("pubmed", "crossref", "doi", "trials", "ratings")
        return {f"CLINICAL_EVALS_{name.upper()}_URL": f"{url}/{name}" for name in names}

    def add(self, *papers):
        self.papers |= {paper["pmid"]: paper for paper in papers}

    def respond(self, method, path, headers, body):
        url = urlsplit(path)
        _, service, route = unquote(url.path).split("/", 2)
        params = dict(parse_qsl(url.query or body.decode()))
        call = Call(service, route, params, time.monotonic(), headers["User-Agent"])
        self.calls.append(call)
        # The real one tells httpx by its handshake. Here its wish for compression gives it away.
        if service == "trials" and headers["Accept-Encoding"] != "identity":
            return Http(403, "<html>403 Forbidden</html>")
        return self.override(call) or getattr(self, f"_{service}")(call)

    def _pubmed(self, call):
        if call.path == "esearch.fcgi":
            hits = self._search(call.params["term"].lower())
            return Http(200, {"esearchresult": {"idlist": hits[: int(call.params["retmax"])]}})
        ids = [i for i in call.params["id"].split(",") if i.isdigit() and 0 < int(i) < 2**31]
        if not ids:
            return Http(400, "<eFetchResult><ERROR>ID list is empty!</ERROR></eFetchResult>")
        if call.params["db"] == "pmc":
            wanted = {f"PMC{i}" for i in ids}
            found = [p for p in self.papers.values() if p.get("pmcid") in wanted and "body" in p]
            return Http(200, f"<pmc-articleset>{''.join(map(_jats, found))}</pmc-articleset>")
        found = [self.papers[i] for i in ids if i in self.papers]
        return Http(200, f"<PubmedArticleSet>{''.join(map(_xml, found))}</PubmedArticleSet>")

    def _search(self, query):
        """Every word has to match: in the title if it says so, or else anywhere in the citation."""
        term, _, field = query.partition("[")
        if field == "doi]":
            doi = term.strip('"')
            return [i for i, p in self.papers.items() if (p.get("doi") or "").lower() == doi]
        if term.startswith("nbk"):
            return [i for i, p in self.papers.items() if p.get("book", "").lower() == term]
        if re.fullmatch(r"pmc\d+", term):
            return [i for i, p in self.papers.items() if (p.get("pmcid") or "").lower() == term]
        names = ["title"] if field else ["title", "authors", "journal", "year"]
        wanted = _words(term)
        return [
            pmid
            for pmid, paper in self.papers.items()
            if wanted <= _words(" ".join(str(paper.get(name, "")) for name in names))
        ]

    def _crossref(self, call):
        if pii := call.params.get("filter", "").removeprefix("alternative-id:"):
            found = [work for work in self.works if pii in work.get("alternative-id", [])]
            return Http(200, {"message": {"items": found}})
        if call.path == "works":  # like the real one, it gives its best hits, however poor
            wanted = _words(call.params["query.bibliographic"])
            ranked = sorted(self.works, key=lambda work: -len(wanted & _words(str(work))))
            return Http(200, {"message": {"items": ranked[: int(call.params["rows"])]}})
        for work in self.works:
            if call.path == f"works/{work['DOI'].lower()}":
                return Http(200, {"message": work})
        return Http(404, "Resource not found.")

    def _doi(self, call):
        if call.path.startswith(f"api/handles/{UNSERVED_PREFIX}/"):
            return Http(400, {"responseCode": 301})
        return Http(404, {"responseCode": 100})

    def _trials(self, call):
        nct = call.path.rpartition("/")[2]
        if not re.fullmatch(r"NCT0*[1-9]\d{0,7}", nct):
            return Http(400, "Parameter `nctId` has incorrect format")
        if nct in self.studies:
            return Http(200, self.studies[nct])
        return Http(404, "NCT number not found")


@functools.cache
def _words(text):
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return set(re.findall(r"[^\W_]+", unaccented.lower()))


def _jats(paper):
    """PMC's record of a paper that has a `body`, which is JATS."""
    return f"""<article><front><article-meta>
        <article-id pub-id-type="pmid">{paper["pmid"]}</article-id>
        <article-id pub-id-type="pmcid">{paper["pmcid"]}</article-id>
        <title-group><article-title>{escape(paper["title"])}</article-title></title-group>
        </article-meta></front><body>{paper["body"]}</body></article>"""


def _xml(paper):
    field = {name: escape(str(value)) for name, value in paper.items()}
    authors = "".join(
        f"<Author><LastName>{escape(name.rpartition(' ')[0] or name)}</LastName></Author>"
        for name in paper.get("authors", [])
    )
    ids = "".join(
        f'<ArticleId IdType="{kind}">{field[name]}</ArticleId>'
        for kind, name in (("doi", "doi"), ("pmc", "pmcid"))
        if paper.get(name)
    )
    if "book" in paper:
        return f"""<PubmedBookArticle><BookDocument><PMID>{field["pmid"]}</PMID>
            <ArticleIdList><ArticleId IdType="bookaccession">{field["book"]}</ArticleId>
            </ArticleIdList><ArticleTitle>{field["title"]}</ArticleTitle>
            <Abstract><AbstractText>{field["abstract"]}</AbstractText></Abstract>
            </BookDocument></PubmedBookArticle>"""
    kind = "Retracted Publication" if paper.get("retracted") else "Journal Article"
    return f"""<PubmedArticle><MedlineCitation><PMID>{field["pmid"]}</PMID><Article>
        <Journal><Title>{field.get("journal", "")}</Title>
        <JournalIssue><PubDate><Year>{field.get("year", "")}</Year></PubDate></JournalIssue>
        </Journal>
        <ArticleTitle>{field["title"]}</ArticleTitle><AuthorList>{authors}</AuthorList>
        <Abstract><AbstractText>{field["abstract"]}</AbstractText></Abstract>
        <PublicationTypeList><PublicationType>{kind}</PublicationType></PublicationTypeList>
        </Article></MedlineCitation><PubmedData><ArticleIdList>{ids}</ArticleIdList></PubmedData>
        </PubmedArticle>"""
