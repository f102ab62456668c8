"""How the unlabelled public images become model-labelled training data."""
