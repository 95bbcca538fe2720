// Package destination works out where a command's act will go, from its words, its
// variables and the settings of its program. It runs nothing. Where it cannot be sure, the
// command has no scope, and so asks each time.
package destination

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// maxFiles bounds the files of settings that are read for one command.
const maxFiles = 200

// Resolved is a scope, and what it rests on.
type Resolved struct {
	Scope vocab.ActScope
	Files []string // that were looked at; they need not exist
	Env   []string // those of the variables that were looked at that have a value
}

// A resolver gathers what one destination rests on.
type resolver struct {
	Resolved
	dir    string
	lookup func(name string) shell.Word
	unsure bool
}

// Resolve returns the scope of a command that works in dir, if it has one.
func Resolve(aim program.Aim, dir string, getenv func(name string) shell.Word) (_ Resolved, ok bool) {
	r := resolver{dir: dir, lookup: getenv}
	r.Scope = vocab.ActScope{Kind: aim.Kind, Act: aim.Act}
	switch aim.Kind {
	case vocab.ActPush:
		r.Scope.Destination = r.push(aim.Push)
	case vocab.ActForge:
		r.Scope.Destination = r.forge(aim.Forge)
	case vocab.ActSSH:
		r.Scope.Destination = r.login(aim.Login)
	case vocab.ActDatabase:
		r.Scope.Destination = r.database(aim.Database)
	case vocab.ActInspect:
		r.Scope.Destination = "its engine"
	case vocab.ActTool:
	}
	return r.Resolved, r.Scope.Destination != "" && !r.unsure
}

func (r *resolver) getenv(name string) string {
	value := r.lookup(name)
	if r.unsure = r.unsure || value.Unknown; value.Value != "" {
		r.Env = append(r.Env, name+"="+value.Value)
	}
	return value.Value
}

func (r *resolver) read(file string) string {
	if r.unsure = r.unsure || file == "" || len(r.Files) == maxFiles; r.unsure {
		return ""
	}
	r.Files = append(r.Files, file)
	return smallfile.Text(file)
}

func (r *resolver) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return home.Dir() + "/" + rest
	}
	return shell.Abs(r.dir, name)
}

func (r *resolver) database(d program.Database) string {
	var parts []string
	for _, p := range d.Parameters {
		if p.Value == "" && p.Variable != "" {
			p.Value = r.getenv(p.Variable)
		}
		if r.unsure = r.unsure || strings.Contains(strings.ToLower(p.Value), "password="); p.Value != "" {
			parts = append(parts, p.Name+"="+withoutPassword(p.Value))
		}
	}
	var settings []string
	for _, file := range d.Files {
		if name, isVariable := strings.CutPrefix(file, "$"); isVariable {
			file = r.getenv(name)
		}
		if file != "" {
			settings = append(settings, r.read(r.path(file)))
		}
	}
	if slices.ContainsFunc(settings, func(text string) bool { return text != "" }) {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", settings))
		r.Scope.Settings, parts = hex.EncodeToString(sum[:]), append(parts, "(with its present option files)")
	}
	if len(parts) == 0 {
		return "on its default server"
	}
	return "on " + strings.Join(parts, " ")
}

// withoutPassword keeps a URL's secret out of questions and records. In an HTTP address the
// user's name is often a token.
func withoutPassword(url string) string {
	scheme, rest, isURL := strings.Cut(url, "://")
	at := strings.LastIndex(rest[:strings.IndexAny(rest+"/", "/?#")], "@")
	if !isURL || at < 0 {
		return url
	}
	if user, _, _ := strings.Cut(rest[:at], ":"); user != "" && !strings.HasPrefix(scheme, "http") {
		return scheme + "://" + user + rest[at:]
	}
	return scheme + "://" + rest[at+1:]
}
