#!/usr/bin/env python3
"""Generate an arena of pillars, with its map, mesh, markers, pads, AGV path and spawn list."""

import argparse
import re
import secrets
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT))

from icuas26_evaluation.common.errors import InputError, report_error  # noqa: E402
from icuas26_evaluation.world.generation.arena_files import arena_files, write_files  # noqa: E402
from icuas26_evaluation.world.generation.generator import (  # noqa: E402
    DEFAULT_SIZE,
    MAX_SIZE,
    MIN_SIZE,
    generate_arena,
)
from icuas26_evaluation.world.packages import EMPTY_WORLDS  # noqa: E402


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seed", type=int, help="the same seed gives the same arena (default: a random one)"
    )
    parser.add_argument(
        "--name", help="the world's name (default: pillars_ and the given seed, or a number)"
    )
    parser.add_argument(
        "--size", type=int, default=DEFAULT_SIZE, help="the side in metres (default: %(default)s)"
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--out",
        type=Path,
        default=CHECKOUT / "worlds",
        help="a folder like our worlds/ (the default)",
    )
    where.add_argument(
        "--competition", type=Path, help="a folder laid out as the competition package is"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a different world of the same name"
    )
    return parser.parse_args()


def generate(arguments: argparse.Namespace) -> None:
    seed = secrets.randbits(128) if arguments.seed is None else arguments.seed
    # The seed gives the markers away, so a random one is too long to guess and is not in the name.
    number = secrets.randbelow(10**6) if arguments.seed is None else seed
    name = (arguments.name or f"pillars_{number}").removesuffix("_world")
    if seed < 0:
        raise InputError("--seed must not be negative")
    if not re.fullmatch(r"[A-Za-z]\w{0,99}", name, re.ASCII) or name in EMPTY_WORLDS:
        raise InputError(
            f"--name {name}: use a letter, then letters, digits and _; `empty` and `NONE` are taken"
        )
    if arguments.size % 2 or not MIN_SIZE <= arguments.size <= MAX_SIZE:
        raise InputError(f"--size must be an even number from {MIN_SIZE} to {MAX_SIZE}")
    package = (arguments.competition or arguments.out).expanduser()
    worlds = package / "worlds" if arguments.competition else package
    arena = generate_arena(seed, arguments.size)
    files = arena_files(arena, name, worlds, package)
    write_files(files, overwrite=arguments.overwrite)
    pillars, pads, markers = len(arena.pillars), len(arena.pads), len(arena.markers)
    print(f"{name}: seed {seed}, {pillars} pillars, {pads} pads, {markers} markers")
    print(*files, sep="\n")


if __name__ == "__main__":
    try:
        generate(parse_arguments())
    except InputError as error:
        sys.exit(report_error(error))
