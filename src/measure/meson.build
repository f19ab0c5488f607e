sim_sources += files(
  'measure_tracks.c',
  'plot_tables.c',
  'selection.c',
  'statistics.c',
)
