# This site's settings; the pages in docs/ explain them. SI units, UTC, degrees from north.

site:
  antenna_height_m: null  # above mean sea level; without a buoy, there is no height without it
  depth_m: null  # of the water, if known; the waves check it where they feel the bottom

data:
  fewest_recordings: 20  # labelled and usable; with fewer, the run stops
  allow_mixed: false  # whether one task may hold both simulated and real data
  trusted_labels: []  # names of buoy files to use although the radar contradicts them
  repaired: null  # such as "2024-03-01 12:00"; training then weighs what came after

# Polar scans are resampled into these zones, and the simulator records them.
radar:
  zones:  # patches of sea, by the range and bearing of their centres
    1: {range_m: 2000, bearing_deg: 0}
    2: {range_m: 2000, bearing_deg: 90}
    3: {range_m: 2000, bearing_deg: 180}
  cells: 128  # along each side of a zone
  cell_size_m: 7.5  # the side of a cell
  frames: 64  # antenna turns in a recording
  recording_interval_s: 180  # a continuous stream starts a recording at each multiple of this
  clock_ahead_h: 0  # of the radar's clock against UTC
  bearing_offset_deg: 0  # added to the files' own bearings
  arrays:  # cubes and image frames, which hold no geometry
    cell_size_m: null  # the side of a pixel
    rotation_time_s: null  # between two frames
    axes: time,y,x  # the order of a cube's axes
    first_row: north  # or south

buoy:
  timezone: null  # of times that carry none, such as UTC, "+10:00" or Australia/Brisbane
  station: null  # which one, of files that hold several
  date_order: null  # day-first or month-first
  time_column: null  # or two with a comma, of the date and the clock
  time_format: null  # such as "%d.%m.%Y %H:%M"
  height_column: null  # its name, if that is not recognised
  height_unit: m  # or cm or ft, where a file gives none
  latitude: null  # where a wave model's grid is read
  longitude: null  # the same
  exclude: []  # such as [{start: 2024-03-01, end: 2024-03-04, reason: on deck}]

extract:
  points: 1024  # strongest spectral points that are kept of each sequence
  min_omega_rad_s: 0.25  # slower changes are drifting brightness, not waves
  fit_depth: true  # false takes site.depth_m as exact

match:
  tolerance_min: 30  # the farthest that a label may be from its recording
  longest_gap_min: 90  # labels further apart are not interpolated

split:
  test_by: time  # or zone, as in the paper, which flatters
  block_hours: 12  # each block of time goes whole to training, validation or test
  guard_hours: 1  # recordings this near a held-out block are not trained on
  validation_share: 0.15  # of the blocks
  test_share: 0.2  # of the blocks

# A setting left at null takes the preset's value.
wave_height:
  preset: default  # or paper, which follows the method's paper
  model: spt  # any that docs/comparing.md lists, or one of own_models
  points: null  # N, the points that SPT takes
  heads: null  # attention heads
  width: null  # d, the width of a point's features
  blocks: null  # transformer blocks
  features: null  # of the points and of their zone; docs/methods.md lists them
  attention: null  # residual or offset
  qk_norm: null  # whether queries and keys are normalised
  dropout: null  # the share of features dropped in training
  pool: null  # if above points, those are drawn from this many of the strongest
  raw_points: null  # points of the images as recorded, not of their ranks
  slow_points: null  # with those below extract.min_omega_rad_s
  calibrated: null  # false trains SPT alone and from scratch, as the paper does
  across_zones: null  # whether each zone's estimate uses the others
  members: null  # networks in the ensemble
  pretrain_below: null  # use the built-in model only with fewer recordings than this
  epochs: null  # passes of training
  batch_size: null  # examples in a step
  learning_rate: null  # at its peak
  final_learning_rate: null  # that a cosine decay ends at
  warmup_share: null  # of the steps, over which the rate rises
  weight_decay: null  # as in AdamW
  gradient_clip: null  # the largest norm; 0 for none
  bfloat16: null  # mixed precision, where the hardware has it
  cuda_graphs: null  # on a GPU, record a step once and replay it
  token_noise: null  # added to the features in training
  power_jitter: null  # the share by which training scales the power
  shrink: null  # divides the widths of the models on images
  backbone: null  # in the model hub, for swhformer1
  pretrained_backbone: null  # false starts the backbone from scratch
  seed: 0  # of all that is random in training

