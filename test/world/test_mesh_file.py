import re

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.geometry.surfaces import areas
from icuas26_evaluation.world.maps.mesh_file import MAX_TRIANGLES, parse_mesh, stl_bytes
from support.shapes import mesh_of

TRIANGLES = mesh_of([(-1, 0, 0.5, 2, 0.25, 3)]).triangles
BINARY = stl_bytes(TRIANGLES)
FACET = (
    " facet normal 0 0 0\n  outer loop\n"
    + "   vertex {:e} {:e} {:e}\n" * 3
    + "  endloop\n endfacet\n"
)
FACETS = "".join(FACET.format(*triangle.ravel()) for triangle in TRIANGLES)
TEXT = f"solid a vertex\n{FACETS}endsolid a vertex\n".encode()


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(BINARY, id="binary"),
        pytest.param(b"solid " + BINARY[6:], id="binary that starts like text"),
        pytest.param(BINARY + b"\n", id="binary with a line end"),
        pytest.param(TEXT, id="text"),
        pytest.param(
            TEXT.replace(b"a vertex", "Gebäude".encode("cp1252")), id="a name that is no UTF-8"
        ),
        pytest.param(b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"), id="Windows"),
        pytest.param(
            TEXT.upper().replace(b" ", b"\t").replace(b"\n", b"\r"), id="capitals, tabs and CR"
        ),
    ],
)
def test_reads(data):
    assert parse_mesh(data, "a.stl").tolist() == TRIANGLES.tolist()


@pytest.mark.parametrize(
    "data", [BINARY, TEXT[: TEXT.index(b"endsolid") + 8]], ids=["binary", "text"]
)
def test_a_file_cut_anywhere_is_refused(data):
    for length in range(len(data)):
        with pytest.raises(InputError, match=r"^a\.stl: .*(empty|cut short)"):
            parse_mesh(data[:length], "a.stl")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(bytes(84), "no triangles", id="nothing"),
        pytest.param(b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull", id="pointer"),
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


OBJ = "".join(
    "o part\n" + "".join(f"v {x} {y} {z}\n" for x, y, z in triangle) + "f -3 -2 -1\n"
    for triangle in TRIANGLES
)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(OBJ, id="indices that count back"),
        pytest.param(
            "\ufeff" + OBJ.replace(" ", "\t").replace("\n", " # note\r\n  "), id="typed by hand"
        ),
        pytest.param(
            "mtllib gone.mtl\nvt 0 0\nvn 0 0 1\n" + OBJ.replace("-1\n", "-1/1/1\n"), id="textured"
        ),
    ],
)
def test_reads_obj(text):
    assert parse_mesh(text.encode(), "a.OBJ").tolist() == TRIANGLES.tolist()


@pytest.mark.parametrize(
    ("faces", "area"), [("f 1 2 3 4", 1), ("f 1 2 3 4 5", 1.5), ("f 1 2 3 4\nf 1 4 5", 1.5)]
)
def test_obj_polygons_become_triangles(faces, area):
    text = f"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv -1 0.5 0\n{faces}"
    assert areas(parse_mesh(text.encode(), "a.obj")).sum() == pytest.approx(area)


@pytest.mark.parametrize("seed", range(20))
def test_a_concave_obj_face_covers_its_own_area_and_no_more(seed):
    random = np.random.RandomState(seed)
    angles, reaches = (
        np.linspace(0, 2 * np.pi, 5 + seed, endpoint=False),
        random.uniform(0.2, 3, 5 + seed),
    )
    star = np.column_stack([reaches * np.cos(angles), reaches * np.sin(angles)])
    x, y = np.roll(
        [(0, 0), (2, 0), (4, 0), (4, 1), (1, 1), (1, 4), (0, 4)] if seed < 7 else star, seed, axis=0
    ).T
    points = np.column_stack([x, y, 0 * x]) @ Rotation.random(random_state=seed).as_matrix()
    text = (
        "".join(f"v {a} {b} {c}\n" for a, b, c in points)
        + f"f {' '.join(map(str, range(1, len(x) + 1)))}"
    )
    shoelace = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert areas(parse_mesh(text.encode(), "a.obj")).sum() == pytest.approx(shoelace)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("v 0 0 0", "no triangles", id="no faces"),
        pytest.param(OBJ + "f 1 2 999", "a face names a missing vertex", id="missing vertex"),
        pytest.param(OBJ + "f 1 2 x", "cannot be read", id="typo in a face"),
        pytest.param("v 0 0 x\n" + OBJ, "line 1: 'v 0 0 x' is no vertex", id="typo in a vertex"),
        pytest.param(OBJ + "f 0 1 2", "a face names a missing vertex", id="counted from zero"),
        pytest.param(OBJ + "f" + " 1" * 1001, "limit of 1,000 corners", id="too many corners"),
    ],
)
def test_a_broken_obj_is_refused(text, cause):
    with pytest.raises(InputError, match=rf"^a\.obj: .*{cause}"):
        parse_mesh(text.encode(), "a.obj")


def dae(triangles):
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles), process=False)
    return re.sub(
        r"<ns0:|(?<=<)/ns0:", lambda tag: tag[0][:-4], mesh.export(file_type="dae").decode()
    ).replace(":ns0", "")


def test_a_dae_files_unit_and_nodes_count_but_not_its_up_axis_or_its_looks():
    text = dae(TRIANGLES * 100 - (100, 0, 0))
    for old, new in [
        (r"<up_axis>\w+", '<unit name="cm" meter="0,01"/><up_axis>Y_UP'),
        (
            "<instance_geometry",
            "<translate>100 0 0</translate><instance_camera url='#gone'/><instance_geometry",
        ),
        ('<instance_effect url="#', '<instance_effect url="#gone'),
    ]:
        text, found = re.subn(old, new, text)
        assert found
    assert parse_mesh(text.encode(), "a.dae") == pytest.approx(TRIANGLES)


def test_a_dae_file_with_broken_geometry_is_refused():
    text = dae(TRIANGLES)
    lost = text.replace("<instance_geometry", '<instance_geometry url="#gone"/><instance_geometry')
    skinned = text.replace(
        "<instance_geometry", '<instance_controller url="#skin"/><instance_geometry'
    )
    with pytest.raises(InputError, match="skinned"):
        parse_mesh(skinned.encode(), "a.dae")
    for broken in (lost, text[:-50], ""):
        with pytest.raises(InputError, match=r"^a\.dae: the mesh cannot be read"):
            parse_mesh(broken.encode(), "a.dae")
