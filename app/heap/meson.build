app_sources += files('access-ledger.c', 'block-table.c', 'heap.c', 'stack-tree.c', 'timeline.c', )
