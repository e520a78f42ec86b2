"""Recognising the titles of CAPTCHA, login and error pages, which say nothing about a work."""

import re

# A block page's title has one of these keywords, and no other words but those that follow.
_KEYWORDS_TEXT = """
    400 401 403 404 410 429 500 502 503 access account attention authentication blocked bot browser
    captcha challenge check checking checkpoint cloudflare continue continuing cookie cookies denied
    error firewall forbidden found gateway human interruption javascript loading login moment
    recaptcha redirecting rejected request requests robot sign unavailable untitled verification
    verify verifying wait
"""
_OTHER_WORDS_TEXT = """
    a absent accessing an and are bad be been before client complete could detected disabled enable
    has have hold if in is just log making manager many must need not off on one or our page pardon
    please press re reading required satisfied secure security server service site sure temporarily
    that the this to too traffic turned unusual we website you your
"""
_KEYWORDS = set(_KEYWORDS_TEXT.split())
_KNOWN = _KEYWORDS | set(_OTHER_WORDS_TEXT.split())
_SITE = re.compile(r"(?<![\w.-])(?:[\w-]{1,63}+\.){1,8}[a-z]{2,12}+\b")
# "Microsoft Word - draft_v3.docx"
_FILE_NAME = re.compile(r"Microsoft (?:Word|PowerPoint)$")
_BEFORE_THE_SITES_NAME = re.compile(r"\s[-–—|]\s")


def is_block_page(title: str | None) -> bool:
    """Whether it is like "Just a moment" or "Not found | Acme", not "Access denied: a survey"."""
    opening = _BEFORE_THE_SITES_NAME.split((title or "")[:300], maxsplit=1)[0].strip()
    words = re.findall(r"[^\W_]+", _SITE.sub("", opening).lower())
    # A longer title may also have one unknown word, a firm's name: "Radware Bot Manager Captcha".
    has_no_other_words = sum(word not in _KNOWN for word in words) <= (1 if len(words) >= 4 else 0)
    return bool(_FILE_NAME.match(opening) or (has_no_other_words and _KEYWORDS.intersection(words)))