internal_waves:
  preset: default  # or paper, which follows the method's paper
  model: smla  # any that docs/comparing.md lists, or one of own_models
  backbone: null  # of unet and the other decoders, by timm's name
  pretrained_backbone: null  # false starts the backbone from scratch
  shrink: null  # divides the widths of mtu2net
  test_scenes: []  # by name; by default, chance picks 15%
  pretrained: null  # false trains without the built-in model
  start_from: null  # instead of the built-in model, such as models:/internal-waves/1
  width: null  # of the first stage; it doubles at each of the next three
  depths: null  # SSM-LA blocks in each stage
  heads: null  # in the first stage
  state: null  # the size of the global state
  expansion: null  # of the feed-forward layers
  aligned_width: null  # that each stage is brought to for the decoder
  decoder_widths: null  # one for each doubling of the resolution
  skips: null  # whether fine features reach the decoder directly
  dense: null  # full convolutions, not depthwise ones
  fas: null  # false replaces the FAS block by raw patches
  ssm_la: null  # false replaces linear attention by the standard one
  pixel_size_m: null  # that scenes are resampled to
  crop_px: null  # the side of a training crop
  crops_per_epoch: null  # by default 192 for a trained network, and 1920 for a new one
  wave_crop_share: null  # of the project's crops, that are made to hold a wave
  simulated_share: null  # of crops, which keep a model from forgetting other seas
  fine_tuning_rate: null  # times learning_rate, for a network that is already trained
  skeleton_weight: null  # of the loss on the centre lines of crests
  muon: null  # the Muon optimiser, or else AdamW
  epochs: null  # passes of training
  batch_size: null  # examples in a step
  learning_rate: null  # at its peak
  final_learning_rate: null  # that a cosine decay ends at
  warmup_share: null  # of the steps, over which the rate rises
  weight_decay: null  # as in AdamW
  gradient_clip: null  # the largest norm; 0 for none
  bfloat16: null  # mixed precision, where the hardware has it
  cuda_graphs: null  # on a GPU, record a step once and replay it
  seed: 0  # of all that is random in training

own_models: {}  # names for `model`, such as {tiny: "my_models.py:Tiny"}

promotion:
  baseline_margin: 0.2  # a champion's error is this share below the baseline's
  confidence: 0.8  # share of bootstrap resamples in which a challenger must be better
  guarded_margin: 0.05  # how much worse it may be in high seas, or in false alarms
  fewest_guarded_blocks: 3  # that hold high seas or wave-free scenes, for that check to count

tune:
  trials: 30  # in all, counting those of a resumed study
  minutes: null  # after which no trial starts
  workers: null  # one a core, or one in all on a GPU
  prune: true  # whether trials that start badly are stopped
  confirming_seeds: 3  # with which the best trials are trained again
  # Any of a task's settings can be searched, over a list of choices or a range.
  wave_height:  # the settings to search, on a cpu and on a gpu
    cpu:
      points: [16, 32, 64, 128]
      heads: [1, 2, 4]
      width: [16, 32, 48]
      blocks: [1, 2]
      learning_rate: {low: 0.0001, high: 0.003, log: true}
    gpu:
      points, heads, width, blocks: [[32, 2, 32, 1], [256, 4, 64, 1], [512, 8, 128, 2], [1024, 16, 256, 4]]
  internal_waves:  # the same
    cpu:
      fine_tuning_rate: {low: 0.03, high: 2.0, log: true}
      simulated_share: [0.1, 0.3, 0.5]
    gpu:
      fine_tuning_rate: {low: 0.03, high: 2.0, log: true}
      epochs: [6, 24, 96]

retrain:
  cron: "0 * * * *"  # when `wavelens schedule` runs, in UTC
  new_recordings: 50  # newly labelled ones that call for retraining
  new_scenes: 5  # the same, of SAR scenes
  label_urls: []  # to fetch, such as [https://www.ndbc.noaa.gov/data/realtime2/46097.txt]
  label_wait_days: 30  # a recording further than this from the newest label expects none
  settle_s: 5  # a file must be left alone this long before it is taken in
  drift_ratio: 1.5  # an error of this many times the champion's usual one is drift
  free_disk_gb: 2  # runs pause below this
  timeout_min: 360  # after which a run is stopped
  stale_radar_hours: 24  # without a radar file, after which `status` fails
  stale_buoy_hours: 168  # the same, of buoy files
  has_buoy: true  # false once it has gone for good

series:
  station_name: null  # on the page and in alarms; by default, the folder's
  running_mean_min: 30  # the span of hs_mean

alarms:
  urls: []  # Apprise's, such as ["ntfys://$NTFY_TOPIC"]; keep secrets in the environment
  hs_m: null  # an alarm above this height
  hysteresis: 0.1  # the share of a limit by which a value must come back
  no_recording_min: null  # an alarm after this long; by default 30, or three usual intervals

retention:
  days: null  # after which raw recordings with no label are removed; null keeps all
  storm_hs_m: null  # seas this high are kept; by default, the highest 2%

cluster:
  dask_address: null  # a scheduler for long jobs, such as tcp://10.0.0.5:8786
