#compdef heddle
# Completion of heddle for zsh. libexec/complete does the work.
local command=${${(Q)words[1]}/#\~/$HOME}
local -a lines=("${(@f)$(${command:c:A:h}/../libexec/complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}")}")
local -a offers=("${(@)${(@)lines[2,-1]//:/\\:}/$'\t'/:}") suffix
if (($#offers)); then
    [[ $lines[2] != *=$'\t'* ]] || suffix=(-S '')
    _describe heddle offers "${suffix[@]}"
    return
fi
compset -P '--[^=]#='
case $lines[1] in
files) _files ;;
folders) _files -/ ;;
programs) _command_names -e ;;
esac
