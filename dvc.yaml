# The pipeline. Each stage is a Prefect flow; `dvc repro` runs those whose inputs changed.
vars:
  # The link in .wavelens/bin serves where no environment is activated.
  - wavelens: env PATH="$PATH:$DVC_ROOT/.wavelens/bin" wavelens

stages:
  validate:
    cmd: ${wavelens} stage validate
    deps: [.wavelens-version, data/raw]  # whole, because DVC restores no empty subfolder
    params: [site, data, radar, buoy, match, split]
    outs:
      - data/processed/recordings
      - data/processed/labels
      - reports/validate

  extract:
    cmd: ${wavelens} stage extract
    deps: [.wavelens-version, data/processed/recordings]
    params: [site, radar, extract]
    outs:
      - data/processed/shards/wave_height: {persist: true}  # only new recordings are added
      - data/processed/sequences
      - reports/extract

  match:
    cmd: ${wavelens} stage match
    deps:
      - .wavelens-version
      - data/processed/sequences
      - data/processed/labels
      - data/processed/shards/wave_height
    params: [site, radar, extract, data, match, split]
    outs:
      - data/processed/wave_height
      - reports/match

  pair:
    cmd: ${wavelens} stage pair
    deps: [.wavelens-version, data/raw]
    params: [data.allow_mixed, internal_waves.pixel_size_m, internal_waves.test_scenes]
    outs:
      - data/processed/shards/internal_waves: {persist: true}
      - data/processed/internal_waves
      - reports/pair

  train:
    foreach: &tasks [wave_height, internal_waves]
    do:
      cmd: ${wavelens} stage train ${item}
      deps: [.wavelens-version, "data/processed/${item}", "data/processed/shards/${item}"]
      params: ["${item}"]
      outs:
        - models/${item}
        - reports/${item}/training.csv

  evaluate:
    foreach: *tasks
    do:
      cmd: ${wavelens} stage evaluate ${item}
      deps:
        - .wavelens-version
        - models/${item}
        - data/processed/${item}
        - data/processed/shards/${item}
        - reports/${item}/training.csv
      outs:
        - reports/${item}/test
      metrics:
        - reports/${item}/metrics.json: {cache: false}

  register:
    foreach: *tasks
    do:
      cmd: ${wavelens} stage register ${item}
      deps:
        - .wavelens-version
        - models/${item}
        - reports/${item}/metrics.json
        - data/processed/${item}
        - data/processed/shards/${item}
        - reports/${item}/training.csv
        - reports/${item}/test
      params: [promotion]
      outs:
        # Uncached, or DVC would restore it from an earlier run and skip the registry.
        - reports/${item}/registration.json: {cache: false}
        - reports/${item}/report.html

plots:
  - reports/wave_height/test/predictions.csv:
      template: scatter
      x: hs_buoy
      y: hs
      x_label: Buoy Hs (m)
      y_label: Radar Hs (m)
  - reports/wave_height/training.csv: {x: epoch, y: validation_error}
  - reports/wave_height/test/heights.png
  - reports/internal_waves/training.csv: {x: epoch, y: validation_error}
