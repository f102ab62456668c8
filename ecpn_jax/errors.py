"""The one exception that users are meant to see."""


class EcpnError(Exception):
    """A problem that the user can fix. The message names the file or setting, and the cause."""


def refuse(problems: list[str]) -> None:
    """Name all of them at once, if there are any."""
    if problems:
        raise EcpnError("\n  ".join([f"the data has {len(problems)} problem(s):", *problems]))
