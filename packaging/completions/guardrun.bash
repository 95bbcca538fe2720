# Completion of guardrun for bash 3.2 and later.

# Sets options, subcommands and operands for the command that $1 names.
_guardrun_command() {
	local common='--mode --workspace-mode --project --write --read --trust --automagic --ask --session --shell --level --network --allow-host --timeout'
	options='' subcommands='' operands=''
	case $1 in
	'') options="$common --version" subcommands='launch check approve allow sessions review changes diff undo audit jobs trust untrust rules mode config doctor hook mcp' ;;
	launch) options="$common --kill-jobs" ;;
	doctor | 'config show') options=$common ;;
	check) options="$common --json --batch --tool" ;;
	mcp) options="$common --name --env" ;;
	allow) options=--scope ;;
	jobs) options='--json --kill' ;;
	sessions) options=--json ;;
	review) operands=last ;;
	changes) options='--json --session' subcommands=forget ;;
	'changes forget') options='--session --all' ;;
	diff) options='--since --session --stat' ;;
	undo) options='--since --session --dry-run --skip-conflicts --force' ;;
	audit) options='--json --session --follow' subcommands=rm ;;
	trust | untrust) options=--project ;;
	rules) subcommands='list add remove import' ;;
	'rules list') options='--project --session' ;;
	'rules add') options='--project --session --scope' operands='allow ask deny' ;;
	'rules remove' | 'rules import') options='--project --session --scope' ;;
	mode) options='--project --session' operands='plan default acceptEdits auto reversible bypass' ;;
	config) subcommands='show init' ;;
	'config init') options='--project --scope' ;;
	hook) options=$common operands='claude codex copilot cursor gemini goose opencode pi' ;;
	esac
}

# Sets values for the option $2 of the command $1. Fails if it takes no value.
_guardrun_option() {
	values=''
	case $1/$2 in
	*/--mode) values='plan default acceptEdits auto reversible bypass' ;;
	*/--workspace-mode) values='read-only workspace-write full-access' ;;
	*/--ask) values='auto terminal console never' ;;
	*/--level) values='auto supervised landlock' ;;
	*/--network) values='open local off' ;;
	allow/--scope) values='session user' ;;
	'config init/--scope') values='local project user' ;;
	*/--scope) values='local project user session' ;;
	*/--tool) values='Bash Read Write Edit' ;;
	*/--session) values=last ;;
	*/--project | */--write | */--read | */--shell | */--allow-host | */--timeout | */-c) ;;
	*) return 1 ;;
	esac
}

_guardrun_offer() {
	local word
	while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$@")
}

# Where this offers nothing, bash offers file names.
_guardrun() {
	local current=$2 command='' option='' after_operand='' options subcommands operands values word i
	_guardrun_command ''
	for ((i = 1; i < COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $option ]]; then
			# bash splits --mode=auto into three words.
			[[ $word == = ]] || option=''
		elif [[ $word == -- ]]; then
			((i + 1 < COMP_CWORD)) || _guardrun_offer -c -- "$current"
			return 0
		elif _guardrun_option "$command" "$word"; then
			option=$word
		elif [[ ! $after_operand && " $subcommands " == *" $word "* ]]; then
			command=${command:+$command }$word
			_guardrun_command "$command"
		elif [[ $word != -* ]]; then
			after_operand=yes
		fi
	done

	if [[ $option ]]; then
		_guardrun_offer -W "$values" -- "$current"
	elif [[ $after_operand ]]; then
		return 0
	elif [[ $current == -* ]]; then
		_guardrun_offer -W "$options --help" -- "$current"
	else
		_guardrun_offer -W "$subcommands $operands" -- "$current"
	fi
}

complete -o default -F _guardrun guardrun
