# Completion of heddle for fish. libexec/complete does the work.
function __heddle_complete
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l partial (commandline --cut-at-cursor --current-token)
    set -l found (command --search (string replace --regex '^~' $HOME -- $words[1])); or return
    set -l script (dirname (realpath $found))/../libexec/complete
    set -l lines ($script $words[2..] "$partial")
    if set --query lines[2]
        printf '%s\n' $lines[2..]
        return
    end
    switch $lines[1]
        case files folders
            complete --do-complete "__heddle_no_such_command $partial"
        case programs
            complete --do-complete "$partial"
    end
end
complete --command heddle --no-files --arguments '(__heddle_complete)'
