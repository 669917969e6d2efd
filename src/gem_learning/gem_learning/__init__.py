"""Demonstrations, training and evaluation."""
