package shell

import "testing"

func TestFromGitBash(t *testing.T) {
	for path, want := range map[string]string{
		"/c/Users/me":      "C:/Users/me",
		"/c":               "C:/",
		"/cygdrive/d/work": "D:/work",
		`c:\Users`:         "C:/Users",
		"/tmp/x":           "T:/temp/x",
		"/cache/x":         "/cache/x",
		"c/x":              "c/x",
	} {
		if got := fromGitBash(path, "T:/temp"); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestListed(t *testing.T) {
	for name, want := range map[string]bool{"-a": true, "--all": true, "--delete-after": true, "--al": false, "": false, "-a --all": false} {
		if Listed("-a --all\n\t--delete*", name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}
