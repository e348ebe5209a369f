import random
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pymr
from pymr._io.tables import parquet


@pytest.fixture(autouse=True, params=[1, 7, 1 << 19])
def slice_rows(request, monkeypatch, capfd):
    monkeypatch.setattr(parquet, "_SLICE_ROWS", request.param)
    yield
    assert "panicked" not in capfd.readouterr().err


@pytest.fixture
def write(tmp_path):
    def write(columns, name="t.parquet", **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path, **options)
        return path

    return write


@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_times_reach_every_year(write, store_schema):
    times = [datetime(9999, 12, 31), datetime(1, 1, 1), None, datetime(2020, 1, 2, 3, 4, 5, 6)]
    columns = {"in": [{"at": [each]} for each in times], "n": range(4), "at": times}
    path = write(columns, use_deprecated_int96_timestamps=True, store_schema=store_schema)
    assert list(pymr.table(path)) == pa.table(columns).to_pylist()


@pytest.mark.parametrize("counted", [0, 5, 50])
def test_the_row_groups_count_the_rows(write, counted):
    path = write({"n": range(70)}, row_group_size=30)
    before, count, after = path.read_bytes().partition(b"\x16\x8c\x01\x19")
    assert count
    length = int.from_bytes(after[-8:-4], "little") - 1
    end = after[:-8] + length.to_bytes(4, "little") + b"PAR1"
    path.write_bytes(before + bytes([0x16, 2 * counted, 0x19]) + end)
    assert list(pymr.table(path)["n"]) == list(range(70))


@pytest.mark.parametrize("zone", ["+05:30", "-03:30", "+0545", "Mars/Olympus", "Z"])
def test_an_odd_time_zone_spoils_no_other_column(write, zone):
    kind = pa.timestamp("us", zone)
    waits = [timedelta(seconds=3)]
    times = {"at": pa.array([0], kind), "in": pa.array([[0]], pa.list_(kind))}
    table = pymr.table(write({**times, "wait": waits}))
    assert list(table["wait"]) == waits
    with pytest.raises(pymr.InputError, match=r"t\.parquet: column 'in' has the time zone"):
        list(table["in"])


@pytest.mark.parametrize("zone", ["+05:30", "+05:45", "-09:30", "+02:00", "Europe/Oslo"])
def test_a_time_keeps_its_offset(write, zone):
    times = pa.array([datetime(2024, 3, 5, 23, tzinfo=UTC), None], pa.timestamp("us", zone))
    assert list(map(str, pymr.table(write({"at": times}))["at"])) == list(
        map(str, times.to_pylist())
    )


def test_an_offset_that_no_zone_had_at_the_time_is_refused(write):
    times = pa.array([datetime(1943, 1, 1, tzinfo=UTC)], pa.timestamp("us", "+05:30"))
    with pytest.raises(pymr.InputError, match=r"time zone \+05:30"):
        list(pymr.table(write({"at": times})))


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("ms"), pa.timestamp("us", "UTC")])
def test_a_year_that_python_lacks_is_named_by_its_row(write, kind):
    far = 4_000_000 if kind == pa.date32() else 2**60
    with pytest.raises(pymr.InputError, match=r"t\.parquet: row 2: .* years 1 to 9999"):
        list(pymr.table(write({"at": pa.array([0, far], kind)})))
    with pytest.raises(pymr.InputError, match=r"t\.parquet: row 2: .* years 1 to 9999"):
        list(pymr.table(write({"at": pa.array([[0, 0], [far], []], pa.list_(kind))})))


@pytest.mark.parametrize("value", [[1], {"a": 1}, b"\xff", date(2020, 1, 1)])
def test_a_sum_of_what_is_no_number_is_refused(write, value):
    with pytest.raises(pymr.InputError, match=r"t\.parquet"):
        pymr.reduce("sum", pymr.table(write({"v": [value]}))["v"])


