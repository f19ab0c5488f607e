units += {'ecs': {'sources': files(
  'apply.c',
  'commands.c',
  'fields.c',
  'links.c',
  'model.c',
  'relations.c',
  'snapshot.c',
  'storage.c',
)}}
