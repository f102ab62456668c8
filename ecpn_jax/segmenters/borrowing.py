"""ECPN in a worker, which is lent its network."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ecpn_jax.config import updated
from ecpn_jax.segmenters.ecpn import EcpnSegmenter, Settings
from ecpn_jax.segmenters.method import Method
from ecpn_jax.stack import Segmenter


@dataclass(frozen=True)
class BorrowedMethod(Method):
    """Loads nothing: it gives `loaded` the settings of each sample, of which only the grain size varies."""

    loaded: EcpnSegmenter = field(kw_only=True)

    def _segmenter(self, options: Mapping[str, Any]) -> Segmenter:
        return replace(self.loaded, settings=updated(Settings(), options))
