"""The parts of fit_classical.py, and the regression that fit_confidence.py uses too."""
