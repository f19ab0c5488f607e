sim_sources += files(
  'agent_columns.c',
  'capture.c',
  'capture_field.c',
  'field_file.c',
  'gather_frame.c',
  'history.c',
  'pictures.c',
  'recorder.c',
  'run.c',
  'state_file.c',
  'style.c',
  'update.c',
)
