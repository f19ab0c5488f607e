sim_sources += files(
  'capture.c',
  'gather_frame.c',
  'recorder.c',
  'run.c',
)
