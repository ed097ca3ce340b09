# This site's settings; the pages in docs/ explain them. SI units, UTC, degrees from north.

site:
  antenna_height_m: null  # above mean sea level; without a buoy, there is no height without it
  depth_m: null  # the waves show it where they feel the bottom, and one given is checked against them

data:
  fewest_recordings: 20  # labelled and usable; with fewer, the run stops
  allow_mixed: false  # simulated with real data in one task
  trusted_labels: []  # names of buoy files to use although the radar contradicts them
  repaired: null  # such as "2024-03-01 12:00"; training then weighs what came after

# Polar scans are resampled into these zones, and the simulator records them.
radar:
  zones:
    1: {range_m: 2000, bearing_deg: 0}
    2: {range_m: 2000, bearing_deg: 90}
    3: {range_m: 2000, bearing_deg: 180}
  cells: 128
  cell_size_m: 7.5
  frames: 64
  recording_interval_s: 180  # a continuous stream starts a recording at each multiple of this
  clock_ahead_h: 0  # of the radar's clock against UTC
  bearing_offset_deg: 0  # added to the files' own bearings
  arrays:  # cubes and image frames, which hold no geometry
    cell_size_m: null
    rotation_time_s: null
    axes: time,y,x
    first_row: north

buoy:
  timezone: null  # of times that carry none, such as UTC, "+10:00" or Australia/Brisbane
  station: null  # which one, of files that hold several
  date_order: null  # day-first or month-first
  time_column: null  # or two with a comma, of the date and the clock
  time_format: null  # such as "%d.%m.%Y %H:%M"
  height_column: null
  height_unit: m  # or cm or ft, where a file gives none
  latitude: null  # where a wave model's grid is read
  longitude: null
  exclude: []  # such as [{start: 2024-03-01, end: 2024-03-04, reason: on deck}]

extract:
  points: 1024
  min_omega_rad_s: 0.25  # slower changes are drifting brightness, not waves
  fit_depth: true  # false takes site.depth_m as exact

match:
  tolerance_min: 30
  longest_gap_min: 90  # labels further apart are not interpolated

split:
  test_by: time  # or zone, as in the paper, which flatters
  block_hours: 12
  guard_hours: 1
  validation_share: 0.15
  test_share: 0.2

# A setting left at null takes the preset's value.
wave_height:
  preset: default  # or paper
  model: spt  # or law, trees, snr, a rival from the paper, or one of own_models
  points: null
  heads: null
  width: null
  blocks: null
  features: null
  attention: null  # residual or offset
  qk_norm: null
  dropout: null
  pool: null
  raw_points: null
  slow_points: null
  calibrated: null
  across_zones: null
  members: null
  pretrain_below: null  # 0 trains without the built-in model
  epochs: null
  batch_size: null
  learning_rate: null
  final_learning_rate: null
  warmup_share: null
  weight_decay: null
  gradient_clip: null
  bfloat16: null
  cuda_graphs: null
  token_noise: null
  power_jitter: null
  shrink: null
  backbone: null
  pretrained_backbone: null
  seed: 0

internal_waves:
  preset: default  # or paper
  model: smla  # or ridge, a rival from the paper, or one of own_models
  backbone: null
  pretrained_backbone: null
  shrink: null
  test_scenes: []  # by name; by default, chance picks 15%
  pretrained: null  # false trains without the built-in model
  start_from: null  # instead of the built-in model, such as models:/internal-waves/1
  width: null
  depths: null
  heads: null
  state: null
  expansion: null
  aligned_width: null
  decoder_widths: null
  skips: null
  dense: null
  fas: null
  ssm_la: null
  pixel_size_m: null
  crop_px: null
  crops_per_epoch: null
  wave_crop_share: null
  simulated_share: null
  fine_tuning_rate: null
  skeleton_weight: null
  muon: null
  epochs: null
  batch_size: null
  learning_rate: null
  final_learning_rate: null
  warmup_share: null
  weight_decay: null
  gradient_clip: null
  bfloat16: null
  cuda_graphs: null
  seed: 0

own_models: {}  # such as {tiny: "my_models.py:Tiny"}

promotion:
  baseline_margin: 0.2  # a champion's error is this share below the baseline's
  confidence: 0.8  # share of bootstrap resamples in which a challenger must be better
  guarded_margin: 0.05  # how much worse it may be in high seas, or in false alarms
  fewest_guarded_blocks: 3

tune:
  trials: 30
  minutes: null
  workers: null  # one a core, or one in all on a GPU
  prune: true
  confirming_seeds: 3  # with which the best trials are trained again
  # Any of a task's settings can be searched, over a list of choices or a range.
  wave_height:
    cpu:
      points: [16, 32, 64, 128]
      heads: [1, 2, 4]
      width: [16, 32, 48]
      blocks: [1, 2]
      learning_rate: {low: 0.0001, high: 0.003, log: true}
    gpu:
      points, heads, width, blocks: [[32, 2, 32, 1], [256, 4, 64, 1], [512, 8, 128, 2], [1024, 16, 256, 4]]
  internal_waves:
    cpu:
      fine_tuning_rate: {low: 0.01, high: 0.3, log: true}
      simulated_share: [0.1, 0.3, 0.5]
    gpu:
      fine_tuning_rate: {low: 0.01, high: 0.3, log: true}
      epochs: [4, 16, 64]

retrain:
  cron: "0 * * * *"  # UTC
  new_recordings: 50  # newly labelled ones that call for retraining
  new_scenes: 5
  label_urls: []  # such as [https://www.ndbc.noaa.gov/data/realtime2/46097.txt]
  label_wait_days: 30  # a recording further than this from the newest label expects none
  settle_s: 5  # a file must be left alone this long before it is taken in
  drift_ratio: 1.5  # times the champion's usual error
  free_disk_gb: 2  # runs pause below this
  timeout_min: 360
  stale_radar_hours: 24
  stale_buoy_hours: 168
  has_buoy: true  # false once it has gone for good

series:
  station_name: null  # on the page and in alarms; by default, the folder's
  running_mean_min: 30

alarms:
  urls: []  # Apprise's, such as ["ntfys://$NTFY_TOPIC"]; keep secrets in the environment
  hs_m: null  # an alarm above this height
  hysteresis: 0.1  # the share of a limit by which a value must come back
  no_recording_min: null  # by default 30, or three of the usual intervals

retention:
  days: null  # after which raw recordings with no label are removed; null keeps all
  storm_hs_m: null  # seas this high are kept; by default, the highest 2%

cluster:
  dask_address: null  # a scheduler, such as tcp://10.0.0.5:8786, for extraction, scenes and trials
