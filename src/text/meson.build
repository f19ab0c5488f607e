sim_sources += files(
  'cells.c',
  'lines.c',
  'number.c',
)
