#!/usr/bin/env bash
# Usage: check-cli.sh LEAKSCOPE-CLI
# Fails unless that copy of the CLI finds the example's leaks. It writes to the working folder.
set -euo pipefail

cc -g -o guestbook "$(dirname "$0")/../../docs/example/guestbook.c"
status=0
"$1" run -- ./guestbook </dev/null 2>report.txt || status=$?
cat report.txt
[[ $status == 23 ]]
grep -q 'write_card.*guestbook\.c:[0-9]' report.txt
