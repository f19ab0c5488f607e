sim_sources += files(
  'capture.c',
  'rank_output.c',
  'recorder.c',
  'run.c',
)
