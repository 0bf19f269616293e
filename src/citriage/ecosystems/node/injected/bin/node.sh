#!/usr/bin/env bash
source "${0%/*}/../../shims.sh"
citriage_find_real "$@"
if [[ ${NODE_OPTIONS:-} != *"$CITRIAGE_PROBE"* ]]; then
  export NODE_OPTIONS="--require \"$CITRIAGE_PROBE/node/preload.cjs\" ${NODE_OPTIONS:-}"
fi
# The preload cannot reach `node --test`: newer versions load it in the tests' processes only.
if [[ " $* " == *" --test "* && " $* " != *"$CITRIAGE_PROBE"* ]]; then
  exec "$real" "$CITRIAGE_PROBE/node/node-test-launcher.cjs" "$@"
fi
exec "$real" "$@"
