# Times the kernels.
