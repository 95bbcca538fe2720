package setting

// Template is a first settings file. It sets nothing, and each example in it
// works once its # is gone.
const Template = `# Settings for guardrun. Remove the # before a line to use it.
# "guardrun config show" prints what is in force, and where it comes from.
# After editing a project's file, run "guardrun trust".

# What runs without a question: plan, default, acceptEdits, auto, reversible or bypass.
# We recommend reversible: what undo can take back runs, and the rest asks.
#mode = "reversible"
# What is writable: read-only, workspace-write or full-access.
#workspace_mode = "workspace-write"
# The classes that skip the question in default and acceptEdits mode.
#auto_allow = ["git", "reads"]
# Who is asked: auto, terminal, console or never.
#ask = "auto"
#shell = "bash"
#audit = true
#audit_log = "~/guardrun.jsonl"

# Deny beats ask, and ask beats allow.
[rules]
#allow = ["Bash(make test *)"]
#ask = ["Bash(git commit *)"]
#deny = ["Bash(git push --force *)", "Write(*.pem)"]

# A relative path starts from the project.
[sandbox]
#write = ["~/scratch"]
# What else code may read in your home. "~" opens all but the hidden paths.
#read = ["~/src/library"]
# The caches of more toolchains: writable, made if missing, and not kept for undo.
#caches = ["~/.pub-cache/hosted"]
#protect = ["migrations"]
#hide = ["~/notes"]
# The git hooks and settings that commands may install, or else all of them.
#git_hooks = ["pre-commit"]
#git_config = ["core.hooksPath=.husky/_"]
#allow_git_hooks = false
# On Linux: auto, supervised or landlock.
#level = "auto"
# What can be reached: open, local or off. Allowed hosts make open local.
#network = "open"
#allow_hosts = ["*.example.com:443"]
# What all code may reach in reversible mode.
#held_hosts = ["localhost:5432"]
# Lines of a project's .npmrc and its kin with which a package manager still gets your login.
#registry_settings = ["registry=https://npm.example.com/"]
#keep_env = ["GH_TOKEN"]
# Hooks and MCP servers that are to run outside the sandbox.
#unguarded = ["Server(playwright)"]
#drop_env = ["DATABASE_URL"]

# What commands change is kept for guardrun undo.
[undo]
#enabled = true
#max_size = "5GiB"
#max_copy = "512MiB"
#max_days = 14

# A command that passes one of these is ended, with all that it has started.
[limits]
#memory = "8GiB"
#processes = 500
#timeout = "30m"

# A grant gives one command what is otherwise withheld.
#[[grant]]
#match = "Bash(deploy *)"
#read = ["~/notes/deploy"]
#write = ["~/.deploy"]
#sockets = ["/run/deploy.sock"]
#env = ["DATABASE_URL"]
#hosts = ["deploy.example.com:443"]

# Describe a program that guardrun does not know.
#[[program]]
#name = "mdlint"
#subcommands = ["check"]
# Its class: neutral, read, edit, routine, risky or unknown.
#class = "read"
# What it does to its operands: none, read, write, modify, delete or run.
#operands = "read"
#network = false
# Options whose value is no file, a file that is read or written, or the folder to work in.
#values = ["--rule"]
#reads = ["--config"]
#writes = ["-o", "--output"]
#chdir = ["-C"]
# Options that start another program, cannot be undone, or reach all below the operands.
#runs = ["--plugin"]
#risky = ["--publish"]
#tree = ["-r"]
`
