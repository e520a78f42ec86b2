"""PubMed, PMC, Crossref, doi.org and ClinicalTrials.gov."""

import re
import time
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from stand_ins.server import Http, Server


class Call(NamedTuple):
    service: str
    path: str
    params: dict
    time: float


class Registries(Server):
    """PubMed holds `papers`. `override(call)` may answer first, with an Http."""

    def __init__(self):
        super().__init__()
        self.papers, self.calls, self.override = {}, [], lambda call: None

    @staticmethod
    def settings(url):
        names = ("pubmed", "crossref", "doi", "trials", "ratings")
        return {f"CLINICAL_EVALS_{name.upper()}_URL": f"{url}/{name}" for name in names}

    def add(self, *papers):
        self.papers |= {paper["pmid"]: paper for paper in papers}

    def respond(self, method, path, headers, body):
        url = urlsplit(path)
        _, service, route = unquote(url.path).split("/", 2)
        call = Call(service, route, dict(parse_qsl(url.query or body.decode())), time.monotonic())
        self.calls.append(call)
        return self.override(call) or getattr(self, f"_{service}")(call)

    def _pubmed(self, call):
        if call.params["db"] == "pmc":
            return Http(200, "<pmc-articleset></pmc-articleset>")
        if call.path == "efetch.fcgi":
            found = [self.papers[i] for i in call.params["id"].split(",") if i in self.papers]
            return Http(200, f"<PubmedArticleSet>{''.join(map(_xml, found))}</PubmedArticleSet>")
        term, _, field = call.params["term"].lower().partition("[")
        if field == "doi]":
            hits = [
                i for i, p in self.papers.items() if p.get("doi", "").lower() == term.strip('"')
            ]
        else:
            hits = [i for i, p in self.papers.items() if _words(term) <= _words(p["title"])]
        return Http(200, {"esearchresult": {"idlist": hits[: int(call.params["retmax"])]}})

    def _crossref(self, call):
        if call.path == "works":
            return Http(200, {"message": {"items": []}})
        return Http(404, "Resource not found.")

    def _doi(self, call):
        return Http(404, {"responseCode": 100})

    def _trials(self, call):
        return Http(404, "NCT number not found")


def _words(text):
    return set(re.findall(r"[^\W_]+", text.lower()))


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
