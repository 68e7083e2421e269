"""XML within limits, and as lenient as Gazebo's own reader."""

import re
from itertools import count
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE

MAX_XML_BYTES = 16 * MEGABYTE
MAX_XML_ELEMENTS = 300_000
MAX_XML_DEPTH = 64
LINE = " line"
"""The attribute that holds an element's line. No real attribute has a space in its name."""

# Unlike strict XML, Gazebo takes `--` in a comment, a bare `&`, and blank lines at the start.
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w+;|\0)")


def parse_xml(data: bytes, source: object) -> Element:
    """The root element. Prefixes such as `gz:` need no declaration, and entities are refused."""
    plain = _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), data)
    document = plain.lstrip()
    lines_above = plain.count(b"\n", 0, len(plain) - len(document))
    tree, parser = TreeBuilder(), expat.ParserCreate()
    open_elements: list[Element] = []
    elements = count(1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_elements) == MAX_XML_DEPTH:
            raise InputError(f"{source}: nested deeper than the limit of {MAX_XML_DEPTH} levels")
        if next(elements) > MAX_XML_ELEMENTS:
            raise InputError(
                f"{source}: holds more than the limit of {MAX_XML_ELEMENTS:,} elements"
            )
        line = parser.CurrentLineNumber + lines_above
        open_elements.append(tree.start(tag, attributes | {LINE: str(line)}))

    def doctype(_name: str, _system: str | None, _public: str | None, has_subset: int) -> None:
        if has_subset:
            cause = "a DOCTYPE with its own definitions can expand without limit; remove it"
            raise InputError(f"{source}: {cause}")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: tree.end(open_elements.pop().tag)
    parser.CharacterDataHandler = tree.data
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(_BARE_AMPERSAND.sub(b"&amp;", document), True)
    except expat.ExpatError as error:
        line, cause = error.lineno + lines_above, expat.ErrorString(error.code)
        raise InputError(f"{source}: broken XML at line {line}: {cause}") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{source}: {error}; save it as UTF-8") from error
    return tree.close()
