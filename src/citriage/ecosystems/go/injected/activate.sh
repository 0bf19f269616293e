if command -v go >/dev/null; then export PATH="$CITRIAGE_PROBE/go/bin:$PATH"; fi
