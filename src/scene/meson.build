core_sources += files(
  'delta_read.c',
  'delta_write.c',
  'mirror.c',
  'release_1.c',
  'sync.c',
  'transform.c',
)
