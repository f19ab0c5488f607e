subdir('player')
sim_sources += files(
  'check.c',
  'csv.c',
  'destination.c',
  'file.c',
  'frame.c',
  'grid_output.c',
  'growing_file.c',
  'html.c',
  'lock.c',
  'names.c',
  'plots.c',
  'png.c',
  'pvd.c',
  'replace.c',
  'xyz.c',
)
