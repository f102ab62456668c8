"""A worker process's job: one sample from its files to its folder, with the network left to the parent."""

from ecpn_jax.batch.jobs import Job
from ecpn_jax.batch.planning import Options
from ecpn_jax.batch.steps import failure, read_job, write_job
from ecpn_jax.inference.tiling import Network
from ecpn_jax.pipeline.segmenting import find_grains
from ecpn_jax.results.output import Outcome
from ecpn_jax.segmenters.borrowing import BorrowedMethod
from ecpn_jax.segmenters.ecpn import EcpnSegmenter, Settings
from ecpn_jax.weights import Weights
from ecpn_jax.workers import ask_parent


def do_job(job: Job, options: Options, weights: Weights, batch: int) -> Outcome:
    """`weights` are without their variables, and `batch` is that of the parent's network."""
    loaded = EcpnSegmenter(Settings(), weights, Network(ask_parent, batch))
    try:
        read = read_job(job)
        found = find_grains(read.reading, BorrowedMethod(**vars(options.method), loaded=loaded))
    except Exception as error:
        return failure(job, error)
    return write_job(job, read, found, options)
