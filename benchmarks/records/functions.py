"""Functions of a record, as users write them. After each mapper is the loop that it replaces."""

import hashlib
import json
import re
from collections import defaultdict
from datetime import datetime

import numpy as np
import pandas as pd

REQUEST = re.compile(
    r'(?P<host>\S+) \S+ \S+ \[(?P<time>[^\]]+)\] "(?P<method>[A-Z]+) (?P<path>\S+) [^"]*" '
    r"(?P<status>\d{3}) (?P<size>\d+|-)"
)


def hits(line):
    match = REQUEST.match(line)
    if match:
        yield match["path"], 1


def hits_loop(path):
    counts = defaultdict(int)
    with open(path, encoding="utf-8") as file:
        for line in file:
            match = REQUEST.match(line)
            if match:
                counts[match["path"]] += 1
    return counts


def bytes_by_country(line):
    event = json.loads(line)
    yield event["user"]["country"], event["bytes"]


def bytes_by_country_loop(path):
    totals = defaultdict(int)
    with open(path, encoding="utf-8") as file:
        for line in file:
            event = json.loads(line)
            totals[event["user"]["country"]] += event["bytes"]
    return totals


def latencies(line):
    event = json.loads(line)
    yield event["endpoint"], event["latency_ms"]


def p99_loop(path):
    waits = defaultdict(list)
    with open(path, encoding="utf-8") as file:
        for line in file:
            event = json.loads(line)
            waits[event["endpoint"]].append(event["latency_ms"])
    return {endpoint: float(np.percentile(each, 99)) for endpoint, each in waits.items()}


def parse_time(text):
    return datetime.strptime(text, "%d/%m/%Y %H:%M:%S")


def speed(row):
    if pd.isna(row["air_time"]):
        return 0.0
    return row["distance"] / (row["air_time"] / 60)


def label(row):
    status = "late" if row["arr_delay"] > 15 else "on time"
    return f"{row['carrier']}{row['flight']} {row['origin']}-{row['dest']}: {status}"


def flight_id(row):
    """`hashlib` does not compile."""
    key = f"{row['carrier']}{row['flight']} {row['time_hour']}"
    return hashlib.sha256(key.encode()).hexdigest()[:12]