def test_a_truncated_file_is_named(write):
    path = write({"n": range(9)})
    data = path.read_bytes()
    for size in (0, 3, 4, 12, len(data) // 2, len(data) - 1):
        path.write_bytes(data[:size])
        with pytest.raises(pymr.InputError, match=r"t\.parquet: .*truncated"):
            pymr.table(path)


def test_a_damaged_file_is_read_or_named(write, capfd):
    path, draw = write({"n": range(3), "s": ["a", None, "b"]}), random.Random(1)
    data, messages = path.read_bytes(), []
    for at in draw.sample(range(len(data)), 60):
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        try:
            list(pymr.table(path))
        except pymr.InputError as error:
            messages.append(str(error))
    assert messages
    assert all("t.parquet" in message for message in messages)
    # Polars prints some of its panics at damage itself.
    capfd.readouterr()


def test_a_file_is_known_by_its_start_and_may_be_written_again(write):
    table = pymr.table(write({"n": [1]}, "000000_0"))
    write({"n": range(9)}, "000000_0")
    assert list(table["n"]) == list(range(9))


@pytest.mark.parametrize("pattern", ["", "/", "/*", "/**", "/*/*/*", "/**/*.parquet", "/y=*/c=*/"])
def test_the_folders_of_a_hive_table_are_columns(write, tmp_path, pattern):
    write({"v": [1, 2]}, "job=1/sales/y=2023/c=NA/0.parquet")
    write({"v": [3]}, "job=1/sales/y=2024/c=NO/0.parquet")
    write({"v": [9]}, "job=1/sales/_temporary/y=2024/0.parquet")
    for name in ("_SUCCESS", "y=2023/c=NA/.0.parquet.crc", "y=2023/c=NA/_SUCCESS"):
        (tmp_path / "job=1/sales" / name).touch()
    rows = [(1, 2023, "NA"), (2, 2023, "NA"), (3, 2024, "NO")]
    table = pymr.table(f"{tmp_path}/job=1/sales{pattern}")
    assert list(table) == [dict(zip("vyc", row, strict=True)) for row in rows]
    assert pymr.reduce_by_key("count", table["y"]) == {2023: 2, 2024: 1}


def test_a_glob_that_matches_one_partition_has_its_column(write, tmp_path):
    path = write({"v": [1]}, "y=2023/0.parquet")
    assert list(pymr.table(tmp_path / "*/*.parquet")) == [{"v": 1, "y": 2023}]
    assert list(pymr.table(path)) == [{"v": 1}]


@pytest.mark.parametrize(
    "values",
    [
        {"02134": "02134", "10001": "10001"},
        {"3.1": "3.1", "3.10": "3.10"},
        {"1": "1", "1.5": "1.5"},
        {"-0.0": "-0.0", "0.0": "0.0"},
        {"0.5": 0.5, "1.5": 1.5},
        {"nan": "nan"},
        {"-1": -1, "__HIVE_DEFAULT_PARTITION__": None},
        {"": "", "100%": "100%", "a%2Fb+%C3%A9": "a/b+é", "a=b": "a=b", "null": "null"},
    ],
)
def test_a_partition_keeps_its_spelling(write, tmp_path, values):
    for text in values:
        write({"v": [1]}, f"k={text}/0.parquet")
    assert repr(list(pymr.table(tmp_path)["k"])) == repr(list(values.values()))


def test_files_whose_schemas_differ_lose_nothing(write, tmp_path):
    write({"a": pa.array([1], pa.int8()), "k": ["x"], "e": [None]}, "0.parquet")
    write({"late": [[1]], "A": [2.5], "e": ["s"]}, "k=y/1.parquet")
    assert list(pymr.table(tmp_path)) == [
        {"a": 1, "k": "x", "e": None, "late": None},
        {"a": 2.5, "k": "y", "e": "s", "late": [1]},
    ]


@pytest.mark.parametrize("values", [(1, "1"), (2**53 + 1, 0.5), (date.min, 1), ([1], ["1"])])
def test_types_that_clash_keep_their_values(write, tmp_path, values):
    for n, value in enumerate(values):
        write({"n": [n], "v": [value]}, f"{n}.parquet")
    table = pymr.table(tmp_path)
    assert list(table["n"]) == [0, 1]
    assert list(table["v"]) == list(values)


@pytest.mark.parametrize(("name", "cause"), [("b.csv", "not Parquet"), ("_delta_log", "Delta")])
def test_a_folder_with_other_data_is_refused(write, tmp_path, name, cause):
    write({"v": [1]})
    (tmp_path / name).touch()
    with pytest.raises(IsADirectoryError, match=cause):
        pymr.table(tmp_path)
