units += {'scene': {'sources': files('sync.c', 'transform.c')}}
