package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// An Aim is what the words of an irreversible command say of its act and of where that goes.
// A command has one only if it neither forces nor deletes, and has no option that is not
// understood. Package destination completes it.
type Aim struct {
	Kind vocab.ActKind
	Act  string

	// The one that fits Kind is set.
	Push     Push
	Forge    Forge
	Login    Login
	Database Database
	// Verb is the command up to the word that says what it reads from a container engine.
	Verb []string

	// Sends are the words that may name a file or folder whose content goes there.
	Sends []shell.Word
}

// A Push has the operands of git push. Each may be empty.
type Push struct{ Remote, Refspec string }

// A Forge is a client of a code host, and the repository that its words name, if any.
type Forge struct{ Client, Repository string }

// A Login is a connection of ssh.
type Login struct {
	Target string // [USER@]HOST, or a URL
	// Before and After are the options on either side of the target, as lines of ssh's config.
	Before, After []string
	Config        string // the file of -F
}

// only reports whether each option is in the list, spelled in full.
func (c *call) only(list string) bool {
	return !slices.ContainsFunc(c.options, func(o option) bool { return !shell.Listed(list, o.name) })
}

// last returns the value that counts of an option that may be repeated.
func (c *call) last(list string) shell.Word {
	values := append([]shell.Word{{}}, c.valuesOf(list)...)
	return values[len(values)-1]
}

// NamesBranch reports whether a word is what git prints for the current branch or
// commit, which is no option.
func NamesBranch(w shell.Word) bool {
	return w.Unknown && slices.Contains([]string{
		"git branch --show-current", "git rev-parse --abbrev-ref HEAD", "git symbolic-ref --short HEAD", "git rev-parse HEAD",
	}, strings.Trim(strings.TrimPrefix(w.Value, "HEAD:"), "$()`"))
}

func aimPush(c *call) {
	const plain = "-u -q -v -n -4 -6 --set-upstream --quiet --verbose --dry-run --progress --no-progress --porcelain --atomic --verify --no-follow-tags"
	global := call{}
	global.parse(&entry{values: "-C", ordered: true}, c.words[1:])
	operands := slices.Clone(c.operands)
	if len(operands) == 2 && NamesBranch(operands[1]) && !strings.Contains(operands[1].Value, "rev-parse HEAD") {
		operands[1] = shell.Word{Value: "HEAD"}
	}
	if c.sub != "push" || !c.only(plain) || !global.only("-C -P --no-pager") || len(operands) > 2 || shell.Join(operands).Unknown {
		return
	}
	values := append(shell.Values(operands), "", "")
	c.Aim = &Aim{Kind: vocab.ActPush, Act: "git push, without force,", Push: Push{values[0], values[1]}}
}

// retargets reports whether a command may change the current branch or the remotes.
func (c *call) retargets() bool {
	const staying = "add stage commit mv rm restore reset fetch pull push merge cherry-pick revert am apply tag clean notes lfs"
	switch c.Name {
	case "git":
		stays := shell.Listed(staying, c.sub) || c.sub == "rebase" && len(c.operands) < 2 && !c.has("--root") || c.sub == "stash" && c.operand(0) != "branch"
		return c.Class > GitReader && !stays
	case "gh", "glab":
		return c.anyOperand("checkout co set-default fork rename develop merge") || c.operand(0) == "repo" && c.Class > Routine
	}
	return c.Name == "jj"
}

// aimForge is for the verbs that add to a discussion or edit one.
func aimForge(c *call) {
	noun, verb := c.operand(0), c.operand(1)
	adds := shell.Listed("pr mr issue", noun) && shell.Listed("comment note create edit update review ready", verb) || noun == "run" && verb == "rerun"
	deletes := slices.ContainsFunc(c.options, func(o option) bool {
		return shell.Listed("--delete* --force* --remove-source* --auto* --push --hostname", o.name) || strings.ContainsAny(o.name, "$`")
	})
	if !adds || deletes || c.Steered || shell.Join(c.operands).Unknown || len(c.valuesOf("-R --repo")) > 1 || c.last("-R --repo").Unknown {
		return
	}
	// An option that the table takes for a switch, or for one with a value, could hide a URL.
	repository := c.last("-R --repo").Value
	for i, arg := range c.args {
		isText := i > 0 && shell.Listed("-b -t -m --body --title --message --description", c.args[i-1].Value) || strings.HasPrefix(arg.Value, "--")
		if isText || !strings.Contains(arg.Value, "://") && !strings.Contains(arg.Value, "#") || arg.Value == repository {
			continue
		}
		parts := strings.Split(arg.Value, "/")
		if repository != "" || c.Name != "gh" || len(parts) < 7 || parts[0] != "https:" {
			return
		}
		repository = strings.Join(parts[2:5], "/")
	}
	act := c.Name + " " + noun + " " + verb
	if verb == "review" && c.has("-a --approve") {
		act += " --approve"
	}
	c.Aim = &Aim{Kind: vocab.ActForge, Act: act, Forge: Forge{c.Name, repository}, Sends: c.attachments()}
}

