"""The one way to print a table."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from icuas26_evaluation.common.text import printable

_GAP = "  "
_Side = Literal["left", "right"]


def styled(value: object, style: str = "") -> Text:
    """A cell in one of rich's styles, such as "bold red". It is never read as markup."""
    return value if isinstance(value, Text) else Text(printable(value), style)


def table_text(
    header: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()
) -> str:
    """On a terminal it is coloured and folded to fit. `right` names the columns of figures."""
    console = Console()
    cells = [[styled(name, "bold") for name in header], *(list(map(styled, row)) for row in rows)]
    sides: list[_Side] = ["right" if name in right else "left" for name in header]
    widths = [max(cell.cell_len for cell in column) for column in zip(*cells, strict=True)]
    with console.capture() as captured:
        if console.is_terminal and sum(widths) + len(_GAP) * len(widths[1:]) > console.width:
            console.print(_folded(cells, sides))
        else:  # a rich table takes five times as long
            lines = (_aligned(row, sides, widths) for row in cells)
            console.print(Text("\n").join(lines), soft_wrap=True)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _aligned(row: list[Text], sides: list[_Side], widths: list[int]) -> Text:
    line = Text()
    for cell, side, width in zip(row, sides, widths, strict=True):
        padding = " " * (width - cell.cell_len)
        line.append(padding * (side == "right")).append_text(cell)
        line.append(padding * (side == "left") + _GAP)
    return line


def _folded(cells: list[list[Text]], sides: list[_Side]) -> Table:
    columns = (
        Column(name, justify=side, overflow="fold")
        for name, side in zip(cells[0], sides, strict=True)
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in cells[1:]:
        table.add_row(*row)
    return table
