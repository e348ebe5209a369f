"""Mappers over lines, as users write them. After each is the loop that it would replace."""

from collections import defaultdict
from itertools import pairwise

K = 8


def traffic(line):
    parts = line.split()
    if parts[8] == "200":
        yield parts[6], int(parts[9])


def traffic_loop(path):
    totals = defaultdict(int)
    with open(path, encoding="utf-8") as file:
        for line in file:
            parts = line.split()
            if parts[8] == "200":
                totals[parts[6]] += int(parts[9])
    return totals


def purchases(line):
    customer, count = line.split()
    yield customer, int(count)


def purchases_loop(path):
    totals = defaultdict(int)
    with open(path, encoding="utf-8") as file:
        for line in file:
            customer, count = line.split()
            totals[customer] += int(count)
    return totals


def bigrams(line):
    words = line.lower().split()
    for pair in pairwise(words):
        yield pair, 1


def bigrams_loop(path):
    counts = defaultdict(int)
    with open(path, encoding="utf-8") as file:
        for line in file:
            words = line.lower().split()
            for pair in pairwise(words):
                counts[pair] += 1
    return counts


def postings(line):
    reference, text = line.split(" ", 1)
    for word in text.lower().split():
        yield word.strip(".,;:?!()"), reference


def postings_loop(path):
    index = defaultdict(list)
    with open(path, encoding="utf-8") as file:
        for line in file:
            reference, text = line.split(" ", 1)
            for word in text.lower().split():
                index[word.strip(".,;:?!()")].append(reference)
    return index


def distinct_postings(line):
    reference, text = line.split(" ", 1)
    for word in {word.strip(".,;:?!()") for word in text.lower().split()}:
        yield word, reference


def distinct_postings_loop(path):
    index = defaultdict(list)
    with open(path, encoding="utf-8") as file:
        for line in file:
            reference, text = line.split(" ", 1)
            for word in {word.strip(".,;:?!()") for word in text.lower().split()}:
                index[word].append(reference)
    return index


def kmers(line):
    read = line.strip()
    for i in range(len(read) - K + 1):
        yield read[i : i + K], 1


def kmers_loop(path):
    counts = defaultdict(int)
    with open(path, encoding="utf-8") as file:
        for line in file:
            read = line.strip()
            for i in range(len(read) - K + 1):
                counts[read[i : i + K]] += 1
    return counts
