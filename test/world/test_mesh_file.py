import numpy as np
import pytest

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.geometry.surfaces import areas
from icuas26_evaluation.world.mesh_file import MAX_TRIANGLES, parse_mesh, stl_bytes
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
        pytest.param(BINARY + b"\n", id="binary with a line end"),
        pytest.param(TEXT, id="text"),
        pytest.param(TEXT.replace(b"a vertex", "Gebäude".encode("cp1252")), id="a name that is no UTF-8"),
        pytest.param(b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"), id="Windows"),
        pytest.param(TEXT.upper().replace(b" ", b"\t").replace(b"\n", b"\r"), id="capitals, tabs and CR"),
    ],
)
def test_reads(data):
    assert parse_mesh(data, "a.stl").tolist() == TRIANGLES.tolist()


@pytest.mark.parametrize("data", [BINARY, TEXT[: TEXT.index(b"endsolid") + 8]], ids=["binary", "text"])
def test_a_file_cut_anywhere_is_refused(data):
    for length in range(len(data)):
        with pytest.raises(InputError, match=r"^a\.stl: .*(empty|cut short)"):
            parse_mesh(data[:length], "a.stl")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(bytes(84), "no triangles", id="nothing"),
        pytest.param(stl_bytes(TRIANGLES * np.nan), "not a number", id="NaN"),
        pytest.param(TEXT.replace(b"e+00", b"e+00x", 1), "cannot be read", id="typo"),
        pytest.param(TEXT.replace(b"   vertex", b"#", 1), "cannot be read", id="lost vertex"),
    ],
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(InputError, match=f"^a.stl: .*{cause}"):
        parse_mesh(data, "a.stl")


def test_too_many_triangles():
    count = MAX_TRIANGLES + 1
    with pytest.raises(InputError, match="limit of 1,000,000 triangles"):
        parse_mesh(bytes(80) + count.to_bytes(4, "little") + bytes(50 * count), "a.stl")


OBJ = "".join("o part\n" + "".join(f"v {x} {y} {z}\n" for x, y, z in each) + "f -3 -2 -1\n" for each in TRIANGLES)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(OBJ, id="indices that count back"),
        pytest.param("\ufeff" + OBJ.replace(" ", "\t").replace("\n", " # note\r\n  "), id="typed by hand"),
        pytest.param("mtllib gone.mtl\nvt 0 0\nvn 0 0 1\n" + OBJ.replace("-1\n", "-1/1/1\n"), id="textured"),
    ],
)
def test_reads_obj(text):
    assert parse_mesh(text.encode(), "a.OBJ").tolist() == TRIANGLES.tolist()


@pytest.mark.parametrize(("faces", "area"), [("f 1 2 3 4", 1), ("f 1 2 3 4 5", 1.5), ("f 1 2 3 4\nf 1 4 5", 1.5)])
def test_obj_polygons_become_triangles(faces, area):
    text = f"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv -1 0.5 0\n{faces}"
    assert areas(parse_mesh(text.encode(), "a.obj")).sum() == pytest.approx(area)


@pytest.mark.parametrize("text", ["", "v 0 0 0", OBJ + "f 1 2 999", OBJ + "f 1 2 x", "v 0 0 x\n" + OBJ])
def test_a_broken_obj_is_refused(text):
    with pytest.raises(InputError, match=r"^a\.obj: "):
        parse_mesh(text.encode(), "a.obj")
