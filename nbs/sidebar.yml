website:
  sidebar:
    contents:
      - index.ipynb
      - section: Guides
        contents: guides/*.ipynb
      - section: Data
        contents: data/*.ipynb
      - section: Core
        contents: core/*.ipynb
      - section: Layers
        contents: layers/*.ipynb
      - section: Baselines
        contents: baselines/*.ipynb
      - section: MT-Path
        contents: mtpath/*.ipynb
      - section: LSGAT
        contents: lsgat/*.ipynb
      - section: PathSum
        contents: pathsum/*.ipynb
      - section: Application
        contents: app/*.ipynb
      - section: Experiments
        contents:
          - experiments/table2.ipynb
          - experiments/table3.ipynb
          - experiments/table4.ipynb
          - experiments/figure3.ipynb
          - experiments/lsgat_table1.ipynb
          - experiments/lsgat_case.ipynb
          - experiments/pathsum.ipynb
          - experiments/fidelity.ipynb
          - experiments/benchmark.ipynb
      - section: Parts of the experiments
        contents: experiments/*[0-9]_*.ipynb
      - errors.ipynb
