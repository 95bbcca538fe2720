package setting

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/internal/setting/tomlfile"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/trust"
)

// Rules holds rules by the name of their list: allow, ask or deny.
type Rules map[string][]string

// Lists returns the names of the lists of rules.
func Lists() []string { return []string{"allow", "ask", "deny"} }

const sessionHeader = `version = "` + formatVersion + `"` + "\n"

// An edit returns a file's new content, given its content and its values.
type edit func(content string, values []Value) (string, error)

// AddRules adds to a scope the rules that it lacks: all of them or none.
func (p Place) AddRules(scope Scope, rules Rules) error {
	for name, texts := range rules {
		if !slices.Contains(Lists(), name) {
			return fmt.Errorf("%q is not one of allow, ask, deny", name)
		}
		for _, text := range texts {
			if !utf8.ValidString(text) {
				return fmt.Errorf(`bad rule %.200q: it is not UTF-8; write such a byte as \x{ff}`, text)
			}
			if err := checkRule(text); err != nil {
				return err
			}
		}
	}
	return p.AddItems(scope, "rules", rules)
}

// RemoveRule removes a rule from every list of a scope, and reports whether it
// was there.
func (p Place) RemoveRule(scope Scope, text string) (bool, error) {
	unwanted, err := rule.Parse(text)
	if err != nil || p.Project == "" && (scope == Project || scope == Local) {
		return false, err
	}
	return p.change(scope, func(content string, _ []Value) (string, error) {
		return tomlfile.Remove(content, "rules", func(text string) bool {
			other, _ := rule.Parse(text)
			return unwanted.Same(other)
		})
	})
}

// Create gives a scope its first file.
func (p Place) Create(scope Scope, content string) error {
	path := p.File(scope)
	if _, err := os.Lstat(path); err == nil {
		return hint.Wrap(fmt.Errorf("%s exists already", path), "edit it, or see what it sets with guardrun config show")
	}
	_, err := p.change(scope, func(old string, _ []Value) (string, error) {
		if old != "" {
			return old, nil
		}
		return content, nil
	})
	return err
}

// SetMode sets the mode of a session.
func SetMode(id, mode string) error {
	mode, err := Lookup("mode").Normalize(mode)
	if err != nil {
		return err
	}
	unlock, err := state.LockSettings()
	if err != nil {
		return err
	}
	defer unlock()
	if id == "" {
		return errNoSession
	}
	state.SessionSettings.Expire()
	return state.SessionSettings.Write(modeName(id), []byte(sessionHeader+"mode = "+tomlfile.Quote(mode)+"\n"))
}

var errNoSession = errors.New("there is no session")

func errNoProject() error {
	return hint.Wrap(errors.New("there is no project here: home and system folders are none"),
		"change into the project, or name it with --project DIR")
}

// change edits a scope's file, and reports whether that changed anything.
func (p Place) change(scope Scope, e edit) (bool, error) {
	unlock, err := state.LockSettings()
	if err != nil {
		return false, err
	}
	defer unlock()
	path := p.File(scope)
	switch {
	case scope == Project || scope == Local:
		return p.changeInProject(scope.file(), e)
	case scope != User && scope != Session && scope != Allowed:
		return false, fmt.Errorf("scope %q is not one of user, project, local, session", scope)
	case path == "" && scope == Session:
		return false, errNoSession
	case path == "":
		return false, hint.Wrap(errors.New("there is no home folder to keep settings in"), "set HOME or XDG_CONFIG_HOME")
	case scope == Session:
		state.SessionSettings.Expire()
	}
	old, err := trust.ReadFile(path)
	if err != nil {
		return false, err
	}
	content, err := e.apply(scope, path, old)
	if err != nil || content == old {
		return false, err
	}
	return true, atomicfile.Write(path, []byte(content), 0o600)
}

// changeInProject edits the file and its pinned content separately, so that
// what others have changed in the file is not pinned along with the edit.
func (p Place) changeInProject(file trust.File, e edit) (changed bool, err error) {
	if p.Project == "" {
		return false, errNoProject()
	}
	record, err := trust.Find(p.Project, p.Repository)
	if err != nil {
		return false, err
	}
	texts, err := trust.Read(p.Project)
	if err != nil {
		return false, err
	}
	scope, path := scopeOf(file), file.Path(p.Project)
	content, err := e.apply(scope, path, texts[file])
	if err != nil {
		return false, err
	}
	if changed = content != texts[file]; changed {
		if err := writeInProject(p.Project, file, content); err != nil {
			return false, err
		}
	}
	if record == nil {
		return changed, nil
	}
	old := record.Texts[file]
	if _, err := parse(scope, path, old); err != nil && !record.Explicit {
		old = "" // as in admit
	}
	if record.Texts[file], err = e.apply(scope, path, old); err != nil || record.Texts[file] == old {
		return changed, err
	}
	return true, trust.Save(p.Project, p.Repository, *record)
}

// apply never touches a broken file, and never makes one.
func (e edit) apply(scope Scope, path, old string) (string, error) {
	values, err := parse(scope, path, old)
	if err != nil {
		return "", err
	}
	content, err := e(old, values)
	if err != nil {
		return "", fmt.Errorf("cannot edit %s: %w", path, err)
	}
	if len(content) > trust.MaxSize {
		return "", fmt.Errorf("cannot edit %s: it would be larger than %d MiB", path, trust.MaxSize>>20)
	}
	_, err = parse(scope, path, content)
	return content, err
}

func writeInProject(project string, file trust.File, content string) error {
	if err := os.Mkdir(filepath.Join(project, trust.Folder), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	dir, err := trust.OpenFolder(project)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	if file == trust.Local {
		if err := ignoreLocal(dir); err != nil {
			return err
		}
	}
	return atomicfile.WriteIn(dir, file.Name(), []byte(content), 0o666)
}

// ignoreLocal keeps the local file out of git. A .gitignore made for that also
// ignores itself, so git status shows nothing new.
func ignoreLocal(dir *os.Root) error {
	const name = ".gitignore"
	content, err := trust.ReadIn(dir, name)
	line := "/" + trust.Local.Name()
	switch lines := strings.Fields(content); {
	case err != nil || slices.Contains(lines, line) || slices.Contains(lines, line[1:]):
		return err
	case content == "":
		content = "/" + name + "\n"
	case !strings.HasSuffix(content, "\n"):
		content += "\n"
	}
	return atomicfile.WriteIn(dir, name, []byte(content+line+"\n"), 0o666)
}
