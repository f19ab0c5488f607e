core_sources += files(
  'check.c',
  'conflict.c',
  'group.c',
  'order.c',
  'parallel_query.c',
  'plan.c',
  'report.c',
  'schedule.c',
  'step.c',
  'trace.c',
  'turnover.c',
)
