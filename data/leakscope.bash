# Completion for leakscope and leakscope-cli. The options come from each command's --help.

_leakscope_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

# Fails unless $prev is an option that takes a value.
_leakscope_value() {
    case $prev in
    --format) _leakscope_offer text json html sarif valgrind-xml massif folded ;;
    --fail-on) _leakscope_offer growth possible growth,possible ;;
    --profile) _leakscope_offer memory time cycles access ;;
    --unwind) _leakscope_offer tables frame-pointer ;;
    --debug-dir) _filedir -d ;;
    -o | --output | --report | --from | --suppressions | --core | --executable) _filedir ;;
    --check-every | --error-exitcode | --for | --max-depth | --rate | --skip-funcs) ;;
    *) return 1 ;;
    esac
    return 0 # newer versions of _filedir fail when no file matches
}

_leakscope_options() {
    _leakscope_offer "$("$@" --help 2>/dev/null | grep -oE -- '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*')"
}

# Prints the index in COMP_WORDS of the program to run, looking from index $1 up to the word being completed.
_leakscope_find_program() {
    local i prev
    for ((i = $1; i <= COMP_CWORD; i++)); do
        prev=${COMP_WORDS[i - 1]}
        if [[ $prev != -- ]] && { [[ ${COMP_WORDS[i]} == [-=]* || $prev == = ]] || _leakscope_value; }; then
            continue
        fi
        echo "$i"
        return
    done
}

_leakscope() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split command=window first=1 program
    _init_completion -s || return
    if [[ $1 == *-cli ]]; then
        if ((cword == 1)); then
            _leakscope_offer run attach check mark explain report diff --help --version
            return
        fi
        command=${words[1]} first=2
    fi

    if [[ $command == window || $command == run || $command == explain ]]; then
        program=$(_leakscope_find_program "$first")
        if [[ $command == explain && $program == "$COMP_CWORD" && $prev != -- && $cur == [0-9]* ]]; then
            _pids
            return 0
        elif [[ $command == window && $program == "$COMP_CWORD" ]]; then
            compopt -o filenames 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -c -- "$cur")
            _filedir leakscope
            return 0
        elif [[ $program ]]; then
            _command_offset "$program"
            return 0
        fi
    fi
    if _leakscope_value; then
        return 0
    elif [[ $cur == -* ]]; then
        _leakscope_options "${words[@]:0:first}"
    elif [[ $command == attach || $command == check || $command == mark ]]; then
        _pids
    else
        _filedir leakscope
    fi
}

complete -F _leakscope leakscope leakscope-cli
