"""The output folder: one folder for each sample, and the summary and report that join them.

open_output(out)
for sample in samples:
    job = Job(out, sample, settings)
    if not is_up_to_date(job):
        write_sample(job, segmentation, stack, pixel_size_mm=...)  # or note_failure(...)
join_results(out)
"""

from ecpn_jax.results.jobs import Job, is_up_to_date, write_sample
from ecpn_jax.results.output import join_results, note_failure, open_output

__all__ = ["Job", "is_up_to_date", "join_results", "note_failure", "open_output", "write_sample"]
