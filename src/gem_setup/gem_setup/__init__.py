"""Calibration, checks and views, for bringing up a cell."""
