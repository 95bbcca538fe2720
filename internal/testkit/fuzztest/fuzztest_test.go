package fuzztest

import (
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func FuzzNothing(f *testing.F) {
	RequireLimits(f)
	f.Fuzz(func(*testing.T, bool) {})
}

func TestPlainFuzzingIsRefused(t *testing.T) {
	want := "no cap on memory"
	if os.Geteuid() == 0 {
		want = "as root"
	} else if memoryIsCapped() {
		t.Skip("the tests themselves run within the limits")
	}
	output, err := exec.Command(os.Args[0], "-test.run=^$", "-test.fuzz=FuzzNothing", "-test.fuzztime=1x", "-test.fuzzcachedir="+t.TempDir()).CombinedOutput()
	if err == nil || !strings.Contains(string(output), want) {
		t.Errorf("%v\n%s\nwant a refusal that says %q", err, output, want)
	}
}

func TestEveryTargetRequiresLimits(t *testing.T) {
	module, targets := os.DirFS("../../.."), 0
	target := regexp.MustCompile(`(?m)^func (Fuzz\w*)\(.*\n(.*)`)
	err := fs.WalkDir(module, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(module, path)
		for _, match := range target.FindAllStringSubmatch(string(text), -1) {
			if targets++; !strings.Contains(match[2], "RequireLimits(") {
				t.Errorf("%s: %s must start with fuzztest.RequireLimits(f)", path, match[1])
			}
		}
		return err
	})
	if err != nil || targets < 2 {
		t.Fatalf("found %d targets: %v", targets, err)
	}
}
