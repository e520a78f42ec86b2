"""Reading web pages. Their addresses come from a model, so only public hosts are contacted."""

import ipaddress
import re
import socket
from urllib.parse import unquote

import anyio
import httpx

from clinical_evals.event_loop import per_run
from clinical_evals.limits import PAGE_BYTES
from clinical_evals.lookup.cache import Fetch, cached
from clinical_evals.lookup.service import is_temporary, retrying_on, tls_context
from clinical_evals.lookup.work import PageDown, Uncheckable, Work
from clinical_evals.sources.block_pages import is_block_page
from clinical_evals.sources.identifiers import ids_in_url
from clinical_evals.sources.markup import markup_text, script

BLOCKED = "the page shows a captcha, a paywall or next to no text"
PAGE_SECONDS = 20.0
_REDIRECTS = 5
_AT_ONCE = 8
_PAYWALL_STATUSES = (401, 402, 403)
_SHORTEST_TEXT = 200
_LONGEST_BLOCK_PAGE = 2500
_BLOCK_PHRASE = re.compile(
    r"captcha|are you a robot|you are (a )?human|not a robot|just a moment|checking your browser"
    r"|unusual traffic|access denied|enable (javascript|cookies)|page not found"
    r"|(subscribe|sign in|log in|register) (now )?to (continue|read|view|access)"
    r"|purchase (this article|access)|buy this article|subscription (is )?required"
    r"|subscribers only|access through your institution",
    re.IGNORECASE,
)
_PUBLISHER_IDS = {
    # Elsevier's article id, on any of its sites: /pii/S0140673620301835, /PIIS0140-6736(20)30183-5
    "pii": r"(?:/pii/|/(?:PII)?(?=S\d{4}-))([SB]?[\dX()-]{16,25})",
    "book": r"ncbi\.nlm\.nih\.gov/(?:sites/)?books/(NBK\d{1,9})\b",
}


def publisher_ids(url: str) -> dict[str, str]:
    """Identifiers in a link that a registry can turn into a DOI or a PMID."""
    found = {kind: re.search(p, unquote(url), re.IGNORECASE) for kind, p in _PUBLISHER_IDS.items()}
    return {kind: re.sub(r"\W", "", match[1]).upper() for kind, match in found.items() if match}


@per_run
def pages() -> Fetch:
    slots = anyio.Semaphore(_AT_ONCE)

    async def fetch(url: str) -> Work:
        async with slots:
            return await _read_page(url)

    return cached("page", fetch)


async def addresses(host: str) -> list[str]:
    found = await anyio.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def transport() -> httpx.AsyncBaseTransport:
    return httpx.AsyncHTTPTransport(verify=tls_context())


async def _read_page(address: str) -> Work:
    """The page's title, text and DOI. Behind a paywall there may be a DOI and no text."""
    get = retrying_on(PageDown).wraps(_get)
    try:
        with anyio.fail_after(PAGE_SECONDS):
            url = httpx.URL(address)
            for _ in range(_REDIRECTS + 1):
                response, body = await get(url)
                if not response.has_redirect_location:
                    break
                url = url.join(response.headers["Location"])
                if _kinds_of_id(str(url)) - _kinds_of_id(address):
                    return Work(title="", redirect=str(url))
            else:
                raise Uncheckable("the page redirects too often")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        failure = PageDown if isinstance(error, httpx.TransportError | OSError) else Uncheckable
        raise failure(f"the page could not be fetched ({type(error).__name__})") from None
    return await anyio.to_thread.run_sync(_main_text, body, response, str(url))


def _kinds_of_id(url: str) -> set[str]:
    return {*ids_in_url(url), *publisher_ids(url)}


async def _get(url: httpx.URL) -> tuple[httpx.Response, bytes]:
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise Uncheckable("only plain http and https addresses are fetched")
    host = url.raw_host.decode()
    found = await addresses(host)
    if not found or not all(map(_is_public, found)):
        raise Uncheckable("the address is not a public one")
    # Connect to the very address that was checked: a second DNS answer could differ.
    checked = url.copy_with(host=min(found, key=lambda address: ":" in address))
    headers = {"Host": url.netloc.decode(), "User-Agent": "clinical-evals"}
    async with (
        httpx.AsyncClient(transport=transport(), trust_env=False, timeout=None) as client,
        client.stream("GET", checked, headers=headers, extensions={"sni_hostname": host}) as reply,
    ):
        if reply.has_redirect_location:
            return reply, b""
        if reply.status_code not in (200, *_PAYWALL_STATUSES):
            failure = PageDown if is_temporary(reply.status_code) else Uncheckable
            raise failure(f"the site answered with HTTP {reply.status_code}")
        is_text = re.search("html|text/plain", reply.headers.get("Content-Type", "html"))
        if reply.is_success and not is_text:
            raise Uncheckable("it is neither a web page nor plain text")
        body = bytearray()
        async for chunk in reply.aiter_bytes():
            body += chunk
            if len(body) > PAGE_BYTES:
                raise Uncheckable(f"the page is larger than {PAGE_BYTES / 1e6:.0f} MB")
        return reply, bytes(body)


def _is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    # These IPv6 forms carry an IPv4 address inside, or are local without saying so.
    disguised = ip.version == 6 and (ip.ipv4_mapped or ip.sixtofour or ip.is_site_local)
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or disguised)


def _main_text(body: bytes, response: httpx.Response, url: str) -> Work:
    if "text/plain" in response.headers.get("Content-Type", ""):
        page, abstract = Work(title="", text=body.decode(errors="replace")), ""
    else:
        page, abstract = _html_page(body)
    may_be_blocked = is_block_page(page.title) or _BLOCK_PHRASE.search(f"{page.title} {page.text}")
    is_short = len(page.text) < (_LONGEST_BLOCK_PAGE if may_be_blocked else _SHORTEST_TEXT)
    if response.is_success and not is_short:
        return page.model_copy(update={"url": url})
    if page.doi:
        text = abstract if len(abstract) >= _SHORTEST_TEXT else ""
        return page.model_copy(update={"url": url, "text": text})
    refusal = f"the site answered with HTTP {response.status_code}"
    raise Uncheckable(BLOCKED if response.is_success else refusal)


def _html_page(body: bytes) -> tuple[Work, str]:
    """The page, and the abstract in its metadata."""
    import trafilatura

    if (tree := trafilatura.load_html(body)) is None:
        return Work(title=""), ""
    meta = {tag.get("name", "").lower(): tag.get("content", "") for tag in tree.iter("meta")}
    title = " ".join((meta.get("citation_title") or tree.findtext(".//title") or "").split())
    doi = re.search(r"10\.\S+", meta.get("citation_doi", ""))
    abstract = markup_text(meta.get("citation_abstract") or meta.get("dc.description", ""))
    for element in tree.iter("sup", "sub"):
        if not len(element):
            element.text = script(element.tag, element.text or "")
    text = trafilatura.extract(tree, include_comments=False) or ""
    return Work(title=title[:500], text=text, doi=doi[0] if doi else None), abstract
