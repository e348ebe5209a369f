"""Makers of realistic strings. Each takes a seeded generator and returns one string."""

import uuid
from email.header import Header
from email.utils import formatdate
from random import Random
from urllib.parse import quote

WORDS = """
    the of and to in for with on is that by this from at as are be or an it not your all new
    report order customer invoice account product review price shipping delivery service quality
    data server network release update version module project meeting budget summary annual
    garden kitchen travel winter summer coffee music photo family school market station river
    excellent broken quickly arrived expected recommend different important available international
""".split()  # noqa: SIM905
FOREIGN = ["café", "München", "naïve", "São", "Straße", "niño", "Москва", "東京", "İzmir", "👍"]
FIRST_NAMES = ["Ann", "James", "Maria", "Wei", "Priya", "Tom", "Fatima", "Oliver", "Sara", "Kenji"]
SURNAMES = ["Smith", "Garcia", "Chen", "Patel", "O'Brien", "Johnson", "Kowalski", "van der Berg"]
FOREIGN_NAMES = ["José Núñez", "Zoë Müller", "Søren Ødegård", "Łukasz Wójcik", "山田 太郎"]
EXTENSIONS = [".txt", ".csv", ".jpg", ".py", ".html", ".pdf", ".tar.gz", ".json", ""]
FOREIGN_SHARE = 0.04


def words(rng: Random, least: int, most: int) -> list[str]:
    chosen = rng.choices(WORDS, k=rng.randint(least, most))
    if rng.random() < FOREIGN_SHARE:
        chosen[rng.randrange(len(chosen))] = rng.choice(FOREIGN)
    return chosen


def title(rng: Random) -> str:
    return " ".join(words(rng, 2, 8))


def padded_title(rng: Random) -> str:
    return " " * rng.randrange(3) + title(rng).title() + rng.choice(["", " ", "\n", "\r\n"])


def sentence(rng: Random) -> str:
    forms = ["{}", "{},", '"{}"', "{}'s", "{} &", "<b>{}</b>", "({})"]
    parts = [rng.choices(forms, [88, 5, 2, 2, 1, 1, 1])[0].format(w) for w in words(rng, 5, 25)]
    return " ".join(parts).capitalize() + rng.choice("...!?")


def escaped_sentence(rng: Random) -> str:
    escapes = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord('"'): "&quot;"}
    return sentence(rng).translate(escapes)


def sentence_with_link(rng: Random) -> str:
    return f"{sentence(rng)} {url(rng)}" if rng.random() < 0.3 else sentence(rng)


def docstring(rng: Random) -> str:
    body = "".join(f"    {title(rng)}\n" for _ in range(rng.randint(1, 6)))
    return f"{title(rng).capitalize()}.\n\n{body}    "


def coloured_line(rng: Random) -> str:
    level = rng.choice(["\x1b[32mINFO\x1b[0m", "\x1b[1;31mERROR\x1b[0m", "DEBUG"])
    return f"{level} {title(rng)}"


def name(rng: Random) -> str:
    if rng.random() < FOREIGN_SHARE:
        return rng.choice(FOREIGN_NAMES)
    return f"{rng.choice(FIRST_NAMES)} {rng.choice(SURNAMES)}"


def file_name(rng: Random) -> str:
    stem = rng.choice("_- ").join(words(rng, 1, 3))
    return f"{stem}{rng.choice(['', rng.randrange(2030)])}{rng.choice(EXTENSIONS)}"


def path(rng: Random) -> str:
    root = rng.choice(["/home/ann", "/var/lib", "/srv/www", "src", "."])
    return "/".join([root, *rng.choices(WORDS, k=rng.randint(0, 4)), file_name(rng)])


def windows_path(rng: Random) -> str:
    root = rng.choice(["C:\\Users\\Ann", "D:", "\\\\files\\shared", "C:/Temp", "."])
    folders = rng.choices([*WORDS, *["..", "."] * 5], k=rng.randint(1, 5))
    return "\\".join([root, *folders, file_name(rng)])


