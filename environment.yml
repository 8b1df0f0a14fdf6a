# conda env create -f environment.yml && conda activate traitlab && traitlab
name: traitlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - numba>=0.61
  - numpy>=2
  - pandas>=2.2
  - panel>=1.9.4
  - scikit-learn>=1.6
  - scipy>=1.14
  - pip
  - pip:
      - -e .[test]  # Traitlab itself, with the rest of what pyproject.toml lists
