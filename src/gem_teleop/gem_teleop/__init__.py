"""Teleoperation, recording, and recordings as demonstrations."""
