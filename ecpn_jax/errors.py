"""The one exception that users are meant to see."""


class EcpnError(Exception):
    """A problem that the user can fix. The message names the file or setting, and the cause."""
