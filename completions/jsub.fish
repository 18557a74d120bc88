# Completion for jsub in fish. jsub itself gives the answers: first a line with their kind, then a value and a
# description on each line.

function __jsub_complete
    set --local before (commandline --current-process --tokenize --cut-at-cursor)
    set --local word (commandline --current-token --cut-at-cursor)
    set --local plain (string unescape -- "$word")
    set --local lines (command jsub --complete $before[2..] "$plain" 2>/dev/null)
    # For a command that it does not know, fish offers files.
    string match --quiet 'files*' -- "$lines[1]"; and complete --do-complete="__jsub_files $word"
    printf '%s\n' $lines[2..]
end

complete --command jsub --no-files --arguments '(__jsub_complete)'
