package gitconfig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A config that git reads differently could carry a key past the supervisor.
func TestParseAgreesWithGit(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	for _, text := range []string{
		"\ufeff[Core]\r\n\tPager = less ; why\r\n",
		"[user] name = a [core] pager = b\n[core]pager=c",
		"[user][core] pager = b",
		"[user]\nname = a\\\n[core]\nemail = \"b # \\\"c\\\"\"\n",
		"[user]\nname = a # \\\n[core]\npager = b\n",
		"# \\\n[core]\npager = b\\\\\neditor = c",
		"[remote \"a\\\"]b\"]\nurl = x\n[branch.Main]\nremote = .\n",
		"[user]\nname = a\r[core]\rpager = b\n",
		"[user]\nname = \"open\n[core]\npager = b\"\n",
		"[user]\nname = \\q\n", "[user\nname = a", "[user]\nname a\n",
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		want, rejected := exec.Command("git", "config", "--file", file, "--list", "--name-only").Output()
		entries, err := Parse(text)
		var got strings.Builder
		for _, entry := range entries {
			got.WriteString(entry.Key() + "\n")
		}
		if (err != nil) != (rejected != nil) || err == nil && got.String() != string(want) {
			t.Errorf("%q: %q, %v; git says %q, %v", text, got.String(), err, want, rejected)
		}
	}
}

func TestChangedFindsHarmfulKeys(t *testing.T) {
	const base = "[core]\nbare = false\npager = less\n"
	for after, want := range map[string]string{
		base + "[user]\nname = a\n[branch \"x\"]\nremote = origin\nmerge = refs/heads/x": "",
		base + "[remote \"o\"]\nurl = ssh://[::1]/repo":                                  "",
		base + "[remote \"o\"]\nurl = ext::sh -c x":                                      "remote.o.url",
		base + "[remote \"o\"]\nuploadpack = x":                                          "remote.o.uploadpack",
		base + "[submodule \"s\"]\nupdate = !x":                                          "submodule.s.update",
		base + "[CORE]\nFSMonitor = x":                                                   "core.fsmonitor",
		base + "[includeIf \"gitdir:/\"]\npath = x":                                      "includeif.gitdir:/.path",
		base + "[url \"x\"]\ninsteadOf = y":                                              "url.x.insteadof",
		base + "[filter \"f\"]\nclean = x":                                               "filter.f.clean",
		base + "[invented]\nlater = x":                                                   "invented.later",
		"[core]\npager = more":                                                           "core.pager",
		"":                                                                               "core.pager",
	} {
		old, _ := Parse(base)
		entries, err := Parse(after)
		if got, found := Changed(old, entries, Entry.Harmless); err != nil || found != (want != "") || found && got.Key() != want {
			t.Errorf("%q: %v, %v, %v; want %q", after, got, found, err, want)
		}
	}
}

func TestKeysThatLoseHistory(t *testing.T) {
	for want, settings := range map[bool]string{
		true: `core.checkStat=minimal diff.indentHeuristic=true diff.colorMovedWS=no merge.verbosity=1 merge.renormalize=true
			protocol.version=2 transfer.fsckObjects=true lfs.concurrenttransfers=4 gc.reflogExpire=never gc.pruneExpire=never
			core.logAllRefUpdates=true fetch.pruneTags=false fetch.prune=true remote.fetch=+refs/heads/*:refs/remotes/o/*
			remote.fetch=+refs/pull/*:refs/pull/* remote.push=HEAD`,
		false: `gc.reflogExpire=now gc.reflogExpireUnreachable=1.day gc.pruneExpire=now gc.worktreePruneExpire=now gc.repackFilter=blob:none
			core.logAllRefUpdates=false fetch.pruneTags=true remote.pruneTags=yes remote.mirror=true remote.fetch=+refs/*:refs/*
			remote.fetch=+main:main remote.push=+HEAD lfs.pruneoffsetdays=0 protocol.allow=always`,
	} {
		for setting := range strings.FieldsSeq(settings) {
			entries, err := Parse("[" + strings.Replace(setting, ".", "]", 1))
			if err != nil || entries[0].Harmless() != want {
				t.Errorf("%s: want harmless to be %v (%v)", setting, want, err)
			}
		}
	}
}
