"""From a stack to grains with a trained model: tiles, scales, then closed outlines."""
