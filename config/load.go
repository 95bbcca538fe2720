package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/bytesize"
	"github.com/guardrun/guardrun/internal/setting"
)

// Sources say whose settings to load.
type Sources struct {
	Options Options
	// Project and Repository are the fields Dir and Repository of a
	// roots.Project. Both are empty where there is no project.
	Project, Repository string
	Session             string
	// AssumeTrust counts a project that is not trusted as implicitly trusted.
	AssumeTrust bool
}

func (s Sources) place() setting.Place {
	return setting.Place{Project: s.Project, Repository: cmp.Or(s.Repository, s.Project), Session: s.Session}
}

// Load merges the options, their GUARDRUN_ variables, the session's mode and
// approvals, and the local, project and user files. It stores nothing.
func Load(sources Sources) (Settings, error) {
	values, trusted, err := collect(sources)
	if err != nil {
		return Settings{}, err
	}
	s := Settings{Trusted: trusted, Rules: make([]Rule, 0, len(values))}
	for _, v := range values {
		if v.Waits == setting.Nothing {
			s.set(v)
		}
	}
	return s, nil
}

// collect returns all values, the defaults first. Of two single values in
// force, the later one counts.
func collect(sources Sources) (values []setting.Value, trusted bool, err error) {
	given, err := sources.Options.given()
	if err != nil {
		return nil, false, err
	}
	variables, options, err := given.Values(sources.Project)
	if err != nil {
		return nil, false, err
	}
	stored, err := setting.Collect(sources.place(), sources.AssumeTrust)
	if err != nil {
		return nil, false, err
	}
	values = slices.Concat(defaults(stored.Files), stored.Files, variables, stored.Session, options)
	return append(values, consequences(values)...), stored.Trusted, nil
}

func defaults(files []setting.Value) []setting.Value {
	var values []setting.Value
	for key := range setting.Keys() {
		if key.Default != "" {
			values = append(values, setting.Value{Key: key, Text: key.Default, Origin: "default"})
		}
	}
	if last(files, "auto_allow").Key == nil {
		key := setting.Lookup("auto_allow")
		for _, class := range key.Choices {
			values = append(values, setting.Value{Key: key, Text: class, Origin: "default"})
		}
	}
	return values
}

// last returns a key's last value that is in force, or the zero value.
func last(values []setting.Value, name string) setting.Value {
	for _, v := range slices.Backward(values) {
		if v.Key.Name == name && v.Waits == setting.Nothing {
			return v
		}
	}
	return setting.Value{}
}

// consequences returns the values that override the order of precedence.
func consequences(values []setting.Value) (forced []setting.Value) {
	force := func(name, text, origin string) {
		forced = append(forced, setting.Value{Key: setting.Lookup(name), Text: text, Origin: origin})
	}
	for _, v := range values {
		if v.Scope == setting.Project && v.Key.Name == "audit" && v.Waits == setting.Nothing {
			force("audit", v.Text, v.Origin+", which decides it for everyone")
		}
	}
	if last(values, "sandbox.allow_hosts").Key != nil && Network(last(values, "sandbox.network").Text) == NetworkOpen {
		force("sandbox.network", string(NetworkLocal), "implied by allow_hosts")
	}
	if Mode(last(values, "mode").Text) == ModePlan {
		force("workspace_mode", string(WorkspaceReadOnly), "forced by plan mode")
		force("sandbox.network", string(NetworkOff), "forced by plan mode")
	}
	return forced
}

func (s *Settings) set(v setting.Value) {
	add := func(list *[]string) { *list = append(*list, v.Text) }
	grant := func() *Grant { return &s.Grants[len(s.Grants)-1] }
	switch name := v.Key.Name; name {
	case "mode":
		s.Mode = Mode(v.Text)
	case "workspace_mode":
		s.Workspace = Workspace(v.Text)
	case "auto_allow":
		s.AutoGit, s.AutoReads = s.AutoGit || v.Text == "git", s.AutoReads || v.Text == "reads"
	case "automagic":
		s.Automagic = v.Text == "true"
	case "ask":
		s.Ask = Asker(v.Text)
	case "shell":
		s.Shell = v.Text
	case "audit":
		s.Audit = v.Text == "true"
	case "audit_log":
		s.AuditLog = v.Text
	case "rules.allow", "rules.ask", "rules.deny":
		s.Rules = append(s.Rules, Rule{Behavior: Behavior(name[len("rules."):]), Text: v.Text, File: v.Origin})
	case "sandbox.write":
		add(&s.Write)
	case "sandbox.read":
		add(&s.Read)
	case "sandbox.caches":
		add(&s.Caches)
	case "sandbox.protect":
		add(&s.Protect)
	case "sandbox.hide":
		add(&s.Hide)
	case "sandbox.allow_git_hooks":
		s.AllowGitHooks = v.Text == "true"
	case "sandbox.git_hooks":
		add(&s.GitHooks)
	case "sandbox.git_config":
		add(&s.GitConfig)
	case "sandbox.level":
		s.Level = Level(v.Text)
	case "sandbox.network":
		s.Network = Network(v.Text)
	case "sandbox.allow_hosts":
		add(&s.AllowHosts)
	case "sandbox.registry_settings":
		add(&s.RegistrySettings)
	case "sandbox.held_hosts":
		add(&s.HeldHosts)
	case "sandbox.unguarded":
		add(&s.Unguarded)
	case "sandbox.keep_env":
		add(&s.KeepEnv)
	case "sandbox.drop_env":
		add(&s.DropEnv)
	case "undo.enabled":
		s.Undo = v.Text == "true"
	case "undo.max_size":
		s.UndoMaxSize, _ = bytesize.Parse(v.Text)
	case "undo.max_copy":
		s.UndoMaxCopy, _ = bytesize.Parse(v.Text)
	case "undo.max_days":
		s.UndoMaxDays, _ = strconv.Atoi(v.Text)
	case "limits.memory":
		s.Limits.Memory, _ = bytesize.Parse(v.Text)
	case "limits.processes":
		s.Limits.Processes, _ = strconv.Atoi(v.Text)
	case "limits.timeout":
		s.Limits.Timeout, _ = time.ParseDuration(v.Text)
	case "grant.match":
		s.Grants = append(s.Grants, Grant{Match: v.Text})
	case "grant.read":
		add(&grant().Read)
	case "grant.write":
		add(&grant().Write)
	case "grant.env":
		add(&grant().Env)
	case "grant.sockets":
		add(&grant().Sockets)
	case "grant.hosts":
		add(&grant().Hosts)
	case "program.name":
		s.Programs = append(s.Programs, Program{Name: v.Text})
	default:
		if field, ok := strings.CutPrefix(name, "program."); ok {
			describe(&s.Programs[len(s.Programs)-1], field, v.Text)
		}
	}
}

func describe(p *Program, field, text string) {
	switch field {
	case "class":
		p.Class = text
	case "operands":
		p.Operands = text
	case "network":
		p.Network = text == "true"
	default:
		list := map[string]*[]string{
			"subcommands": &p.Subcommands, "values": &p.Values, "reads": &p.Reads, "writes": &p.Writes, "chdir": &p.Chdir,
			"runs": &p.Runs, "risky": &p.Risky, "tree": &p.Tree,
		}[field]
		*list = append(*list, text)
	}
}
