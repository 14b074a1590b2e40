#!/usr/bin/env bash
# The CLI builds without GTK, installs to a prefix with a space, and works once sources and build folder are gone.
set -euo pipefail

sources=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cat >pkg-config-without-gtk <<'END'
#!/bin/sh
case "$*" in *gtk* | *vte*) exit 1 ;; esac
exec pkg-config "$@"
END
chmod +x pkg-config-without-gtk

mkdir checkout
cp -r "$sources"/{app,data,po,preload,meson.build,meson_options.txt} checkout
PKG_CONFIG=$work/pkg-config-without-gtk meson setup build checkout --prefix "$work/my prefix" -Dgui=false \
    --buildtype=plain
meson install -C build
rm -r build checkout

"$(dirname "$0")/check-cli.sh" "$work/my prefix/bin/leakscope-cli"
mv "my prefix" moved
"$(dirname "$0")/check-cli.sh" "$work/moved/bin/leakscope-cli"

localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
help=$(LOCPATH=$work LC_ALL=de_DE.UTF-8 moved/bin/leakscope-cli --help)
[[ $help == *'auf Lecks prüfen'* ]]

# What others may have put in the folders above is never used, be it laid out like a build or like a prefix.
mkdir -p shared/{copy,preload,app/process/supervisor}
cp moved/bin/leakscope-cli shared/copy
find moved -name 'libleakscope-preload.so' -exec cp {} shared/preload \;
find moved -name leakscope-supervisor -exec cp {} shared/app/process/supervisor \;
cp -r moved/lib* shared
status=0
shared/copy/leakscope-cli run -- true 2>refusal.txt || status=$?
[[ $status == 125 ]]
grep 'my prefix.* is missing' refusal.txt
