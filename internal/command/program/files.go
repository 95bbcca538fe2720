package program

import (
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// files change files.
var files = []entry{
	{names: "rm grm", operands: Delete, tree: "-r -R --recursive"},
	{names: "unlink", operands: Delete},
	{names: "trash trash-put rimraf srm", operands: Delete, tree: "*"},
	{names: "shred", values: "-n -s --iterations --size", read: func(c *call) {
		c.add(Write, c.operands...)
		c.add(Delete, c.operands...)
	}},
	{names: "rmdir", operands: Move}, // it loses no content
	{names: "mkdir", values: "-m --mode", operands: Make},
	{names: "mkfifo", values: "-m --mode", operands: Write},
	{names: "touch", values: "-d -r -t --date --reference", operands: Modify},
	{names: "truncate fallocate", values: "-s -r -l -o --size --reference --length --offset", operands: Write},
	{names: "dos2unix unix2dos strip", writes: "-o", operands: Modify},
	{names: "tee sponge", read: func(c *call) {
		if c.raise(Reader, ""); c.has("-a --append") {
			c.add(Append, c.operands...)
		} else {
			c.add(Write, c.operands...)
		}
	}},
	{names: "mktemp", class: Neutral, why: "it makes a temporary file or folder", values: "-p --suffix", spills: true, read: readMktemp},
	{names: "cp gcp mv gmv ln link", values: "-t -S --target-directory --suffix", read: readCopy},
	{names: "install", values: "-t -S -m -o -g --target-directory --suffix --mode --owner --group", runs: "--strip-program", read: readCopy},
	{names: "chmod chown chgrp", values: "--reference --from", read: readChmod},
	{names: "xattr", read: func(c *call) {
		if c.has("-w -d -c") {
			c.apply(&entry{class: Discards, why: "it changes attributes of files", values: "-w -d", operands: Modify, tree: "-r"}, c.args)
		} else {
			c.apply(&entry{class: Reader, values: "-p", operands: List}, c.args)
		}
	}},
	{names: "chattr setfacl setfattr", class: Discards, why: "it may change attributes of files", values: "-m -x -n -v", operands: Modify, tree: "-R -r"},
	{names: "dd", read: readDd},
	{names: "split csplit", values: "-a -b -C -l -n -t -f --filter", runs: "--filter", read: func(c *call) {
		c.add(Read, c.operands[:min(1, len(c.operands))]...)
		prefix := append(shell.Words("x"), c.valuesOf("-f --prefix")...)
		if c.Name == "split" {
			prefix = append(prefix, c.from(1)...)
		}
		c.add(Write, prefix[len(prefix)-1])
	}},
	{names: "apply_patch applypatch", exact: true, read: readAgentPatch},
	{
		names: "patch", values: "-p -F -B -z -D --strip", reads: "-i --input", writes: "-o -r --output --reject-file", chdir: "-d --directory",
		read: func(c *call) {
			if c.add(Read, c.from(1)...); c.has("--dry-run") {
				c.raise(Reader, "")
				c.Spills = true
			} else {
				c.add(Modify, append(slices.Clone(c.operands), shell.Word{Value: "."})[0])
			}
		},
	},
	{names: "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd pigz lz4", values: "-S -T --suffix", writes: "-o", read: func(c *call) {
		if c.has("-c -l -t --stdout --list --test") || len(c.operands) == 0 {
			c.raise(Reader, "")
			c.add(Read, c.operands...)
		} else {
			c.add(Modify, c.operands...)
		}
	}},
	{names: "tar gtar bsdtar", read: readTar},
	{names: "zip", values: "-x -i -b -n -t -P", writes: "-O --out --output-file --logfile-path", runs: "-T --unzip-command", read: func(c *call) {
		c.add(Write, c.operands[:min(1, len(c.operands))]...)
		if c.addTrees(Read, c.from(1)...); c.has("-m --move") {
			c.addTrees(Delete, c.from(1)...)
		}
	}},
	{names: "unzip", values: "-d -P", read: func(c *call) {
		if c.add(Read, c.operands[:min(1, len(c.operands))]...); c.has("-l -p -t -v -c -Z") {
			c.raise(Reader, "")
		} else {
			c.add(Modify, append(c.valuesOf("-d"), shell.Word{Value: "."})[0])
		}
	}},
	{
		names: "rsync scp", runs: "-e --rsh --rsync-path", reads: "--exclude-from --include-from --files-from --password-file",
		writes: "--log-file --write-batch --only-write-batch", read: readRsync,
		values: "-e -f -B -T -M --rsh --rsync-path --exclude --include --filter --port --chmod --chown --link-dest --backup-dir --partial-dir --temp-dir --bwlimit --timeout",
	},
}

func readMktemp(c *call) {
	c.add(Work, c.valuesOf("-p --tmpdir")...)
	if !c.has("-p -t --tmpdir") {
		c.add(Write, c.operands...)
	}
}

// readCopy reads cp, mv, ln and install.
func readCopy(c *call) {
	moves, links := strings.HasSuffix(c.Name, "mv"), c.Name == "ln" || c.Name == "link"
	symbolic := links && c.has("-s --symbolic")
	sources, targets := c.operands, c.valuesOf("-t --target-directory")
	switch {
	case c.Name == "install" && c.has("-d --directory"):
		c.add(Make, sources...)
		return
	case len(targets) > 0:
		targets[0].Value += "/"
	case len(sources) > 1:
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	case links:
		targets = shell.Words(".")
	default: // one unknown word may be several
		c.add(Write, sources...)
		return
	}
	switch {
	case moves:
		for _, source := range sources {
			// Moving everything into a subfolder leaves it all in its folder.
			source.All = source.All && path.Dir(path.Clean(targets[0].Value)) != path.Dir(source.Value)
			c.addTrees(Move, source)
		}
	case !symbolic:
		c.addTrees(Read, sources...)
	}
	c.Paths = append(c.Paths, Path{
		Word: targets[0], Access: Write, Sources: sources, Link: symbolic,
		Entry: moves || links || c.Name == "install" || c.has("--remove-destination"),
		Exact: c.has("-T --no-target-directory") || links && c.has("-n -h --no-dereference"),
	})
}

func readChmod(c *call) {
	// In chmod -x file, the mode looks like an option.
	modeGiven := c.has("--reference") || c.Name == "chmod" && c.has("-r -w -x -X -s -t")
	skip := 1
	if modeGiven || len(c.operands) == 1 && c.operands[0].Vague() { // one unknown word may be several
		skip = 0
	}
	c.addOperands(&entry{operands: Modify, skip: skip, tree: "-R --recursive"})
}

func readDd(c *call) {
	c.raise(Reader, "")
	for _, operand := range c.operands {
		switch key, value, _ := strings.Cut(operand.Value, "="); {
		case key == "if":
			c.add(Read, operand.With(value))
		case key == "of":
			c.add(Write, operand.With(value))
		case operand.Vague() && value == "":
			c.add(Write, operand)
		}
	}
}

const tarWrites = "-g --listed-incremental --index-file --volno-file"

const tarRuns = `-I -F --use-compress-program --to-command --info-script --new-volume-script --rsh-command --rmt-command
	--checkpoint-action`

func readTar(c *call) {
	// In tar czf FILE, the letters come without a dash and their values follow in turn.
	args := c.args
	if len(args) > 0 && !strings.HasPrefix(args[0].Value, "-") && len(args[0].Value) < maxBundle {
		var spelled []shell.Word
		letters, rest := args[0].Value, args[1:]
		for _, letter := range letters {
			if spelled = append(spelled, shell.Word{Value: "-" + string(letter)}); strings.ContainsRune("fCTXbIFg", letter) && len(rest) > 0 {
				spelled, rest = append(spelled, rest[0]), rest[1:]
			}
		}
		args = append(spelled, rest...)
	}
	c.parse(&entry{values: tarRuns + " -f -C -T -X -b --file --directory --files-from --exclude-from --exclude --strip-components --transform " + tarWrites}, args)
	c.add(Write, c.valuesOf(tarWrites)...)
	if c.Busy = true; c.has(tarRuns) {
		c.steer()
	}
	c.add(Read, c.valuesOf("-T -X --files-from --exclude-from")...)
	dir, archives := shell.Word{Value: "."}, c.valuesOf("-f --file")
	for _, next := range c.valuesOf("-C --directory") {
		dir = under(dir, next)
	}
	switch {
	case c.has("-c -r -u -A --create --append --update --delete --concatenate"):
		c.raise(Reader, "")
		c.add(Write, archives...)
		removes := c.has("--remove-files")
		for _, operand := range c.operands {
			if c.addTrees(Read, under(dir, operand)); removes {
				c.addTrees(Delete, under(dir, operand))
			}
		}
	case c.has("-x --extract --get") && !c.has("-O --to-stdout"):
		c.add(Read, archives...)
		if c.add(Modify, dir); c.has("-P --absolute-names --recursive-unlink") {
			c.raise(Risky, "the archive decides what is replaced")
		}
	default:
		c.raise(Reader, "")
		c.add(Read, archives...)
	}
}

func readRsync(c *call) {
	if c.Name == "scp" {
		c.parse(&entry{values: sshValues + " -P"}, c.args)
		readSSH(c)
	}
	remote := func(w shell.Word) bool {
		host, _, colon := strings.Cut(w.Value, ":")
		return colon && len(host) > 1 && !strings.Contains(host, "/")
	}
	if slices.ContainsFunc(c.operands, remote) {
		c.raise(Irreversible, "it copies to or from another machine")
		aimCopy(c, remote)
	}
	if c.Busy = true; len(c.operands) < 2 || c.has("-n --dry-run --list-only") {
		c.raise(Reader, "")
		c.add(List, c.operands...)
		return
	}
	target := c.operands[len(c.operands)-1]
	for _, dir := range c.valuesOf("--backup-dir --partial-dir --temp-dir -T") {
		if !remote(target) && dir.Value != "" { // these lie as seen from the destination
			c.add(Write, under(target, dir))
		}
	}
	moves, deletes, filters := c.has("--remove-source-files"), c.has("--del --delete*"), c.has("--exclude --exclude-from --filter -f")
	for _, source := range c.operands[:len(c.operands)-1] {
		if !remote(source) {
			if c.addTrees(Read, source); moves {
				c.addTrees(Delete, source)
			}
		}
		if remote(target) {
			continue
		}
		dir := target
		if strings.HasSuffix(source.Value, "/") {
			c.add(Modify, target)
		} else {
			c.Paths = append(c.Paths, Path{Word: target, Access: Write, Sources: []shell.Word{source}})
			dir = under(target, source.With(path.Base(source.Value)))
		}
		if deletes {
			extra := everything(dir)
			extra.All = extra.All && !filters
			c.addTrees(Delete, extra)
		}
	}
}
