"""Training: one jitted step, and the loop, checkpoints and logs around it."""
