from .files import Weights, load_weights, save_weights

__all__ = ["Weights", "load_weights", "save_weights"]
