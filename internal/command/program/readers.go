package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const grepValues = `-e -m -A -B -C -d -D --regexp --max-count --after-context --before-context --context --directories
	--devices --include --exclude --exclude-dir --label`

// readers read files, or nothing at all.
var readers = []entry{
	{names: "sed gsed", read: readSed},
	{
		names: "grep egrep fgrep ggrep", class: Reader, values: grepValues, reads: "-f --file --exclude-from",
		operands: Read, skip: 1, unskip: "-e -f --regexp --file", tree: "-r -R --recursive --dereference-recursive",
	},
	{names: "cat rev sum cksum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum md5 zcat bzcat xzcat", class: Reader, operands: Read},
	{names: "nl", class: Reader, values: "-b -d -f -h -i -l -n -s -v -w", operands: Read},
	{names: "head tail", class: Reader, values: "-n -c -s --lines --bytes --pid --sleep-interval", operands: Read},
	{names: "ls dir vdir", class: Reader, values: "-I -T -w --ignore --hide --sort --time-style --width", operands: List, here: true},
	{names: "find gfind", ordered: true, read: readFind},
	{names: "wc", class: Reader, reads: "--files0-from", operands: Read},
	{
		names: "rg", class: Reader, reads: "-f --file --ignore-file", runs: "--pre --hostname-bin",
		values: `-e -g -t -T -m -A -B -C -j -M -r -E -d --regexp --glob --iglob --type --type-not --type-add --max-count
			--after-context --before-context --context --threads --max-columns --replace --encoding --max-depth --color --colors
			--sort --sortr --max-filesize --engine --pre --pre-glob --hostname-bin`,
		operands: Read, skip: 1, unskip: "-e -f --regexp --file --files", tree: "*",
		read: func(c *call) { c.Busy = c.has("-z --search-zip") },
	},
	{
		names: "ag ack", class: Reader, values: "-A -B -C -G -g -m --ignore --depth --pager", runs: "--pager --ackrc --output",
		operands: Read, skip: 1, tree: "*",
	},
	{names: "zgrep", class: Reader, values: grepValues, operands: Read, skip: 1, unskip: "-e --regexp", busy: true},
	{
		names: "fd fdfind", class: Reader, runs: "-x -X --exec --exec-batch", chdir: "--base-directory",
		values:   "-e -t -d -E -S -c -j --extension --type --max-depth --exclude --size --color --threads",
		operands: List, skip: 1, here: true,
	},
	{names: "awk gawk mawk nawk", values: "-F -v -f -e -i -E -l --field-separator --assign --file --source --include", runs: "-l -E --load --exec", ordered: true, read: readAwk},
	{
		names: "sort", class: Reader, reads: "--files0-from --random-source", writes: "-o --output -T --temporary-directory",
		values: "-k -t -S --key --field-separator --buffer-size --compress-program --parallel", runs: "--compress-program",
		operands: Read, spills: true,
	},
	{names: "tac", class: Reader, values: "-s --separator", operands: Read, spills: true},
	{names: "uniq", class: Reader, values: "-f -s -w --skip-fields --skip-chars --check-chars", read: inputThenOutput},
	{names: "xxd", class: Reader, single: true, values: "-c -g -l -s -o -n -cols -len -seek", read: inputThenOutput},
	{names: "cut", class: Reader, values: "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter", operands: Read},
	{names: "tr", class: Reader},
	{names: "paste", class: Reader, values: "-d --delimiters", operands: Read},
	{names: "join", class: Reader, values: "-1 -2 -a -e -j -o -t -v", operands: Read},
	{names: "comm tsort", class: Reader, operands: Read},
	{names: "fold fmt expand unexpand pr", class: Reader, values: "-w -t -l -h --width --tabs", operands: Read},
	{names: "column", class: Reader, values: "-c -s -o -N", operands: Read},
	{names: "od hexdump hd strings", class: Reader, values: "-A -j -N -t -n -s -e", operands: Read},
	{names: "shasum", class: Reader, values: "-a --algorithm", operands: Read},
	{names: "base64 base32", class: Reader, values: "-w -b --wrap", writes: "-o --output", operands: Read},
	{names: "shuf", class: Reader, values: "-n -i --head-count --input-range", writes: "-o --output", read: readShuf},
	{names: "iconv", class: Reader, values: "-f -t --from-code --to-code", writes: "-o --output", operands: Read},
	{
		names: "diff cmp", class: Reader, values: "-U -C -I -x -W -L --label --exclude --width", reads: "-X --exclude-from --from-file --to-file",
		operands: Read, tree: "-r --recursive", read: func(c *call) { c.Busy = c.has("-l --paginate") },
	},
	{names: "diff3 sdiff", class: Reader, runs: "--diff-program", writes: "-o --output", operands: Read, busy: true},
	{
		names: "less more bat batcat", class: Reader, writes: "-o -O --log-file --LOG-FILE", values: "--pager", operands: Read, busy: true,
		runs: "--pager --lesskey-src --lesskey-file --lesskey-content --generate-config-file", read: func(c *call) {
			// A word that starts with + is typed into the pager, where it can save a file or run a program.
			types := func(w shell.Word) bool {
				return strings.HasPrefix(w.Value, "+") && !shell.Listed("+/* +F +G +g", w.Value) && strings.Trim(w.Value, "+0123456789") != ""
			}
			if slices.ContainsFunc(c.operands, types) || c.operand(0) == "cache" && c.has("-b -c --build --clear") {
				c.steer()
			}
		},
	},
	{names: "file", class: Reader, values: "-e -F -P", reads: "-f -m", runs: "-C --compile", operands: Read, read: func(c *call) { c.Busy = c.has("-z -Z") }},
	{names: "stat", class: Reader, values: "-c --format --printf", operands: List},
	{names: "readlink realpath", class: Reader, values: "--relative-to --relative-base", operands: List},
	{names: "du", class: Reader, values: "-d -B -t --max-depth --exclude --threshold", reads: "-X --files0-from", operands: List, here: true},
	{names: "tree eza exa", class: Reader, values: "-L -P -I -H --filelimit --level --ignore-glob", writes: "-o", operands: List, here: true, read: func(c *call) {
		if c.Name == "tree" && c.has("-R") { // it writes a page into each folder
			c.add(Modify, append(slices.Clone(c.operands), shell.Word{Value: "."})[0])
		}
	}},
	{names: "nm readelf objdump size otool zipinfo", class: Reader, values: "-j -M", runs: "--plugin", operands: Read},
	{names: "tokei", class: Reader, values: "-o -e -t -s --output --exclude --types --sort", operands: Read, here: true, busy: true},
	{names: "cloc", read: func(c *call) {
		// Perl takes a long option after one dash too.
		args := slices.Clone(c.args)
		for i, arg := range args {
			if len(arg.Value) > 3 && arg.Value[0] == '-' && arg.Value[1] != '-' {
				args[i].Value = "-" + arg.Value
			}
		}
		c.apply(&entry{
			class: Reader, operands: Read, here: true, busy: true, runs: "--extract-with --strip-comments --strip-code --diff-alignment",
			writes: "--out --report-file --sql --counted --ignored --found --categorized --write-lang-def --write-lang-def-incl-dup --sdir",
		}, args)
		if slices.ContainsFunc(c.valuesOf("--vcs"), func(w shell.Word) bool { return !shell.Listed("git svn auto", w.Value) && w.Value != "" }) {
			c.steer()
		}
	}},
	{names: "jq gojq", class: Reader, values: "--indent -L", read: readJq},
	{names: "yq", class: Reader, values: "-o -p -I --output-format --input-format --indent", runs: "-s --split-exp --split-exp-file", read: readJq},
	{names: "df free uptime pgrep pidof lscpu lsblk lsof netstat who w vm_stat", class: Reader},
	{names: "lshw", class: Reader, single: true, writes: "-dump", busy: true},
	{names: "apt-cache", class: Reader, values: "-o -c", writes: "-p -s --pkg-cache --src-cache", runs: "-o -c --option --config-file", busy: true},
	{names: "lsusb lspci lsmod lsmem lsns lsb_release findmnt getent vmstat iostat mpstat pstree top last locate dpkg-query fc-list", class: Reader, busy: true},
	{names: "ldd lsattr getfacl pdfinfo", class: Reader, operands: Read, busy: true},
	{names: "identify", class: Reader, single: true, values: "-format", writes: "-write", operands: Read, busy: true},
	{
		names: "ffprobe", class: Reader, single: true, reads: "-i", writes: "-o", operands: Read, busy: true,
		values: "-v -loglevel -of -print_format -show_entries -select_streams", read: func(c *call) {
			if c.has("-report") { // it writes a log into the current folder
				c.add(Modify, shell.Word{Value: "."})
			}
		},
	},
	{names: "scc diffstat", class: Reader, values: "--format-multi", writes: "-o --output", operands: Read, busy: true, read: func(c *call) {
		for _, list := range c.valuesOf("--format-multi") {
			for pair := range strings.SplitSeq(list.Value, ",") {
				if _, file, _ := strings.Cut(pair, ":"); file != "stdout" {
					c.add(Write, list.With(file))
				}
			}
		}
	}},
	{names: "colordiff", class: Reader, runs: "--diffcmd", operands: Read, busy: true},
	{names: "xmllint", class: Reader, single: true, values: "--xpath", reads: "--schema", writes: "-o -output --output", runs: "-shell --shell", operands: Read},
	{names: "ast-grep", class: Routine, values: "-p -r -l --pattern --rewrite --lang", operands: Mention},
	{names: "ps", class: Reader, read: func(c *call) { c.Reveals = true }},
	{names: "ss", class: Reader, risky: "-K --kill", because: "it closes other processes' sockets", writes: "-D --diag"},
	{names: "bc cal", class: Reader},
	{names: "man", class: Reader, runs: "-P -H -X -C --pager --html --gxditview --config-file", busy: true},
	{
		names: "date", class: Neutral, values: "-d -r -s -v --date --reference --set", reads: "-f --file",
		risky: "-s --set", because: "it sets the clock",
	},
	{names: "hostname", class: Neutral, read: func(c *call) {
		if len(c.operands) > 0 || c.has("-F --file") {
			c.raise(Risky, "it renames the machine")
		}
	}},
	{names: "printenv envsubst", class: Neutral, read: func(c *call) { c.Reveals = true }},
	{
		names: `basename dirname seq sleep expr yes uname arch nproc id whoami groups logname tty which whereis where whence locale getconf
			uuidgen numfmt factor clear tput sync sw_vers`,
		class: Neutral,
	},
}

