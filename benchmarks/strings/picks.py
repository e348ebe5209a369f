"""Other people's string functions, called by import and unmodified.

The rule: a function is written in Python, takes text (str or bytes) to a value, does string
handling as its own work, and is one that a user would map over many strings. It is public, in
the standard library or in a package that the `bench` group installs, and uses no `json`,
`datetime`, I/O or module-level cache. Those in `PLAIN` do not use `re`, and those in `REGEX` do.
A lambda only fixes other arguments, or takes a plain value from an object.

The picks are spread over kinds of work and over sizes. They were made before the compiler had any
rule for text, and stay as they are whatever compiles.
"""

import base64
import difflib
import email.header
import email.quoprimime
import email.utils
import encodings.punycode
import fractions
import glob
import html
import inspect
import ipaddress
import ntpath
import posixpath
import string
import textwrap
import urllib.parse
import urllib.request
import uuid
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any, NamedTuple
from xml.sax import saxutils

import click
import dask.utils
import fsspec.core
import jinja2.filters
import jinja2.utils
import packaging.version
import tornado.escape
import tornado.httputil
import urllib3.fields
import urllib3.util
import urllib3.util.ssl_
from distributed.comm import addressing
from fontTools.misc import eexec, filenames, textTools
from sklearn.feature_extraction import text as sklearn_text

from benchmarks.strings import samples


class Pick(NamedTuple):
    function: Callable[[Any], Any]
    sample: Callable[[Random], str | bytes]


JINJA = jinja2.Environment()
GREETING = string.Template("Dear $name, your order from $shop has shipped.")

PLAIN = {
    # Paths
    "posixpath.basename": Pick(posixpath.basename, samples.path),
    "posixpath.splitext": Pick(posixpath.splitext, samples.path),
    "posixpath.join": Pick(partial(posixpath.join, "/mnt/backup"), samples.path),
    "ntpath.normpath": Pick(ntpath.normpath, samples.windows_path),
    "fontTools.userNameToFileName": Pick(filenames.userNameToFileName, samples.name),
    # URLs, addresses and headers
    "fsspec.split_protocol": Pick(fsspec.core.split_protocol, samples.storage_url),
    "distributed.parse_host_port": Pick(addressing.parse_host_port, samples.host_and_port),
    "urllib.parse_http_list": Pick(urllib.request.parse_http_list, samples.header_list),
    "email.parseaddr": Pick(email.utils.parseaddr, samples.mailbox),
    "email.parsedate_tz": Pick(email.utils.parsedate_tz, samples.mail_date),
    # Quoting and escaping
    "html.escape": Pick(html.escape, samples.sentence),
    "saxutils.quoteattr": Pick(saxutils.quoteattr, samples.sentence),
    "saxutils.unescape": Pick(saxutils.unescape, samples.escaped_sentence),
    "urllib3.format_multipart_header_param": Pick(
        partial(urllib3.fields.format_multipart_header_param, "filename"), samples.file_name
    ),
    # Identifiers, case and layout
    "encodings.normalize_encoding": Pick(encodings.normalize_encoding, samples.charset),
    "uuid.UUID": Pick(lambda s: uuid.UUID(s).int, samples.identifier),
    "string.capwords": Pick(string.capwords, samples.title),
    "sklearn.strip_accents_unicode": Pick(sklearn_text.strip_accents_unicode, samples.sentence),
    "jinja2.do_truncate": Pick(
        lambda s: jinja2.filters.do_truncate(JINJA, s, 60), samples.sentence
    ),
    "inspect.cleandoc": Pick(inspect.cleandoc, samples.docstring),
    "textwrap.indent": Pick(partial(textwrap.indent, prefix="> "), samples.docstring),
    # Numbers as text
    "dask.parse_bytes": Pick(dask.utils.parse_bytes, samples.size),
    "ipaddress.ip_address": Pick(lambda s: int(ipaddress.ip_address(s)), samples.ip_address),
    "fontTools.binary2num": Pick(textTools.binary2num, samples.bits),
    # Encodings and ciphers
    "punycode.punycode_encode": Pick(encodings.punycode.punycode_encode, samples.label),
    "quoprimime.header_encode": Pick(
        partial(email.quoprimime.header_encode, charset="utf-8"), samples.encoded_title
    ),
    "base64.urlsafe_b64encode": Pick(base64.urlsafe_b64encode, samples.encoded_title),
    "fontTools.eexec.encrypt": Pick(lambda s: eexec.encrypt(s, 4330), samples.encoded_title),
    # Distances
    "difflib.ratio": Pick(
        lambda s: difflib.SequenceMatcher(None, s, "Maria Johnson").ratio(), samples.name
    ),
    "posixpath.commonprefix": Pick(
        lambda s: posixpath.commonprefix([s, "/home/ann/report/annual.pdf"]), samples.path
    ),
}

REGEX = {
    # URLs, addresses and headers
    "urllib.unquote": Pick(urllib.parse.unquote, samples.target),
    "urllib3.parse_url": Pick(urllib3.util.parse_url, samples.url),
    "urllib3.is_ipaddress": Pick(urllib3.util.ssl_.is_ipaddress, samples.host_or_address),
    "tornado.split_host_and_port": Pick(
        tornado.httputil.split_host_and_port, samples.host_and_port
    ),
    "tornado.parse_request_start_line": Pick(
        tornado.httputil.parse_request_start_line, samples.request_line
    ),
    "email.decode_header": Pick(email.header.decode_header, samples.mail_subject),
    # Quoting, escaping and markup
    "glob.escape": Pick(glob.escape, samples.path),
    "html.unescape": Pick(html.unescape, samples.escaped_sentence),
    "click.unstyle": Pick(click.unstyle, samples.coloured_line),
    "sklearn.strip_tags": Pick(sklearn_text.strip_tags, samples.sentence),
    "jinja2.urlize": Pick(jinja2.utils.urlize, samples.sentence_with_link),
    "string.Template": Pick(lambda s: GREETING.substitute(name=s, shop="Acme"), samples.name),
    # Words, case and layout
    "tornado.squeeze": Pick(tornado.escape.squeeze, samples.docstring),
    "jinja2.do_title": Pick(jinja2.filters.do_title, samples.title),
    "jinja2.do_wordcount": Pick(jinja2.filters.do_wordcount, samples.sentence),
    "sklearn.build_analyzer": Pick(
        sklearn_text.CountVectorizer().build_analyzer(), samples.sentence
    ),
    "textwrap.wrap": Pick(partial(textwrap.wrap, width=40), samples.sentence),
    # Numbers as text
    "dask.natural_sort_key": Pick(dask.utils.natural_sort_key, samples.file_name),
    "packaging.Version": Pick(lambda s: packaging.version.Version(s).release, samples.version),
    "fractions.Fraction": Pick(lambda s: float(fractions.Fraction(s)), samples.ratio),
}
