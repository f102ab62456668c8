import signal
import sys
import threading
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

# Loading images goes on beside the edits, and should not make each wait for Python's usual 5 ms at a time.
_SWITCH_INTERVAL_S = 0.0002


def review(
    out: Annotated[
        Path, Argument(help="An output folder of `segment` or `measure`, or one sample's folder in it.")
    ] = Path("ecpn-out"),
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
    port: Annotated[
        int, Option(min=0, max=65535, help="The port to listen on. By default, any free one.")
    ] = 0,
) -> None:
    """Check and correct the grains in your browser. Every edit is saved as you make it.

    Example: ecpn review out
    """
    import webbrowser

    from ecpn_jax.cli.classes import show_classifying
    from ecpn_jax.cli.outcomes import command_for, where_to_look
    from ecpn_jax.errors import EcpnError
    from ecpn_jax.layout import CLASSIFICATION
    from ecpn_jax.review.server import Server
    from ecpn_jax.review.session import Session

    session = Session(out)
    server = Server(session, port)
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    for stopping in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stopping, signal.default_int_handler)
    print(
        f"Review {out} at {server.address}\nEdits are saved as you make them. Press Ctrl-C when you are done."
    )
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=[server.invitation], daemon=True).start()
    server.run()
    server.close()
    session.stop_predicting()
    if session.refresher.is_behind:
        print("Bringing the tables and the report up to date.")
    session.refresher.run()
    if session.refresher.problem:
        raise EcpnError(
            f"{session.refresher.problem}. Your edits are saved; run `ecpn measure` on the folder"
        )
    out = session.out if session.first else out
    if (out / CLASSIFICATION).exists() and session.refresher.has_changes:
        print("Naming the grains again, from your examples as they are now.")
        raise Exit(int(not show_classifying(out)))
    print(where_to_look(out))
    if len(session.class_names()) > 1 and not (out / CLASSIFICATION).exists():
        print(f"To put the predicted classes in the tables, run: {command_for('classify', out)}")
