from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option


def classify(
    out: Annotated[Path, Argument(help="An output folder of `segment` or `measure`.")] = Path("ecpn-out"),
    examples: Annotated[Path | None, Option(help="A table of sample, label and class.")] = None,
    classifier: Annotated[
        Path | None, Option(help="Another output folder that was classified, or its classifier.safetensors.")
    ] = None,
    forget: Annotated[
        bool, Option("--forget", help="Remove all predicted classes. Those that you gave stay.")
    ] = False,
) -> None:
    """Learn from the grains that you have named, in review, in QuPath or in a table, and name all the others.

    Example: ecpn classify out --examples examples.csv
    """
    from ecpn_jax.classifying.running import forget_predictions
    from ecpn_jax.cli.classes import show_classifying
    from ecpn_jax.cli.outcomes import where_to_look
    from ecpn_jax.config import require

    if forget:
        require(examples is None and classifier is None, "--forget takes no other option")
        forget_predictions(out)
        print(where_to_look(out))
    else:
        raise Exit(int(not show_classifying(out, examples, classifier)))
