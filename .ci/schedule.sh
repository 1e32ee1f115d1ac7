# shellcheck shell=bash
# Runs steps a few at a time, each as soon as those that it needs have passed. A step is a shell function.

declare -a steps=()
declare -A needs=() outcome=() began=() running=()

# Steps start in the order in which they are declared, so the long ones and those that others wait for come first.
step() { # function, the earlier steps that it needs...
    local needed
    for needed in "${@:2}"; do
        [[ -v needs[$needed] ]] || { echo "$1 needs $needed, which is not an earlier step" >&2; exit 2; }
    done
    steps+=("$1")
    needs[$1]=${*:2}
}

# Runs the steps that are named and what they need, or else all. A failure stops only the steps that need it.
run_steps() { # how many at once, steps...
    local name
    (($# > 1)) || set -- "$1" "${steps[@]}"
    for name in "${@:2}"; do choose "$name"; done
    work=$(mktemp -d)
    trap end_running_steps EXIT
    # Steps must not start within a condition, where bash ignores `set -e` and they would outlive their failures.
    start_ready_steps "$1"
    while ((${#running[@]})); do
        finish_a_step
        start_ready_steps "$1"
    done
    summarise
}

choose() {
    local needed
    [[ -v needs[$1] ]] || { echo "there is no step $1, only: ${steps[*]}" >&2; exit 2; }
    outcome[$1]=waiting
    for needed in ${needs[$1]}; do choose "$needed"; done
}

start_ready_steps() { # how many at once
    local name needed
    for name in "${steps[@]}"; do
        [[ ${outcome[$name]-} == waiting && ${#running[@]} -lt $1 ]] || continue
        for needed in ${needs[$name]}; do [[ ${outcome[$needed]} == passed ]] || continue 2; done
        echo "== $name starts at $SECONDS s"
        outcome[$name]=running began[$name]=$SECONDS
        # It gets a process group, so that an interrupt can end all of it.
        set -m
        run_timed "$name" </dev/null >"$work/$name.log" 2>&1 &
        set +m
        running[$!]=$name
    done
}

# The step has a folder of its own in $scratch, and fails at its first failing command.
run_timed() {
    local status TIMEFORMAT='%0R %0U %0S' scratch=$work/$1
    mkdir "$scratch"
    set +e
    { time { (set -e; "$1") 2>&1; status=$?; }; } 2>"$work/$1.time"
    return "$status"
}

finish_a_step() {
    local process name status=0
    # `wait -n` misses a job that ended before it was called.
    while :; do
        for process in "${!running[@]}"; do kill -0 "$process" 2>/dev/null || break 2; done
        sleep 0.5
    done
    wait "$process" || status=$?
    name=${running[$process]}
    unset "running[$process]"
    if ((status == 0)); then outcome[$name]=passed; else outcome[$name]=FAILED; fi
    printf '\n== %s\n' "$name"
    cat "$work/$name.log"
    printf '== %s %s at %d s\n\n' "$name" "${outcome[$name]}" "$SECONDS"
}

end_running_steps() {
    local process
    for process in "${!running[@]}"; do
        kill -- "-$process" || true
        printf '\n== %s was interrupted\n' "${running[$process]}"
        cat "$work/${running[$process]}.log"
    done
    rm -rf "$work"
}

row() { printf '%-22s %-8s %7s %7s %7s\n' "$@"; }

summarise() {
    local name wall user system status=0
    row STEP RESULT "START s" "WALL s" "CPU s"
    for name in "${steps[@]}"; do
        case ${outcome[$name]-} in
        "") continue ;;
        waiting) row "$name" "NOT RUN" ;;
        *)
            read -r wall user system < <(tail -n 1 "$work/$name.time")
            row "$name" "${outcome[$name]}" "${began[$name]}" "$wall" $((user + system))
            ;;
        esac
        [[ ${outcome[$name]} == passed ]] || status=1
    done
    echo "$SECONDS s in all"
    return $status
}
