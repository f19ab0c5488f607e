subdir('player')
sim_sources += files(
  'csv.c',
  'file.c',
  'frame.c',
  'html.c',
  'plots.c',
  'png.c',
  'pvd.c',
  'xyz.c',
)
