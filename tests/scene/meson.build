units += {'scene': {'sources': files('feed.c', 'sync.c', 'transform.c')}}
