# What only the simulator knows. These are the defaults; pass a copy as scenario:=FILE.
belt_speed: 0.1   # Metres a second along the belt frame's x. Negative runs the belt backwards.
motion: linear    # linear, s-curve, random, speed-change or stop-start
objects: seen     # seen, unseen, or a folder of meshes
containers: null  # For Put: a folder of meshes; null is procedural ones
angle: null       # For Rotate: degrees to turn each object by; null gives each a goal cloud
appearance: null  # seen or unseen; null is seen with seen objects only
ideal: false      # true removes depth noise, calibration error and delay
depth_lumps: 0.0  # Metres at 1 m: smooth errors in depth, as a stereo camera has. A D435 has about 0.004
arm_lag: 0.034    # Seconds from a command to the arm's motion. The stack knows only its cell file's figure
camera_bias: 0.0  # Metres that a wrist camera sits to the right of where the cell file has it
spacing: 6.0      # Seconds between the objects of a stream; twice this between pairs, or trays
