"""Masks to target tracks with Gaussian-process motion."""
