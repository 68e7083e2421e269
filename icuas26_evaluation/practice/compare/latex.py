"""A comparison's tables for a paper."""

import re
from collections.abc import Iterator
from pathlib import Path

from icuas26_evaluation.common.files import write_own_file
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.practice.compare.blocks import Block, blocks
from icuas26_evaluation.practice.compare.comparison import Comparison

_OPENING = "% Written by icuas26-eval compare."
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")


def write_latex(folder: Path, comparison: Comparison) -> Path:
    """`table.tex`, with one `tabular` for each table of the terminal."""
    tables = ["\n".join(_tabular(block)) for block in blocks(comparison)]
    text = f"{_OPENING} It needs the package booktabs.\n" + "\n\n\\medskip\n".join(tables) + "\n"
    write_own_file(path := folder / "table.tex", text.encode(), _OPENING.encode())
    return path


def _tabular(block: Block) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{l{'r' * len(block.columns)}}}"
    yield rf"\multicolumn{{{len(block.columns) + 1}}}{{l}}{{{_escaped(block.title)}}} \\ \toprule"
    yield _row("", *(_escaped(metric.title) for metric in block.columns)) + r" \midrule"
    for line in block.lines:
        values, intervals = zip(*map(line.texts, block.columns), strict=True)
        yield _row(_escaped(line.name), *map(_figure, values))
        small = (_escaped(line.basis), *map(_figure, intervals))
        if any(small):
            yield _row(*(rf"\scriptsize {text}" for text in small))
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _row(*cells: str) -> str:
    """In braces, since a row that began with `[` or `*` would continue the one before."""
    return " & ".join(f"{{{cell}}}" for cell in cells) + r" \\"


def _figure(text: str) -> str:
    return _escaped(text).replace("-", "$-$")


def _escaped(text: str) -> str:
    return _LIGATURE.sub(r"\1\\kern0pt{}", printable(text).translate(_ESCAPES))
