units += {'walls': {'sources': files('move.c', 'queries.c')}}
