"""The four stages wired in one process."""
