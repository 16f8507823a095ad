# accomp uses all cores by itself, and reads the project once for all the files of a run.

- id: accomp-fmt
  name: accomp fmt
  description: Tidy OpenACC and OpenMP directives
  entry: accomp fmt --force-exclude
  language: rust
  require_serial: true
  files: &sources |
    (?ix) \.( c | cc | cpp | cxx | c\+\+ | cu | h | hh | hpp | hxx | h\+\+ | cuh | tpp | ipp | inc
            | inl | tcc | txx | icc | ixx
            | f | for | ftn | f77 | f90 | f95 | f03 | f08 | f18 | h90 | cuf | fypp | fh | fi | fpp )$

- id: accomp-check
  name: accomp check
  description: Find defects in OpenACC and OpenMP directives
  entry: accomp check --force-exclude
  language: rust
  require_serial: true
  files: *sources

- id: accomp-keep
  name: accomp translate --keep
  description: Refresh the translation that stands beside each directive
  entry: accomp translate --keep --force-exclude
  language: rust
  require_serial: true
  files: *sources
