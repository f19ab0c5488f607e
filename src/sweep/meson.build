sim_sources += files(
  'design.c',
  'factors.c',
  'identity.c',
  'journal.c',
  'outputs.c',
  'record.c',
  'report.c',
  'results.c',
  'row.c',
  'runs.c',
  'series.c',
  'sweep.c',
)