def host(rng: Random) -> str:
    prefix, name = rng.choice(["www.", "api.", ""]), rng.choice(WORDS)
    return f"{prefix}{name}.example.{rng.choice(['com', 'org'])}"


def ip_address(rng: Random) -> str:
    if rng.random() < 0.1:
        return "2001:db8::" + ":".join(f"{rng.getrandbits(16):x}" for _ in range(3))
    return ".".join(str(rng.randint(1, 254)) for _ in range(4))


def host_or_address(rng: Random) -> str:
    return rng.choice([host, ip_address])(rng)


def host_and_port(rng: Random) -> str:
    machine = host_or_address(rng)
    port = rng.choice([80, 443, 8080, rng.randint(1024, 65535)])
    return f"[{machine}]:{port}" if ":" in machine else f"{machine}:{port}"


def target(rng: Random) -> str:
    query = f"?q={quote(title(rng))}&page={rng.randint(1, 40)}" if rng.random() < 0.4 else ""
    return quote("/" + "/".join(words(rng, 1, 4))) + query


def url(rng: Random) -> str:
    return f"{rng.choice(['https', 'https', 'http'])}://{host(rng)}{target(rng)}"


def storage_url(rng: Random) -> str:
    return rng.choice(["s3://bucket/", "gs://lake/", "file:///", "/"]) + path(rng).lstrip("./")


def request_line(rng: Random) -> str:
    return f"{rng.choice(['GET', 'GET', 'GET', 'POST'])} {target(rng)} HTTP/1.1"


def header_list(rng: Random) -> str:
    fields = ["no-cache", "private", f"max-age={rng.randrange(86400)}", f'realm="{title(rng)}, EU"']
    return ", ".join(rng.sample(fields, rng.randint(1, 4)))


def mailbox(rng: Random) -> str:
    address = f"{rng.choice(FIRST_NAMES).lower()}{rng.randrange(100)}@{host(rng)}"
    return rng.choice(["{1}", "{0} <{1}>", '"{0}" <{1}>', "{1} ({0})"]).format(name(rng), address)


def mail_date(rng: Random) -> str:
    zone = rng.choice(["+0000", "-0500", "+0100", "+0530", "GMT"])
    return formatdate(rng.randrange(10**9, 18 * 10**8)).replace("-0000", zone)


def mail_subject(rng: Random) -> str:
    text = title(rng)
    return text if text.isascii() and rng.random() < 0.8 else Header(text, "utf-8").encode()


def charset(rng: Random) -> str:
    names = ["utf-8", "UTF-8", "ISO-8859-1", "us-ascii", "windows-1252", "Shift_JIS", "latin 1"]
    return rng.choice(names)


def label(rng: Random) -> str:
    """One label of an international domain name."""
    return f"{rng.choice(FOREIGN).lower()}-{rng.choice(WORDS)}"


def identifier(rng: Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def size(rng: Random) -> str:
    number = rng.choice([rng.randint(1, 999), round(rng.uniform(1, 99), 1)])
    return f"{number}{rng.choice(['', ' '])}{rng.choice(['B', 'kB', 'MB', 'GB', 'MiB', 'GiB'])}"


def bits(rng: Random) -> str:
    return " ".join(f"{rng.getrandbits(8):08b}" for _ in range(rng.choice([1, 2, 4])))


def ratio(rng: Random) -> str:
    return rng.choice([f"{rng.randint(1, 99)}/{rng.randint(2, 64)}", f"{rng.uniform(0, 500):.2f}"])


def version(rng: Random) -> str:
    release = ".".join(str(rng.randrange(25)) for _ in range(rng.randint(2, 3)))
    return release + rng.choices(["", "rc1", "b2", ".post1", ".dev0"], [16, 1, 1, 1, 1])[0]


def encoded_title(rng: Random) -> bytes:
    return title(rng).encode()
