"""The one way to print a table."""

from collections.abc import Collection, Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from icuas26_evaluation.common.text import printable

_PIPE_WIDTH = 1000  # off a terminal, a row stays on one line


def styled(value: object, style: str = "") -> Text:
    """A cell in one of rich's styles, such as "bold red". It is never read as markup."""
    return value if isinstance(value, Text) else Text(printable(value), style)


def table_text(
    header: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()
) -> str:
    """On a terminal it is coloured and folded to fit. `right` names the columns of figures."""
    console = Console()
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    columns = [
        Column(styled(name), justify="right" if name in right else "left", overflow="fold")
        for name in header
    ]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(styled, row))
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
