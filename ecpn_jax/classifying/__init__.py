"""What the grains of an output folder are, learnt from the few that a person has named."""
