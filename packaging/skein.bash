# Completion for bash, and for zsh after bashcompinit. It asks the command, so it is never outdated.
_skein() {
    local word=$2 before=$3 words=
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | awk '$1 == "skein" { print $2 }')
    elif [[ $word == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | awk '$1 ~ /^--/ { print $1 }')
    elif [[ $before == --set || $before == --vary ]]; then
        words=$("$1" models "${COMP_WORDS[2]}" 2>/dev/null | awk '/METRIC/ { exit } /^  [a-z]/ { print $1 "=" }')
        compopt -o nospace 2>/dev/null
    elif ((COMP_CWORD == 2)) && [[ $before =~ ^(run|sweep|graph|models)$ ]]; then
        words=$("$1" models | awk '{ print $1 }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _skein skein
