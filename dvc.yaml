# The pipeline. Each stage is a Prefect flow; `dvc repro` runs those whose inputs changed.
stages:
  validate:
    cmd: wavelens stage validate
    deps: [.wavelens-version, data/raw/radar, data/raw/buoy]
    params: [site, data, radar, buoy]
    outs:
      - data/processed/recordings
      - data/processed/labels
      - reports/validate

  extract:
    cmd: wavelens stage extract
    deps: [.wavelens-version, data/processed/recordings]
    params: [site.antenna_height_m, radar, extract]
    outs:
      - data/processed/points
      - reports/extract

  match:
    cmd: wavelens stage match
    deps: [.wavelens-version, data/processed/points, data/processed/labels]
    params: [site, radar, extract, data, match, split]
    outs:
      - data/processed/wave_height
      - reports/match

  pair:
    cmd: wavelens stage pair
    deps: [.wavelens-version, data/raw/sar]
    params: [data.allow_mixed]
    outs:
      - data/processed/internal_waves
      - reports/pair

  train:
    foreach: &tasks
      wave_height: {inputs: data/processed/points}
      internal_waves: {inputs: data/raw/sar}
    do:
      cmd: wavelens stage train ${key}
      deps: [.wavelens-version, "data/processed/${key}", "${item.inputs}"]
      params: ["${key}"]
      outs:
        - models/${key}
        - reports/${key}/training.csv

  evaluate:
    foreach: *tasks
    do:
      cmd: wavelens stage evaluate ${key}
      deps: [.wavelens-version, "models/${key}", "data/processed/${key}", "${item.inputs}"]
      outs:
        - reports/${key}/test
      metrics:
        - reports/${key}/metrics.json: {cache: false}

  register:
    foreach: *tasks
    do:
      cmd: wavelens stage register ${key}
      deps: [.wavelens-version, "models/${key}", "reports/${key}/metrics.json"]
      params: [promotion]
      outs:
        # Uncached, or DVC would restore it from an earlier run and skip the registry.
        - reports/${key}/registration.json: {cache: false}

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
  - reports/internal_waves/test
