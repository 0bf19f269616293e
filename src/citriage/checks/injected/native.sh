#!/usr/bin/env bash
# native.sh PROGRAM FILE ARGUMENTS...
# Stands in for a compiled linter or formatter. Its other uses, such as `cargo build`, go ahead.
program=$1 real=$2
shift 2
if [[ -n ${CITRIAGE_NATIVE_FIXERS:-} ]]; then
  for word in "" "$@"; do
    if [[ " $CITRIAGE_NATIVE_FIXERS " == *" $program:$word "* ]]; then
      exec bash "$CITRIAGE_PROBE/record.sh" "$program" 1 "$real" "$@"
    fi
  done
fi
exec "$real" "$@"
