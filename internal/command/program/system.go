package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const (
	byHand         = "guardrun never runs this; ask a person to do it"
	changesMachine = "it changes the machine"
	administers    = "it is a tool for administering the machine"
	sshValues      = "-b -B -c -D -e -E -F -i -I -J -l -L -m -o -O -Q -R -S -w -W"
)

// system holds programs that reach beyond the project.
var system = []entry{
	{names: "mkfs mke2fs mkswap mkdosfs mkntfs newfs", read: func(c *call) { c.deny("it makes a filesystem", byHand) }},
	{names: "shutdown reboot halt poweroff", read: stopsMachine},
	{names: "init telinit", class: Risky, why: "it changes the run level", read: func(c *call) {
		if c.anyOperand("0 6") {
			stopsMachine(c)
		}
	}},
	{names: "systemctl loginctl launchctl", values: "-H -M -t -p", exact: true, read: func(c *call) {
		readsIf(c, c.operand(0) == "" || shell.Listed("status show cat list* is-* print", c.operand(0)), "it controls the machine's services")
		if c.Name == "systemctl" && c.Class != Routine {
			usesServiceManager(c)
		}
		if shell.Listed("reboot poweroff halt kexec soft-reboot", c.operand(0)) || c.anyOperand("reboot.target poweroff.target halt.target") {
			stopsMachine(c)
		}
	}},
	{names: "diskutil", class: Risky, why: "it works on disks", read: func(c *call) {
		if shell.Listed("erase* zerodisk randomdisk secureerase partitiondisk reformat", strings.ToLower(c.operand(0))) {
			c.deny("it makes a filesystem", byHand)
		}
	}},
	{names: "wipefs blkdiscard fdisk sfdisk cfdisk gdisk sgdisk parted cryptsetup badblocks", class: Risky, why: "it works on disks", read: func(c *call) {
		if !c.has("-l --list --print") && !c.anyOperand("print status") && (c.Name != "wipefs" || c.has("-a -o --all --offset")) {
			c.add(Write, slices.DeleteFunc(c.operands, func(w shell.Word) bool { return !strings.HasPrefix(w.Value, "/dev/") })...)
		}
	}},
	{names: "pkill killall", values: "-s --signal", single: true, read: readPkill},
	{names: "killall5 xkill renice", class: Risky, why: "it acts on other processes"},
	{names: "fuser", class: Reader, read: readFuser},
	{names: "ssh sftp", ordered: true, online: true, values: sshValues + " -p -P", read: readSSH},
	{names: "ssh-add", class: Risky, why: "it handles your keys", runs: "-s -S", operands: Mention},
	{names: "apt apt-get aptitude dpkg dnf yum zypper pacman apk port snap rpm", exact: true, values: "-o -t", read: func(c *call) {
		queries := shell.Listed("list search show info policy", c.operand(0)) || c.Name == "dpkg" && c.has("-l -L -s -S --list --status --print-architecture") ||
			c.Name == "pacman" && c.has("-Q") || c.Name == "rpm" && c.has("-q")
		if readsIf(c, queries, "it changes what is installed on the machine"); !queries {
			c.Privilege = Root
		}
	}},
	{names: "flatpak nix-env", class: Irreversible, why: "it manages what is installed on the machine"},
	{names: "mount", exact: true, read: func(c *call) {
		if readsIf(c, len(c.operands) == 0 && !c.has("-a --all"), changesMachine); c.Class != Routine {
			c.Privilege = Switches
		}
	}},
	{names: "crontab", exact: true, read: func(c *call) {
		// It gets its rights from a set-id bit, which counts for nothing in the sandbox.
		if readsIf(c, len(c.args) == 1 && c.has("-l"), changesMachine); c.Class != Routine {
			c.Privilege = Root
		}
	}},
	{names: "sysctl", exact: true, read: func(c *call) {
		readsIf(c, !c.has("-w -p -f --write --load --system") && !strings.Contains(shell.Join(c.args).Value, "=") && !shell.Join(c.args).Unknown, changesMachine)
	}},
	{names: "ifconfig", exact: true, read: func(c *call) { readsIf(c, len(c.operands) < 2, changesMachine) }},
	{names: "ip", exact: true, single: true, read: func(c *call) {
		readsIf(c, !c.has("-b -batch") && (len(c.operands) < 2 || shell.Listed("show list ls get", c.operand(1))), changesMachine)
	}},
	{names: "journalctl", class: Routine, why: looksUp, exact: true, writes: "--cursor-file", risky: "--vacuum* --rotate --flush", then: Irreversible, because: "it changes the machine's logs"},
	{names: "losetup swapon mknod service", class: Irreversible, why: administers},
	{names: "systemd-run", class: Irreversible, why: administers, ordered: true, read: usesServiceManager},
	{names: "umount swapoff modprobe insmod rmmod iptables nft ufw chsh", class: Irreversible, why: administers, read: func(c *call) { c.Privilege = Switches }},
	{names: "useradd userdel usermod groupadd passwd visudo at", class: Irreversible, why: administers, read: func(c *call) { c.Privilege = Root }},
	{names: "openssl", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "version list rand prime ciphers", class: Routine, single: true, writes: "-out"},
		{
			names: "x509 req dgst sha1 sha256 sha512 md5 base64 enc verify asn1parse crl rsa ec pkey pkcs7 pkcs8 pkcs12 genrsa genpkey ecparam", class: Routine,
			single: true, reads: "-in -key -CAfile -inkey", writes: "-out -keyout", runs: "-engine -provider -provider-path", operands: Mention,
		},
		{names: "s_client", class: Request, why: "it opens a network connection", online: true},
	}},
	{names: "ed ex vi vim nvim nano emacs", class: Unknown, why: "it is an editor, which can run commands", values: "-c -u -S -p", operands: Mention},
}

