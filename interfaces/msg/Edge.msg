# The link between two entries of ComputeEdges' positions.
uint8 VALID=0
uint8 OUT_OF_RANGE=1
uint8 OBSTRUCTED=2

uint16 source
uint16 target
uint8 status
float64 length      # metres
float64 blocked_at  # where an obstructed link meets an obstacle, from 0 at the source to 1 at the target; else NaN
