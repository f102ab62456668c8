"""What a grain is, learnt from a few examples. These functions neither print nor open result folders."""
