# Completion of guardrun for fish.

# Prints the words so far that are neither options nor their values, up to "--".
function __guardrun_words
    set -l skip no
    for word in (commandline -opc)
        if test $skip = yes
            set skip no
        else if test "$word" = --
            printf '%s\n' --
            break
        else if string match -qr -- '^(-c|--(mode|workspace-mode|project|write|read|ask|session|shell|level|network|allow-host|timeout|scope|tool))$' $word
            set skip yes
        else if not string match -q -- '-*' $word
            printf '%s\n' $word
        end
    end
end

# Succeeds if one of the arguments is the subcommand so far; "" is none.
function __guardrun_in
    set -l words (__guardrun_words)
    contains -- "$words[2..]" $argv
end

function __guardrun_program
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))
end

complete -c guardrun -n 'contains -- -- (commandline -opc)' -f -a '(__guardrun_program)'
complete -c guardrun -l help -d 'Show help'

set -l top '__guardrun_in ""'
complete -c guardrun -n $top -l version -d 'Print the version'
complete -c guardrun -n $top -s c -x -d 'Run a line'
complete -c guardrun -n $top -a launch -d 'Start an agent with its commands guarded'
complete -c guardrun -n $top -a mcp -d 'Run an MCP server in the sandbox'
complete -c guardrun -n $top -a check -d 'Give the verdict on a command, and run nothing'
complete -c guardrun -n $top -a approve -d 'Answer requests, or allow a refused command once'
complete -c guardrun -n $top -a allow -d 'Widen the settings just enough for a blocked command'
complete -c guardrun -n $top -a jobs -d 'List what guarded commands have running'
complete -c guardrun -n $top -a sessions -d 'List the sessions'
complete -c guardrun -n $top -a review -d 'Go through a session, and undo some of it'
complete -c guardrun -n $top -a changes -d 'List what commands have changed'
complete -c guardrun -n $top -a diff -d 'Show what a command changed'
complete -c guardrun -n $top -a undo -d 'Take back what a command changed'
complete -c guardrun -n $top -a audit -d 'Show what was decided, answered and blocked'
complete -c guardrun -n $top -a trust -d 'Trust a project, and pin its settings'
complete -c guardrun -n $top -a untrust -d 'Forget the trust in a project'
complete -c guardrun -n $top -a rules -d 'List, add, remove or import rules'
complete -c guardrun -n $top -a mode -d 'Print the mode, or change it for one session'
complete -c guardrun -n $top -a config -d 'Show the settings, or start a settings file'
complete -c guardrun -n $top -a doctor -d 'Check that commands would be confined'
complete -c guardrun -n $top -a hook -d "Answer an agent's hook"

set -l modes 'plan default acceptEdits auto reversible bypass'
set -l common '__guardrun_in "" launch check doctor hook mcp "config show"'
set -l edits '"rules add" "rules remove" "rules import"'
complete -c guardrun -n $common -l mode -x -a $modes -d 'What runs without a question'
complete -c guardrun -n $common -l workspace-mode -x -a 'read-only workspace-write full-access' -d 'What is writable'
complete -c guardrun -n $common -l write -x -a '(__fish_complete_directories)' -d 'Make a folder writable too'
complete -c guardrun -n $common -l read -r -F -d 'Let code read a path in your home too'
complete -c guardrun -n $common -l trust -d 'Trust the project'
complete -c guardrun -n $common -l automagic -d 'Approve every question once'
complete -c guardrun -n $common -l ask -x -a 'auto terminal console never' -d 'Who is asked'
complete -c guardrun -n $common -l shell -r -d 'The real shell'
complete -c guardrun -n $common -l level -x -a 'auto supervised landlock' -d 'The Linux sandbox'
complete -c guardrun -n $common -l network -x -a 'open local off' -d 'What can be reached'
complete -c guardrun -n $common -l allow-host -x -d 'Allow a host and loopback, and no other'
complete -c guardrun -n $common -l timeout -x -d 'End the command after this time'
complete -c guardrun -n '__guardrun_in launch' -l kill-jobs -d 'End what the session left running'
complete -c guardrun -n '__guardrun_in jobs' -l kill -d 'End jobs'
complete -c guardrun -n "$common $edits 'rules list' mode trust untrust 'config init'" -l project -x -a '(__fish_complete_directories)' -d 'The project folder'
complete -c guardrun -n "$common $edits 'rules list' mode audit" -l session -x -a last -d 'The session, for approvals and the audit trail'

complete -c guardrun -n '__guardrun_in check' -s c -x -d 'Judge a line'
complete -c guardrun -n '__guardrun_in check' -l tool -x -a 'Bash Read Write Edit' -d 'Judge a call of a tool'
complete -c guardrun -n '__guardrun_in check' -l batch -d 'Judge JSON lines from stdin'
complete -c guardrun -n '__guardrun_in check audit jobs sessions' -l json -d 'Print JSON'
complete -c guardrun -n '__guardrun_in changes "changes forget" diff undo' -l session -x -a last -d 'All commands of a session'
complete -c guardrun -n '__guardrun_in changes' -l json -d 'Print JSON'
complete -c guardrun -n '__guardrun_in changes' -f -a forget -d 'Delete entries and their copies'
complete -c guardrun -n '__guardrun_in "changes forget"' -l all -d 'Empty the store'
complete -c guardrun -n '__guardrun_in review' -f -a last
complete -c guardrun -n '__guardrun_in diff' -l stat -d 'Only count the lines of each file'
complete -c guardrun -n '__guardrun_in undo' -l dry-run -d 'Only say what would be done'
complete -c guardrun -n '__guardrun_in diff undo' -l since -x -d 'A command and all later ones of its session'
complete -c guardrun -n '__guardrun_in undo' -l skip-conflicts -d 'Do the rest, and name what is left'
complete -c guardrun -n '__guardrun_in undo' -l force -d 'Also replace what has changed since'
complete -c guardrun -n '__guardrun_in audit' -l follow -d 'Show records as they are written'
complete -c guardrun -n '__guardrun_in audit' -f -a rm -d 'Delete the trail of a session'
complete -c guardrun -n '__guardrun_in trust untrust' -f -a '(__fish_complete_directories)'
complete -c guardrun -n '__guardrun_in rules' -f -a 'list add remove import'
complete -c guardrun -n '__guardrun_in "rules add"' -f -a 'allow ask deny'
complete -c guardrun -n "__guardrun_in $edits" -l scope -x -a 'local project user session' -d 'Which rules'
complete -c guardrun -n '__guardrun_in mode' -f -a $modes
complete -c guardrun -n '__guardrun_in config' -f -a 'show init'
complete -c guardrun -n '__guardrun_in allow' -l scope -x -a 'session user' -d 'Where it holds'
complete -c guardrun -n '__guardrun_in "config init"' -l scope -x -a 'local project user' -d 'Which file'
complete -c guardrun -n '__guardrun_in hook' -f -a 'claude codex copilot cursor gemini goose opencode pi'
complete -c guardrun -n '__guardrun_in mcp' -l name -x -d 'The name of the server'
complete -c guardrun -n '__guardrun_in mcp' -l env -x -d 'Give it a secret variable'
