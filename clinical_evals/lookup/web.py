"""Web pages. Their addresses come from a model, so only public ones are ever connected to."""

import ipaddress
import re
import socket

import anyio
import httpx

from clinical_evals.answers.block_pages import is_wall
from clinical_evals.answers.identifiers import in_url
from clinical_evals.limits import PAGE_BYTES
from clinical_evals.lookup.catalogue import Catalogue
from clinical_evals.lookup.clients import tls
from clinical_evals.lookup.markup import script
from clinical_evals.lookup.work import Down, Uncheckable, Work
from clinical_evals.per_run import per_run

PAGE_SECONDS = 20.0
_REDIRECTS = 5
_AT_ONCE = 8
_SHORTEST_TEXT = 200
_LONGEST_BARRIER = 2500
_BARRIER = re.compile(
    r"captcha|are you a robot|you are (a )?human|not a robot|just a moment|checking your browser"
    r"|unusual traffic|access denied|enable (javascript|cookies)|page not found"
    r"|(subscribe|sign in|log in|register) (now )?to (continue|read|view|access)"
    r"|purchase (this article|access)|buy this article|subscription (is )?required"
    r"|subscribers only|access through your institution",
    re.IGNORECASE,
)


@per_run
def pages() -> Catalogue:
    slots = anyio.Semaphore(_AT_ONCE)

    async def fetch(urls: list[str]) -> dict[str, Work | None]:
        (url,) = urls
        async with slots:
            return {url: await read_page(url)}

    return Catalogue("page", fetch)


async def addresses(host: str) -> list[str]:
    return [
        str(info[4][0]) for info in await anyio.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    ]


def transport() -> httpx.AsyncBaseTransport:
    return httpx.AsyncHTTPTransport(verify=tls())


async def read_page(address: str) -> Work:
    try:
        with anyio.fail_after(PAGE_SECONDS):
            url = httpx.URL(address)
            for _ in range(_REDIRECTS + 1):
                response, body = await _get(url)
                if not response.has_redirect_location:
                    break
                url = url.join(response.headers["Location"])
                if in_url(str(url)).keys() - in_url(address).keys():
                    return Work(title="", redirect=str(url))
            else:
                raise Uncheckable("the page redirects too often")
    except (httpx.TransportError, OSError) as error:
        raise Down(f"the page could not be fetched ({type(error).__name__})") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise Uncheckable(f"the page could not be fetched ({type(error).__name__})") from None
    return await anyio.to_thread.run_sync(_main_text, body, response, str(url))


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
        if reply.status_code != 200:
            may_pass = reply.is_server_error or reply.status_code in (408, 429)
            raise (Down if may_pass else Uncheckable)(
                f"the site answered with HTTP {reply.status_code}"
            )
        if not re.search("html|text/plain", reply.headers.get("Content-Type", "html")):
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
        page = Work(title="", text=body.decode(errors="replace"))
    else:
        page = _html_page(body)
    barrier = is_wall(page.title) or _BARRIER.search(f"{page.title} {page.text}")
    if (barrier and len(page.text) < _LONGEST_BARRIER) or len(page.text) < _SHORTEST_TEXT:
        raise Uncheckable("the page shows a captcha, a paywall or next to no text")
    return page.model_copy(update={"url": url})


def _html_page(body: bytes) -> Work:
    import trafilatura

    if (tree := trafilatura.load_html(body)) is None:
        return Work(title="")
    title = " ".join((tree.findtext(".//title") or "").split())
    # A publisher's page says which paper it is, so that it counts once beside PubMed's.
    doi = tree.xpath("normalize-space(//meta[@name='citation_doi']/@content)")
    for element in tree.iter("sup", "sub"):
        if not len(element):
            element.text = script(element.tag, element.text or "")
    text = trafilatura.extract(tree, include_comments=False) or ""
    return Work(title=title[:500], text=text, doi=doi.removeprefix("doi:") or None)
