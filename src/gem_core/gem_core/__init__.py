"""Cell configuration, kinematics and the value types that the stages exchange."""
