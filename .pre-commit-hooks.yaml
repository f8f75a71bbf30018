- &hook
  id: mpi-lsp
  name: mpi-lsp
  description: Finds MPI bugs in C, C++ and Fortran. pre-commit builds the program.
  entry: mpi-lsp check
  language: rust
  files: (?i)\.(c|cc|cpp|cxx|c\+\+|cu|hip|h|hh|hpp|hxx|cuh|inl|ipp|tcc|tpp|txx|f90|f95|f03|f08|f18|fpp|f|for|ftn|f77)$
  # One run reads the project once, and uses all cores.
  require_serial: true

- <<: *hook
  id: mpi-lsp-system
  description: Finds MPI bugs in C, C++ and Fortran, with the mpi-lsp on your PATH.
  language: system
