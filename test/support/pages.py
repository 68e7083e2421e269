"""Reading a page as someone would who wants all that is in it."""

import base64
import gzip
import html
import json
import re

import numpy as np

from icuas26_evaluation.report import pages
from icuas26_evaluation.report.writing import write_report

_PACKED = re.compile(r"H4sI[A-Za-z0-9+/]+=*")  # how gzip begins in base64
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e-?\d+)?")


def report_of(flight, folder, **options):
    return write_report(flight.write_logs(folder).with_suffix(".json"), **options).path


def _unpacked(text):
    return gzip.decompress(base64.b64decode(text))


def floats(text):
    return np.frombuffer(_unpacked(text), "<f4")


def page_data(path):
    """What a report's script is given."""
    return json.loads(_unpacked(re.search(r'id="data">([^<]*)', path.read_text())[1]))


def page_words(path):
    """The text that shows without scripts."""
    bare = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", path.read_text(), flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def everything_in(path):
    """The file's text with all its data unpacked, and every three consecutive numbers in it."""
    text = path.read_text().replace((pages.FOLDER / "vendor/three.min.js").read_text(), "")
    texts, sequences = [html.unescape(text)], []
    for part in texts:
        sequences.append(np.array(_NUMBER.findall(_PACKED.sub("", part)), dtype=float))
        for data in map(_unpacked, _PACKED.findall(part)):
            if data.startswith(b"{"):
                texts.append(data.decode())
            elif len(data) % 4 == 0:
                sequences.append(np.frombuffer(data, "<f4"))
    triples = [np.column_stack([numbers[:-2], numbers[1:-1], numbers[2:]]) for numbers in sequences]
    return _PACKED.sub("", "\n".join(texts)), np.concatenate(triples)


def secrets_in(path, world):
    """The markers and pads that the file places within 5 cm, or draws a shelf under."""
    _, points = everything_in(path)
    replay = page_data(path).get("replay", {}) if 'id="data"' in path.read_text() else {}
    shapes = [floats(replay[key]) for key in ("boxes", "triangles", "positions") if replay]
    drawn = np.concatenate([[], *shapes]).reshape(-1, 3)
    places = {f"marker {marker_id}": place for marker_id, place in world.markers.items()}
    places |= {f"pad {pad.marker_id}": pad.centre for pad in world.pads}
    with np.errstate(invalid="ignore", over="ignore"):
        found = [
            name
            for name, place in places.items()
            if (np.abs(points - place).max(axis=1) < 0.05).any()
        ]
        for pad in world.pads:
            square = pad.square
            corners = [
                (square.x_min, square.y_min, square.x_max),
                (square.y_min, square.x_max, square.y_max),
            ]
            if any((np.abs(points - corner).max(axis=1) < 0.01).any() for corner in corners):
                found.append(f"square {pad.marker_id}")
            x, y, z = (drawn - pad.centre).T
            if ((np.abs(x) < 0.2) & (np.abs(y) < 0.2) & (z > -0.25) & (z < 0.1)).any():
                found.append(f"shelf {pad.marker_id}")
    return found
