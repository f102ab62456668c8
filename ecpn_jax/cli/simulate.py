from pathlib import Path
from typing import Annotated

from typer import Option

from ecpn_jax.config import require
from ecpn_jax.io.lengths import parse_length_px


def simulate(
    out: Annotated[Path, Option("--out", "-o", help="The folder for images/ and labels/.")],
    count: Annotated[int, Option("--count", "-n", min=1, help="How many samples.")] = 12,
    seed: Annotated[int, Option(min=0, help="The first section's seed; the next ones count up.")] = 0,
    rock: Annotated[
        str | None, Option(help="Such as granite or river_gravel. By default, twelve rocks in turn.")
    ] = None,
    size: Annotated[int, Option(help="Width and height in pixels.")] = 512,
    grain_size: Annotated[
        str | None, Option(help="Typical grain diameter in pixels. By default, from 24 to 96.")
    ] = None,
    angles: Annotated[
        str, Option(help="The frames: ppl, and crossed-polar angles.")
    ] = "ppl,0,15,30,45,60,75,90",
    by_rock: Annotated[
        bool, Option("--by-rock", help="A folder for each rock, which `ecpn evaluate` scores apart.")
    ] = False,
) -> None:
    """Simulate thin sections or gravel photos whose grains, minerals and pores are known exactly.

    Example: ecpn simulate -o sim -n 24 --angles ppl,0,30,60
    """
    from rich.console import Console
    from rich.progress import track

    from ecpn_jax.roles import parse_roles
    from ecpn_jax.simulating import EXAMPLES, PORES, add_examples, numbered_section, write_section

    size_px = None if grain_size is None else parse_length_px(grain_size, bare=True)
    require(
        grain_size is None or size_px is not None,
        f"--grain-size '{grain_size}' must be in pixels, such as 40, as a simulated section has no scale",
    )
    roles, console = parse_roles(angles), Console(stderr=True)
    seeds, minerals = range(seed, seed + count), {}
    for number in track(seeds, "Simulating", console=console, disable=not console.is_terminal):
        section = numbered_section(number, roles, side_px=size, rock=rock, grain_size_px=size_px)
        sample = write_section(section, out, f"{section.rock}/" * by_rock + f"{section.rock}_{number:05}")
        minerals[sample] = section.minerals
    add_examples(out, minerals)
    print(f"Wrote {count} simulated section(s) to {out}")
    if any(minerals.values()):
        print(f"Their minerals are in {out / EXAMPLES}, and their pores in {out / PORES}")
