core_sources += files(
  'delta_read.c',
  'delta_write.c',
  'feed.c',
  'mirror.c',
  'pack.c',
  'release_1.c',
  'rollback.c',
  'sync.c',
  'transform.c',
)
