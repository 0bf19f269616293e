#!/usr/bin/env bash
# record.sh PROGRAM N LAUNCHER... ARGUMENTS...   where the first N words start the program.
# Notes a call of a linter or formatter, with its folder and variables, instead of making it.
call="$CITRIAGE_PROBE/call-$(printf %05d "$(ls "$CITRIAGE_PROBE" | wc -l)")-$$"
export -p >"$call.env"
printf '%s\0' "$call.env" "$PWD" "$@" >"$call.call"
