"""The output folder: one folder for each sample, and the summary and report that join them.

open_output(out)
for sample in samples:
    job = Job(out, sample, settings)
    if not is_up_to_date(job):
        write_sample(job, segmentation, reading)  # or note_failure(...)
join_results(out)
"""

from ecpn_jax.results.jobs import Job, is_up_to_date, write_sample
from ecpn_jax.results.output import forget_failures, join_results, note_failure, open_output, where_to_look

__all__ = [
    "Job",
    "forget_failures",
    "is_up_to_date",
    "join_results",
    "note_failure",
    "open_output",
    "where_to_look",
    "write_sample",
]
