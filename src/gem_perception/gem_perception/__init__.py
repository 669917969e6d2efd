"""RGB-D frames to one cropped, coloured, voxelised cloud."""
