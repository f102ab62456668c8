"""usage: one_of_two_hosts.py PORT PROCESS ARGUMENTS... Runs `ecpn ARGUMENTS` in a loopback cluster."""

import functools
import sys

import jax
from jaxlib import _jax

from ecpn_jax.cli import main

address, process = f"127.0.0.1:{sys.argv.pop(1)}", int(sys.argv.pop(1))
_jax.make_gloo_tcp_collectives = functools.partial(_jax.make_gloo_tcp_collectives, hostname="127.0.0.1")
jax.distributed.initialize(
    address, 2, process, cluster_detection_method="deactivate", coordinator_bind_address=address
)
main()
