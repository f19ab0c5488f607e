core_sources += files(
  'delta_read.c',
  'delta_write.c',
  'mirror.c',
  'sync.c',
  'transform.c',
)
