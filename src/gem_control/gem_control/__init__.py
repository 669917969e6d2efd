"""Task phases, action composition, IK, PID and limits."""
