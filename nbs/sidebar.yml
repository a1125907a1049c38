website:
  sidebar:
    contents:
      - index.ipynb
      - section: Guides
        contents: guides/*.ipynb
      - section: PathSum
        contents: pathsum/*.ipynb
      - section: MT-Path
        contents: mtpath/*.ipynb
      - section: LSGAT
        contents: lsgat/*.ipynb
      - section: Baselines
        contents: baselines/*.ipynb
      - section: Events
        contents: events/*.ipynb
      - section: Data
        contents: data/*.ipynb
      - section: Readers
        contents: readers/*.ipynb
      - section: Benchmarks
        contents: benchmarks/*.ipynb
      - section: Core
        contents: core/*.ipynb
      - section: Layers
        contents: layers/*.ipynb
      - section: Training
        contents: training/*.ipynb
      - section: Evaluation
        contents: evaluation/*.ipynb
      - section: Plots
        contents: plots/*.ipynb
      - section: Application
        contents: app/*.ipynb
      - section: Experiments
        contents: experiments/*.ipynb
      - section: Studies
        contents: studies/*.ipynb
      - section: Shared by all
        contents: [errors.ipynb, compiled.ipynb]
