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
        contents: experiments/*.ipynb
      - errors.ipynb
