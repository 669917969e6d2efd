"""A simulator standing in for the hardware."""
