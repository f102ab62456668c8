from pathlib import Path
from typing import Annotated

from typer import Exit, Option


def demo(
    out: Annotated[Path, Option("--out", "-o", help="The folder for the section and its results.")] = Path(
        "ecpn-demo"
    ),
    rock: Annotated[str, Option(help="Such as granite or loose_sand.")] = "quartz_sandstone",
    seed: Annotated[int, Option(min=0, help="Each seed gives another section.")] = 0,
) -> None:
    """Simulate a thin section, then segment and measure it.

    Example: ecpn demo --rock granite
    """
    from ecpn_jax import batch
    from ecpn_jax.cli.showing import show_batch
    from ecpn_jax.io.paths import require_local
    from ecpn_jax.simulating import write_section
    from ecpn_jax.simulation import simulate

    require_local(out)
    section = simulate(seed, shape=(704, 928), rock=rock, grain_size_px=60)
    sample = write_section(section, out / "simulated", f"{rock}_{seed}")
    if not show_batch(batch.plan_batch([sample], out, batch.Options(pixel_size="4um", maps=True))):
        raise Exit(1)
