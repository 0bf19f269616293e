#!/usr/bin/env bash
# render.sh VERBOSE
# Turns the events of `go test -json` back into what `go test` would have printed.
exec awk -v verbose="$1" '
!/^\{"/ { print; next }
match($0, /"Output":"([^"\\]|\\.)*"/) {
  text = substr($0, RSTART + 10, RLENGTH - 11)
  if (!verbose && text ~ /^(=== | *--- (PASS|SKIP)|PASS\\n)/) next
  gsub(/\\\\/, "\001", text)
  gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\r/, "\r", text); gsub(/\\"/, "\"", text)
  gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text); gsub(/\\u001b/, "\033", text)
  gsub(/\001/, "\\", text)
  printf "%s", text
  fflush()
}
'
