sim_sources += files(
  'design.c',
  'factors.c',
  'identity.c',
  'journal.c',
  'report.c',
  'row.c',
  'sweep.c',
)
