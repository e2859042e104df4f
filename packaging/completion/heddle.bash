# Completion of heddle for bash. libexec/complete does the work.
_heddle() {
    local command line=${COMP_LINE:0:COMP_POINT} words lines
    command=$(type -P "${1/#\~/$HOME}") && command=$(realpath "$command") || return
    # COMP_WORDS is split at '=' too. The added character keeps an empty last word.
    # shellcheck disable=SC2162  # a backslash keeps a space within its word
    read -a words <<<"${line}_"
    words[-1]=${words[-1]%_}
    mapfile -t lines < <("${command%/*}/../libexec/complete" "${words[@]:1}" | cut -f1)

    # Bash replaces only $2, the part after the last '='.
    COMPREPLY=("${lines[@]:1}")
    COMPREPLY=("${COMPREPLY[@]#"${words[-1]%"$2"}"}")
    if ((${#COMPREPLY[@]})); then
        [[ ${COMPREPLY[0]} != *= ]] || compopt -o nospace
    elif [[ ${lines[0]} == folders ]]; then
        compopt -o dirnames
    elif [[ ${lines[0]} == programs && -n $2 && $2 != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
        compopt -o plusdirs -o default
    elif [[ ${lines[0]} != nothing ]]; then
        compopt -o default
    fi
}
complete -F _heddle heddle
