"""The MuJoCo conveyor world, its cameras, judges and experts."""
