# The stand-in for node puts the option back where a script sets NODE_OPTIONS itself.
if command -v node >/dev/null || command -v bun >/dev/null; then
  command -v node >/dev/null || rm -f "$CITRIAGE_PROBE/node/bin/node"
  command -v bun >/dev/null || rm -f "$CITRIAGE_PROBE/node/bin/bun"
  export PATH="$CITRIAGE_PROBE/node/bin:$PATH"
  export NODE_OPTIONS="--require \"$CITRIAGE_PROBE/node/preload.cjs\" ${NODE_OPTIONS:-}"
  # Turbo's strict mode would hide the probe from its tasks.
  export TURBO_ENV_MODE=loose
fi
