package gitconfig

import "testing"

func TestOnlyAStockHookIsThatOfLFS(t *testing.T) {
	const start, run = "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { ", "git lfs pre-push \"$@\"\n"
	saying := func(message string) string { return start + `echo >&2 "` + message + "\"; exit 2; }\n" + run }
	for text, want := range map[string]bool{
		saying(`\nIt is 'missing'.\n`): true,
		"#!/bin/sh\n" + run:            true,
		start + `printf >&2 "\n%s\n\n" "It is missing."; exit 2; }` + "\n" + run: true,

		"":                                       false,
		saying(`$(date)`):                        false,
		saying("`date`"):                         false,
		saying(`"; date; "`):                     false,
		saying(`\`):                              false,
		saying(`\\n`):                            false,
		saying("x") + "date\n":                   false,
		"#!/bin/sh\ndate; " + run:                false,
		"#!/bin/sh\ngit lfs post-merge \"$@\"\n": false,
	} {
		if IsLFSHook("pre-push", text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestAnAssignmentNamesOneEntry(t *testing.T) {
	entry := Entry{Section: "url", Subsection: "https://Example.com/?a=b", Name: "insteadof", Value: "x=y"}
	for assignment, want := range map[string]bool{
		entry.Assignment(): true, "URL.https://Example.com/?a=b.insteadOf=x=y": true,
		"url.https://example.com/?a=b.insteadof=x=y": false, "url.https://Example.com/?a=b.insteadof=x": false, "url.insteadof=x=y": false,
	} {
		if entry.Is(assignment) != want {
			t.Errorf("%s: want %v", assignment, want)
		}
	}
}
