# shellcheck shell=bash
# Completes ingot's commands and flags from its own help, and anything else as a file.
_ingot() {
    local current=${COMP_WORDS[COMP_CWORD]} words
    if ((COMP_CWORD == 1)); then
        words="compile run bench inspect ops --help --version"
    elif [[ $current == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE '^ +--?[a-z][a-z-]*')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _ingot ingot