func inputThenOutput(c *call) {
	c.add(Read, c.operands[:min(1, len(c.operands))]...)
	c.add(Write, c.from(1)...)
}

func readShuf(c *call) {
	if !c.has("-e --echo") {
		c.add(Read, c.operands...)
	}
}

func readJq(c *call) {
	var operands []shell.Word
	for i := 0; i < len(c.args); i++ {
		switch arg := c.args[i]; {
		case shell.Listed("--slurpfile --rawfile", arg.Value) && i+2 < len(c.args):
			c.add(Read, c.args[i+2])
			i += 2
		case shell.Listed("--arg --argjson", arg.Value):
			i += 2
		case shell.Listed("--args --jsonargs", arg.Value):
			i = len(c.args)
		case shell.Listed("--indent -L -I --output-format --input-format", arg.Value), c.Name == "yq" && shell.Listed("-o -p", arg.Value):
			i++
		case !strings.HasPrefix(arg.Value, "-") && (c.Name != "yq" || !shell.Listed("e eval ea eval-all", arg.Value)):
			operands = append(operands, arg)
		}
	}
	if len(operands) > 0 && !c.has("-f --from-file") {
		filter := operands[0]
		c.Reveals = filter.Unknown || strings.Contains(strings.ToLower(filter.Value), "env")
		if filter.Unknown || slices.ContainsFunc([]string{`import "`, `include "`, "load(", "load_"}, func(opens string) bool { return strings.Contains(filter.Value, opens) }) {
			c.add(Read, item())
		}
		operands = operands[1:]
	}
	if c.Name == "yq" && c.has("-i --inplace --in-place") {
		c.add(Modify, operands...)
	} else {
		c.add(Read, operands...)
	}
}
