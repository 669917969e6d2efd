# What the controller is doing.
uint8 IDLE=0
uint8 WAIT=1
uint8 APPROACH=2
uint8 INTERACT=3
uint8 DELIVER=4
uint8 RELEASE=5
uint8 RETREAT=6
uint8 FAULT=7
uint8 GUIDED=8

std_msgs/Header header
string skill
uint8 phase
# -1 for none.
int64 target_id
# A new number clears the policy's memory.
int64 attempt
float64 commanded_opening
# The fingers are told to close.
bool gripping
# They have stalled on something.
bool holding
# In the second half of Put, Rotate and Insert, how far the item in hand reaches below the tool. Otherwise 0.
float64 hang
# Radians by which the arm will have swung the wrist's range round by the end of this half.
float64 swing
# False while the controller has let go of the arm.
bool armed
