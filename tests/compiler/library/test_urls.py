import sys

from tests.compiler.cases import check_exact, check_native

MODULE = """
from urllib.parse import parse_qs, quote, quote_plus, urlparse, urlsplit
URLS = ["", "a b", "http://x.org:80/p;q?r=1&s=2#t", "//h/é?%", "mailto:a@b", "/a/b~", "?", "A://B"]
"""


def test_urls_are_quoted_and_split_without_their_caches():
    table = """
        quote(URLS[n]), quote(URLS[n], safe=":é"), quote_plus(URLS[n])
    """
    check_native(table, MODULE)
    # From 3.15 the result is a tuple with an attribute of its own.
    check = check_native if sys.version_info < (3, 15) else check_exact
    check("urlsplit(URLS[n]), urlparse(URLS[n]).path", MODULE)
    check_exact("parse_qs(URLS[n])", MODULE)
