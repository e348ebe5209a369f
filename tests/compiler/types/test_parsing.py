import pymr


def _or_none(text):
    try:
        return int(text), int(text, 0)
    except ValueError:
        return None


def test_int_reads_what_python_reads():
    texts = ["0", "7", "12345678", "123456789", "-5", " +1_0\n", "", "1_", "x", "007", "1:", "/"]
    assert pymr.map(_or_none, texts, engine="native") == [_or_none(text) for text in texts]
    assert pymr.last_run().native == len(texts)
