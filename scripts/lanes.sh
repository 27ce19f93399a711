# shellcheck shell=bash
# Work that runs beside the main line. Written for bash 3.2, which macOS has.

lane_pids=()
lane_names=()
failed=

# beside WHAT COMMAND…: starts the command, and prints its output in one piece when it ends.
beside() {
  local what=$1
  shift
  step "Beside the rest: $what"
  # A failure elsewhere must not cut an installation short. Ctrl-C may.
  trap wait EXIT
  trap 'stop_lanes; exit 130' INT TERM HUP
  # Job control gives the lane a process group, so that all of it can be stopped.
  set -m
  run_lane "$what" "$@" </dev/null &
  set +m
  lane_pids+=($!)
  lane_names+=("$what")
}

# Waits for every lane, and adds the names of those that failed to $failed.
await_lanes() {
  local lane
  for lane in "${!lane_pids[@]}"; do
    wait "${lane_pids[lane]}" || failed="$failed${failed:+, }${lane_names[lane]}"
  done
  lane_pids=()
  lane_names=()
}

run_lane() {
  local what=$1 output status outcome=passed
  shift
  # Under `||`, bash would ignore the failure of all but a function's last command.
  set +e
  output=$(set -e; "$@" 2>&1)
  status=$?
  [ "$status" = 0 ] || outcome=FAILED
  [ -z "$output" ] || printf '\n==> From %s:\n%s\n' "$what" "$output"
  step "$outcome: $what"
  return "$status"
}

stop_lanes() {
  local lane
  for lane in "${!lane_pids[@]}"; do
    kill -- "-${lane_pids[lane]}" 2>/dev/null || true
  done
}
