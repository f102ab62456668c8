"""The parts of fit_classical.py."""
