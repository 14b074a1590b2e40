#!/usr/bin/env bash
# scripts/package builds a package that lintian accepts, and whose CLI works.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$here/../../scripts/package" .
lintian --allow-root --fail-on error leakscope_*.deb

dpkg-deb --field leakscope_*.deb Depends | tee depends
grep -q 'libgtk-3' depends
[[ $(<depends) != *binutils* ]]

dpkg-deb --extract leakscope_*.deb tree
[[ -x tree/usr/bin/leakscope ]]
"$here/check-cli.sh" tree/usr/bin/leakscope-cli
