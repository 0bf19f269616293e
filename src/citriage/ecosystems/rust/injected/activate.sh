if command -v cargo >/dev/null; then export PATH="$CITRIAGE_PROBE/rust/bin:$PATH"; fi
