# A stretch of a UAV's path that came close to an obstacle.
uint32 sample           # the row of ComputeEdges' samples that ends the stretch
uint8 call              # 0 clear, 1 near miss, 2 crash
float64 voxel_distance  # metres
float64 mesh_distance   # metres; NaN where no mesh is used
float64 threshold       # metres
float64[3] position     # the point of the path that came closest
float64[3] nearest      # the obstacle's point nearest to it
