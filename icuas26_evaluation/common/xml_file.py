"""XML within limits, and as lenient as Gazebo's own reader."""

import re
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
    reader = _XmlReader(source, lines_above=plain.count(b"\n", 0, len(plain) - len(document)))
    return reader.read(_BARE_AMPERSAND.sub(b"&amp;", document))


class _XmlReader:
    def __init__(self, source: object, lines_above: int) -> None:
        self._source = source
        self._lines_above = lines_above
        self._depth = self._elements = 0
        self._tree = TreeBuilder()
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._tree.data
        self._parser.StartDoctypeDeclHandler = self._refuse_definitions

    def read(self, document: bytes) -> Element:
        try:
            self._parser.Parse(document, True)
        except expat.ExpatError as error:
            line = error.lineno + self._lines_above
            cause = expat.ErrorString(error.code)
            raise self._error(f"broken XML at line {line}: {cause}") from error
        except (LookupError, ValueError) as error:
            raise self._error(f"{error}; save it as UTF-8") from error
        return self._tree.close()

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self._source}: {cause}")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._elements += 1
        if self._depth > MAX_XML_DEPTH:
            raise self._error(f"nested deeper than the limit of {MAX_XML_DEPTH} levels")
        if self._elements > MAX_XML_ELEMENTS:
            raise self._error(f"holds more than the limit of {MAX_XML_ELEMENTS:,} elements")
        line = self._parser.CurrentLineNumber + self._lines_above
        self._tree.start(tag, attributes | {LINE: str(line)})

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self._tree.end(tag)

    def _refuse_definitions(
        self, _name: str, _system: str | None, _public: str | None, has_subset: int
    ) -> None:
        if has_subset:
            raise self._error(
                "a DOCTYPE with its own definitions can expand without limit; remove it"
            )
