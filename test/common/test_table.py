import random

import numpy as np
import pytest

from icuas26_evaluation.common import table
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.table import parse_table

XYZ = {"x": [1.5, -4.0], "y": [2.25, 5.0], "z": [3.0, 0.125]}


def columns(text, **options):
    parsed = parse_table(text.encode(), "t.csv", ("x", "y", "z"), ("pad_x",), **options)
    return {name: values.tolist() for name, values in parsed.columns.items()}


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z\n1.5,2.25,3\n-4,5,0.125",
        "\ufeffx,y,z\r\n1.5,2.25,3\r\n-4,5,0.125\r\n",
        "x,y,z\r1.5,2.25,3\r-4,5,0.125\r",
        "x;y;z\n1,500;2,25;3\n\N{MINUS SIGN}4;5;0,125\n",
        "x\ty\tz\n1,500\t2,25\t3\n-4\t5\t0,125\n",
        "sep=;\nx;y;z\n1.5;2.25;3\n-4;5;0.125\n",
        '"x","y","z"\n"1,5", "2,25","3"\n"-4","5","0,125"\n',
        (
            "Positions x y z\nExported,2026,12\n,,\n X (m) , Y [m],Z,,\n\n"
            "1.5,2.25,3,,\n,,\n-4,5,0.125\n\n"
        ),
        "note,z,y,x,Pad X\nfirst,3,2.25,1.5,\nsecond,0.125,5,-4\n",
        "# x,y,z\n1.5e0,2.25,3\n-4,5,.125\n",
        "x y z\n1.5   2.25 3\n-4 5 0.125\n",
    ],
)
@pytest.mark.parametrize("needs_header", [True, False])
def test_every_way_of_saving_gives_the_same_numbers(text, needs_header):
    assert columns(text, needs_header=needs_header) == XYZ


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2.25,3\n-4,5,0.125",
        "Run 1 of 2\n\n1,5;2,25;3\n-4;5;0,125",
        "1,5 2,25 3\n-4 5 0,125",
        "1.5, 2.25, 3\n-4,5,.125",
    ],
)
def test_the_header_may_be_optional(text):
    assert columns(text, needs_header=False) == XYZ


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n1,2", "line 2: cannot tell"),
        ("1,2,3,4", "line 1: cannot tell what its 4 values are"),
        ("north,east,up\n1,2,3", "line 2: cannot tell"),
        ("x (cm),y (cm),z (cm)\n1,2,3", "line 2: cannot tell"),
        ("1.0,2.O,3.0\n4,5,6", "line 1, column y: '2.O' is not a number"),
        ("x,y,z,X\n1,2,3,4", "line 1: the column x is given twice"),
        ("x,y,z\n\n1,2\n", "line 3, column z: the value is missing"),
        ("x,y,z\n1,2,nan\n", "line 2, column z: 'nan' is not a finite"),
        ("x,y,z\n1,5,2,5,3\n", "line 2: has 5 values for 3 columns"),
        ("x\ty\tz\n1,500\t2\t3\n", "line 2, column x: '1,500' is ambiguous"),
        ("x;y;z\n1.500;2,5;3\n", "line 2, column x: '1.500' is ambiguous"),
        ("x;y;z\n1,500;2.5;3\n", "line 2, column x: '1,500' is ambiguous"),
        ("x,y,z,pad_x\n1,2,3,\n1,2,3,4\n", "line 2, column pad_x: the value is missing"),
        ("x,y,z,pad_x\n1,2,3,4\n1,2,3,\n", "line 3, column pad_x: the value is missing"),
    ],
)
def test_errors_name_the_file_the_line_and_the_value(text, message):
    with pytest.raises(InputError, match=f"^t.csv: {message}"):
        columns(text, needs_header=False)


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="no z found"):
        columns("x,y,height\n1,2,3")


def test_rows_know_their_lines():
    assert parse_table(b"Title\n\nx,y\n1,2\n\n3,4\n", "t.csv", ("x", "y")).lines.tolist() == [4, 6]


def test_a_long_table_with_names_and_gaps():
    rows = [f"{at},5; cf_{at % 3} ;{at if at % 2 else ''}" for at in range(1200)]
    data = "\n".join(["t;Agent;battery (V)", *rows]).encode()
    parsed = parse_table(
        data, "t.csv", ("t", "agent"), ("battery",), text=("agent",), sparse=("battery",)
    )
    assert parsed.texts == {"agent": ["cf_0", "cf_1", "cf_2"] * 400}
    assert parsed.columns["t"].tolist() == [at + 0.5 for at in range(1200)]
    assert np.isnan(parsed.columns["battery"][::2]).all()
    assert parsed.columns["battery"][1::2].tolist() == list(range(1, 1200, 2))
    with pytest.raises(InputError, match="line 1202, column t: 'soon' is not a number"):
        parse_table(data + b"\nsoon;cf_1;3", "t.csv", ("t",))


def test_a_decimal_comma_far_down_settles_the_doubt_above():
    assert columns("x\ty\tz\n" + "1,500\t2\t3\n" * 1200 + "1,5\t2\t3")["x"] == [1.5] * 1201


def test_plain_numbers_read_as_they_do_beside_an_empty_row():
    def outcome(text):
        try:
            parsed = parse_table(text.encode(), "t.csv", ("x", "y"), ("z",))
        except InputError as error:
            return str(error)
        return {
            name: values.tolist() for name, values in parsed.columns.items()
        }, parsed.lines.tolist()

    rng = random.Random(2)
    cells = ["1.500", "-4", " 2.25", "1e-3"] * 12 + [
        "",
        "1,5",
        "nan",
        "1e999",
        '"3"',
        "1 2",
        "1;2",
        "x",
    ]
    read = 0
    for _ in range(1000):
        separator, end = rng.choice(",;\t| "), rng.choice(["\n", "\r\n", "\r"])
        rows = ["xyz", *(rng.choices(cells, k=rng.choice([3] * 10 + [2, 4])) for _ in range(3))]
        text = rng.choice(["", f"Title{end}"]) + "".join(separator.join(row) + end for row in rows)
        assert outcome(text) == outcome(text + end)
        read += not isinstance(outcome(text), str)
    assert read > 100


def test_limits():
    with pytest.raises(InputError, match="limit of 10,000,000 lines"):
        columns("x,y,z" + "\n" * (table.MAX_TABLE_LINES + 1))
    with pytest.raises(InputError, match="larger than field limit"):
        columns("x,y,z\n" + "1" * 200_000)


def test_fuzzed_tables_give_whole_columns_or_a_clear_error():
    rng = random.Random(1)
    read = 0
    for _ in range(2000):
        text = list("x,y,z\n1.5,2.25,3\n-4,5,0.125\n")
        for _ in range(rng.randint(1, 4)):
            text[rng.randrange(len(text))] = rng.choice([*',;\t"\r\n\0 .-e19', "", "sep=", "1e999"])
        try:
            result = columns("".join(text), needs_header=False)
        except InputError:
            continue
        read += 1
        assert len(result["x"]) == len(result["y"]) == len(result["z"])
    assert read > 50
