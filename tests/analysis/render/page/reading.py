"""Reading a report without a browser."""

import base64
import gzip
import re
from pathlib import Path


def unpacked(path="report.html"):
    """The page's HTML, with each question's packed HTML in place of its Base64."""
    return re.sub(
        r'(<template id="packed-[^"]*">)([^<]*)',
        lambda found: found[1] + gzip.decompress(base64.b64decode(found[2])).decode(),
        Path(path).read_text(encoding="utf-8"),
    )
