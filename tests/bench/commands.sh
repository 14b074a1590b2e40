#!/bin/sh
# A thousand short commands, of the kinds that a configure script runs.
set -e
i=0
while [ $i -lt 125 ]; do
    echo "#define FEATURE_$i 1" >conftest.h
    sed 's/FEATURE/HAVE/' conftest.h | grep -c HAVE
    cat conftest.h conftest.h >conftest.c
    sort -u conftest.c | tr -d '#'
    ls conftest.*
    rm conftest.h conftest.c
    basename "$0" .sh
    i=$((i + 1))
done
