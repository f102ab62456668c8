"""The model card's tables. Each takes the weights and the data's folder, and yields rows of cells."""
