# Everything for the library, the demo and the tests, from conda-forge:
#   conda env create -f environment.yml && conda activate tickgraph && scripts/test.sh
name: tickgraph
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - meson
  - ninja
  - pkg-config
  - xtensor
  - xtensor-blas
  - openblas
  - libhwy
  # Files
  - zlib
  - libzip
  - nlohmann_json
  - fast_float
  - libutf8proc
  # The program
  - yaml-cpp
  - cli11
  # Tests
  - doctest
  - cmake
  - git
  - nlopt
  - ceres-solver
  - ipopt
  - ensmallen
  - openmpi
  - fortran-compiler
  - scipy
