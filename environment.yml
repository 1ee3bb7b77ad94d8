# micromamba create -f environment.yml, from the root of a clone
name: ocq
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - pip:
      - -e .[dev]