func stopsMachine(c *call) { c.deny("it shuts the machine down", byHand) }

// readPkill knows a pattern and a signal. Any other option picks processes in ways that it does not follow.
func readPkill(c *call) {
	other := slices.ContainsFunc(c.options, func(o option) bool {
		return !shell.Listed("-f -x --full --exact --signal -1 -2 -9 -15 -HUP -INT -KILL -TERM -QUIT -SIG*", o.name)
	})
	if other || len(c.operands) != 1 || c.operands[0].Unknown || c.operand(0) == "" {
		c.raise(Risky, "it signals processes by their name")
		return
	}
	c.raise(Routine, "it signals a job of this project")
	c.Signals = append(c.Signals, Target{Pattern: c.operand(0), Full: c.has("-f --full")})
}

// sshPlainOptions name no program, library or file of settings.
const sshPlainOptions = `batchmode stricthostkeychecking userknownhostsfile globalknownhostsfile connecttimeout connectionattempts
	identityfile identitiesonly port user hostname loglevel serveralive* compression passwordauthentication
	preferredauthentications pubkey* requesttty addressfamily checkhostip hostkeyalgorithms updatehostkeys`

func readSSH(c *call) {
	options, before := c.options, c.operands
	var after []option
	if c.Name == "ssh" && len(c.operands) > 1 { // options may also follow the host
		c.parse(&entry{values: sshValues + " -p", ordered: true}, c.from(1))
		after = slices.Clone(c.options)
		c.options, before = append(c.options, options...), slices.Concat(before[:1], c.operands[:min(1, len(c.operands))])
	}
	// Git fetches by way of these.
	if c.Name == "ssh" && (c.has("-G -V -Q") || len(c.operands) > 0 && shell.Listed("git-upload-* git-lfs-*", c.operands[len(c.operands)-1].Value)) {
		c.raise(Risky, "it runs ssh, which has your keys")
	} else if c.Name != "scp" {
		c.raise(Irreversible, "it works on another machine")
	}
	if c.Name == "ssh" && len(before) > 1 {
		c.Elsewhere = append(c.Elsewhere, shell.Join(c.operands))
	} else if c.Name == "ssh" && c.input != nil {
		c.Elsewhere = append(c.Elsewhere, *c.input)
	}
	if c.Name == "ssh" && len(before) > 0 {
		aimSSH(c, before[0], options, after)
	}
	c.distrust(before)
	c.add(Mention, c.valuesOf("-i")...)
	c.Steered = c.Steered || c.has("-I") || c.Name != "ssh" && c.has("-S -D -b") ||
		slices.ContainsFunc(c.valuesOf("-F"), func(w shell.Word) bool { return !shell.Listed("none /dev/null", w.Value) })
	for _, setting := range c.valuesOf("-o") {
		key := strings.FieldsFunc(strings.ToLower(setting.Value), func(c rune) bool { return c == '=' || c <= ' ' })
		c.Steered = c.Steered || len(key) == 0 || !shell.Listed(sshPlainOptions, key[0])
	}
}
