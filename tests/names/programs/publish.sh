#!/bin/sh
# Usage: publish.sh PORT
# Builds ./shipped as a distribution would, and serves its debug files and its source, which are then nowhere else.
# The file "ready" appears once the server has them.
set -eu
sources=/usr/src/leakscope-shipped
mkdir -p "tree$sources" archives
cp "$(dirname "$0")/shipped.c" "tree$sources"
(
    cd "tree$sources"
    gcc -g -fdebug-prefix-map="$(pwd -P)=$sources" shipped.c -o ../shipped.debug
    gcc -g -O1 -fdebug-prefix-map="$(pwd -P)=$sources" shipped.c -o ../other.debug
    cd ..
    dwz -m common.debug -M /usr/lib/debug/.dwz/leakscope-shipped.debug shipped.debug other.debug
)
strip tree/usr/src/shipped.debug -o shipped
tar -C tree -cf archives/debug.tar .
rm -r tree

# Given servers, debuginfod would pass on to them what it cannot answer.
unset DEBUGINFOD_URLS
(
    export DEBUGINFOD_URLS="http://127.0.0.1:$1" DEBUGINFOD_CACHE_PATH="$PWD/probe"
    until debuginfod-find source ./shipped "$sources/shipped.c"; do
        kill -0 $$
        rm -rf probe
        sleep 0.1
    done
    touch ready
) >/dev/null 2>&1 &
exec debuginfod --port "$1" --database :memory: -Z .tar "$PWD/archives" >server.log 2>&1
