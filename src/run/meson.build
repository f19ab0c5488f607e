sim_sources += files(
  'capture.c',
  'field_file.c',
  'gather_frame.c',
  'recorder.c',
  'run.c',
)
