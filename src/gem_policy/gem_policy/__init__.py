"""The network, its checkpoints and inference."""
