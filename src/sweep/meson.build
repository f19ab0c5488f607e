sim_sources += files(
  'design.c',
  'factors.c',
  'journal.c',
  'report.c',
  'row.c',
  'sweep.c',
)
