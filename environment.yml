# conda env create -f environment.yml, from the repository's root
name: ntkg
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu>=2.11
  - pytorch_geometric>=2.6
  - filelock>=3.25
  - jinja2>=3.1
  - matplotlib-base>=3.8
  - networkx>=3.2
  - numba>=0.61
  - numpy>=2.0
  - openpyxl
  - pandas>=2.2
  - platformdirs>=4
  - pooch>=1.8.2
  - pyarrow
  - safetensors>=0.4
  - scipy>=1.13
  - seaborn>=0.13
  - tqdm>=4.66
  - quarto
  - pip
  - pip:
      # The rest, with the development tools at the versions that pyproject.toml pins.
      - --editable .[dev]
