sim_sources += files(
  'capture.c',
  'capture_field.c',
  'field_file.c',
  'gather_frame.c',
  'pictures.c',
  'recorder.c',
  'run.c',
  'style.c',
)