// attachments returns each word of a forge's client that could be a file, also in KEY=@FILE.
func (c *call) attachments() []shell.Word {
	words := slices.Clone(c.operands)
	for _, o := range c.options {
		if _, file, isField := strings.Cut(o.value.Value, "=@"); isField {
			o.value.Value = file
		}
		words = append(words, o.value)
	}
	return words
}

// aimForgeAPI is for the comments and replies that gh has no verb for.
func aimForgeAPI(c *call) {
	parts := strings.Split(strings.TrimPrefix(c.operand(1), "/"), "/")
	method := c.last("-X --method")
	if c.Name != "gh" || len(c.operands) != 2 || shell.Join(c.operands).Unknown || !c.only("-X -f -F -q --method --field --raw-field --jq --input --silent") ||
		method.Value != "" && !strings.EqualFold(method.Value, "POST") || len(parts) < 6 || parts[0] != "repos" {
		return
	}
	for i, part := range parts[3:] {
		if part != "" && strings.Trim(part, "0123456789") == "" {
			parts[3+i] = "N"
		}
	}
	endpoint, repository := strings.Join(parts[3:], "/"), "github.com/"+parts[1]+"/"+parts[2]
	if parts[1] == "{owner}" && parts[2] == "{repo}" {
		repository = ""
	} else if strings.ContainsAny(repository, "{:?#%") {
		return
	}
	if shell.Listed("issues/N/comments pulls/N/comments pulls/N/comments/N/replies", endpoint) {
		c.Aim = &Aim{Kind: vocab.ActForge, Act: "gh api POST " + endpoint, Forge: Forge{c.Name, strings.TrimPrefix(repository, "github.com/")}, Sends: c.attachments()}
	}
}

const (
	actsOverSSH   = "commands and downloads over ssh, unless they plainly delete, overwrite, stop or publish something, at"
	uploadsBySSH  = "uploads over ssh, which may overwrite files but delete none, to"
	plainSSHFlags = "-i -o -F -J -q -v -4 -6 -C"
)

// sshSettings returns options as the lines of ssh's config that they stand for. keys names
// the options that differ between ssh and scp.
func sshSettings(options []option, keys map[string]string) (lines []string, ok bool) {
	for _, o := range options {
		key, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(strings.TrimSpace(o.value.Value), "=", " ")), " ")
		switch {
		case o.value.Unknown, o.name == "-o" && !shell.Listed(sshPlainOptions+" proxyjump controlmaster controlpath controlpersist", key):
			return nil, false
		case o.name == "-o":
			lines = append(lines, o.value.Value)
		case o.name == "-J":
			lines = append(lines, "proxyjump "+o.value.Value)
		case keys[o.name] != "":
			lines = append(lines, keys[o.name]+" "+o.value.Value)
		}
	}
	return lines, true
}

// aimSSH is for ssh with the options before and after its target. What the other machine
// is to run is in Elsewhere, for the gate to read.
func aimSSH(c *call, target shell.Word, before, after []option) {
	keys := map[string]string{"-p": "port", "-l": "user"}
	first, firstOK := sshSettings(before, keys)
	second, secondOK := sshSettings(after, keys)
	hasCommand := len(c.Elsewhere) > 0 && c.Elsewhere[0].Value != "" // an empty one starts a shell
	if firstOK && secondOK && !target.Unknown && hasCommand && c.only(plainSSHFlags+" -p -l -t -T -n -x -a") && len(c.valuesOf("-F")) < 2 {
		c.Aim = &Aim{Kind: vocab.ActSSH, Act: actsOverSSH, Login: Login{target.Value, first, second, c.last("-F").Value}}
	}
}

// aimCopy is for scp and rsync with one other machine.
func aimCopy(c *call, isRemote func(shell.Word) bool) {
	const plainRsync = `-a -r -l -p -t -v -z -h -P -q -c -u -i -n -L -R --archive --recursive --verbose --compress --human-readable --progress --partial
		--quiet --checksum --update --itemize-changes --dry-run --stats --info --exclude --include --exclude-from --relative --timeout --bwlimit`
	aim := Aim{Kind: vocab.ActSSH, Act: actsOverSSH}
	ok := c.only(plainRsync)
	if c.Name == "scp" {
		aim.Login.Before, ok = sshSettings(c.options, map[string]string{"-P": "port"})
		aim.Login.Config, ok = c.last("-F").Value, ok && c.only(plainSSHFlags+" -P -r -p -B -l")
	}
	for i, operand := range c.operands {
		if !isRemote(operand) {
			ok = ok && !operand.Vague()
			continue
		}
		target, path, _ := strings.Cut(operand.Value, ":")
		if i == len(c.operands)-1 {
			ok, aim.Act, aim.Sends = ok && aim.Login.Target == "", uploadsBySSH, c.operands[:i]
		}
		// A remote shell may expand the path.
		ok = ok && !operand.Unknown && !strings.ContainsAny(path, ";|&$`()<>\n") && !shell.Listed(":* //*", path) && !strings.Contains(target, "[") &&
			(aim.Login.Target == "" || aim.Login.Target == target)
		aim.Login.Target = target
	}
	if ok && len(c.operands) > 1 {
		c.Aim = &aim
	}
}
