import numpy as np
import pytest

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.world.stl import MAX_TRIANGLES, parse_stl, stl_bytes
from support.shapes import mesh_of

TRIANGLES = mesh_of([(-1, 0, 0.5, 2, 0.25, 3)]).triangles
BINARY = stl_bytes(TRIANGLES)
FACET = " facet normal 0 0 0\n  outer loop\n" + "   vertex {:e} {:e} {:e}\n" * 3 + "  endloop\n endfacet\n"
TEXT = f"solid a vertex\n{''.join(FACET.format(*each.ravel()) for each in TRIANGLES)}endsolid a vertex\n".encode()


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(BINARY, id="binary"),
        pytest.param(b"solid " + BINARY[6:], id="binary that starts like text"),
        pytest.param(TEXT, id="text"),
        pytest.param(b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"), id="Windows"),
        pytest.param(TEXT.upper().replace(b" ", b"\t").replace(b"\n", b"\r"), id="capitals, tabs and CR"),
    ],
)
def test_reads(data):
    assert parse_stl(data, "a.stl").tolist() == TRIANGLES.tolist()


@pytest.mark.parametrize("data", [BINARY, TEXT[: TEXT.index(b"endsolid") + 8]], ids=["binary", "text"])
def test_a_file_cut_anywhere_is_refused(data):
    for length in range(len(data)):
        with pytest.raises(InputError, match=r"^a\.stl: .*(empty|cut short)"):
            parse_stl(data[:length], "a.stl")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(stl_bytes(np.empty((0, 3, 3))), "no triangles", id="nothing"),
        pytest.param(stl_bytes(TRIANGLES * np.nan), "not a number", id="NaN"),
        pytest.param(TEXT.replace(b"e+00", b"e+00x", 1), "line 4: a vertex needs three numbers", id="typo"),
        pytest.param(TEXT.replace(b"   vertex", b"#", 1), "three vertices", id="lost vertex"),
    ],
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(InputError, match=f"^a.stl: .*{cause}"):
        parse_stl(data, "a.stl")


def test_too_many_triangles():
    count = MAX_TRIANGLES + 1
    with pytest.raises(InputError, match="limit of 1,000,000 triangles"):
        parse_stl(bytes(80) + count.to_bytes(4, "little") + bytes(50 * count), "a.stl")
