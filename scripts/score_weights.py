"""Print the model card's tables.

usage: python -m scripts.score_weights DATA [WEIGHTS [TABLE ...]]
"""

import sys
from pathlib import Path

from scripts.scoring.fines import fines
from scripts.scoring.finetuning import finetuning
from scripts.scoring.labelled import real_images
from scripts.scoring.simulated import by_frames
from scripts.scoring.stability import stability
from scripts.scoring.surrounds import surrounds

TABLES = {
    table.__name__: table for table in (real_images, stability, surrounds, fines, by_frames, finetuning)
}


def main(data: str, weights: str = "default", *names: str) -> None:
    for name in names or TABLES:
        for number, cells in enumerate(TABLES[name](weights, Path(data))):
            rule = "\n" + "|---" * len(cells) + "|" if number == 0 else ""
            print("|", " | ".join(cells), "|" + rule, flush=True)
        print()


if __name__ == "__main__":
    main(*sys.argv[1:])
