"""Where named weights are. Planning a batch asks this without loading JAX."""

from pathlib import Path

from ecpn_jax.errors import EcpnError

DEFAULT_PATH = Path(__file__).with_name("default.safetensors")
NAME_IN_RUN = "weights.safetensors"


def weights_path(name_or_path: str | Path) -> Path:
    """The file that "default", a run's folder or a file's path stands for."""
    path = DEFAULT_PATH if name_or_path == "default" else Path(name_or_path).expanduser()
    if path.is_dir():
        path /= NAME_IN_RUN
    if not path.is_file():
        raise EcpnError(f"{path}: no such weights; give 'default', a weights file or a training run's folder")
    return path
