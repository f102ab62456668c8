"""A worker's job: one sample from its files to its folder, with a network that others share."""

from ecpn_jax.batch.jobs import Job
from ecpn_jax.batch.planning import Options
from ecpn_jax.batch.steps import failure, read_job, write_job
from ecpn_jax.inference.tiling import Network
from ecpn_jax.pipeline.segmenting import find_grains
from ecpn_jax.results.output import Outcome
from ecpn_jax.segmenters.borrowing import BorrowedMethod
from ecpn_jax.segmenters.ecpn import EcpnSegmenter, Settings
from ecpn_jax.weights import Weights


def do_job(job: Job, options: Options, weights: Weights, network: Network) -> Outcome:
    """`weights` need not have their variables."""
    method = BorrowedMethod(**vars(options.method), loaded=EcpnSegmenter(Settings(), weights, network))
    try:
        read = read_job(job)
        found = find_grains(read.reading, method)
    except Exception as error:
        return failure(job, error)
    return write_job(job, read, found, options)
