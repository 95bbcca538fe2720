package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/internal/policy/secret"
)

// A Gate judges requests by one policy. It is safe for concurrent use.
type Gate struct {
	policy           Policy
	base             rule.Base
	files            *filepolicy.Policy
	deny, ask, allow []parsedRule
	grants           []parsedGrant

	// These look at the disk, so they wait until a request needs them.
	namedFolders func() []namedFolder
	secrets      func() []string
	searchPath   atomic.Pointer[searchPath]
}

type parsedRule struct {
	rule.Rule
	origin *config.Rule
}

type parsedGrant struct {
	rule.Rule
	grant config.Grant
}

// New returns the gate for a policy. It fails if a rule does not parse.
func New(policy Policy) (*Gate, error) {
	g := &Gate{policy: policy}
	lists := map[config.Behavior]*[]parsedRule{config.Deny: &g.deny, config.Ask: &g.ask, config.Allow: &g.allow}
	for i, origin := range policy.Settings.Rules {
		parsed, err := rule.Parse(origin.Text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(origin.File, "rules"), err)
		}
		list, ok := lists[origin.Behavior]
		if !ok {
			return nil, fmt.Errorf("rule %s: %q is not allow, ask or deny", origin.Text, origin.Behavior)
		}
		*list = append(*list, parsedRule{parsed, &policy.Settings.Rules[i]})
	}
	for _, grant := range policy.Settings.Grants {
		parsed, err := rule.Parse(grant.Match)
		if err != nil {
			return nil, fmt.Errorf("grant: %w", err)
		}
		g.grants = append(g.grants, parsedGrant{parsed, grant})
	}
	var err error
	g.files, err = filepolicy.New(filepolicy.Terms{
		Mode: policy.Settings.Mode, Roots: policy.Roots, Protected: policy.Protected,
		Rules: policy.Settings.Rules, AllowGitHooks: policy.Settings.AllowGitHooks, GitHooks: policy.Settings.GitHooks,
	})
	if err != nil {
		return nil, err
	}
	g.base = g.files.Base
	g.namedFolders = sync.OnceValue(g.findNamedFolders)
	g.secrets = sync.OnceValue(func() []string { return slices.Concat(secret.Files(), policy.Settings.Hide) })
	return g, nil
}

// Line judges shell text: a command line or a script. args are $0, $1 and so on.
func (g *Gate) Line(ctx Context, line string, args []string) Verdict {
	return g.withWorktrees(func(g *Gate) Verdict { return g.line(ctx, line, args) })
}

func (g *Gate) line(ctx Context, line string, args []string) Verdict {
	j := g.newJudge(ctx)
	scope := shell.Start(ctx.Dir, j)
	scope.Read(cmp.Or(ctx.Shell, "bash"), shell.Word{Value: line}, shell.Words(args...))
	v := j.verdict(line, scope.Err())
	v.Launches.IsText = true
	return v
}

// Program judges an argument list that no shell will read.
func (g *Gate) Program(ctx Context, argv []string) Verdict {
	return g.withWorktrees(func(g *Gate) Verdict { return g.program(ctx, argv) })
}

func (g *Gate) program(ctx Context, argv []string) Verdict {
	j, text := g.newJudge(ctx), quote.Readable(argv...)
	scope := shell.Start(ctx.Dir, j)
	if len(argv) > 0 {
		j.Command(shell.Command{Text: text, Words: shell.Words(argv...), Scope: scope})
	}
	return j.verdict(text, scope.Err())
}

// Tool judges a call of an agent's tool. For Bash, arg is a line, and for the
// tools that read or write a file it is the path. Delete is judged as rm is,
// and Move as the source of mv. An MCP tool, and one that runs code, goes by ctx.Tool.
// Any other is the agent's own, and is left to the agent unless a rule decides.
func (g *Gate) Tool(ctx Context, name, arg string) Verdict {
	access := program.None
	switch lower := strings.ToLower(name); {
	case lower == "bash":
		return g.Line(ctx, arg, nil)
	case shell.Listed("read grep glob ls notebookread", lower):
		access = program.Read
	case lower == "write":
		access = program.Write
	case shell.Listed("edit multiedit notebookedit", lower):
		access = program.Modify
	case lower == "delete":
		access = program.Delete
	case lower == "move":
		access = program.Move
	}
	j, text := g.newJudge(ctx), name
	if arg != "" {
		text += "(" + arg + ")"
	}
	s := j.begin(text)
	s.matchRules(func(r rule.Rule, _ bool) bool { return r.MatchTool(name, arg) }, true)
	if access == program.None || access != program.Read && arg == "" {
		if k, why := j.kindOfTool(name); k == unbound && strings.HasPrefix(name, "mcp__") && rule.NamesOneTool(name) {
			s.noteScoped(k, why, &scoped{vocab.Cleared{Scope: ActScope{Kind: vocab.ActTool, Act: "calls, with any arguments, of", Destination: name}}, -1})
		} else {
			s.note(k, why)
		}
		if rule.NamesOneTool(name) {
			s.part.remember(subject{tool: name})
		}
	} else {
		if rest, ok := strings.CutPrefix(arg+"/", "~/"); ok && g.base.Home != "" {
			arg = g.base.Home + "/" + strings.TrimSuffix(rest, "/")
		}
		s.standalone = true
		removes := access >= program.Delete
		s.path(program.Path{Word: shell.Word{Value: cmp.Or(arg, ".")}, Access: access, Tree: removes || access == program.Read, Entry: removes}, ctx.Dir)
	}
	v := j.verdict(text, nil)
	if access == program.None && v.Source != SourceRule && !ctx.Tool.RunsCode && !strings.HasPrefix(strings.ToLower(name), "mcp__") {
		v = Verdict{
			Behavior: allow, Source: SourceBuiltin, Reason: clip(text) + ": no rule decides, so it is left to the agent",
			Commands: []Command{{text, ClassUnknown, allow}}, LeftToAgent: true,
		}
	}
	v.Principal = text
	return v
}

// Exec applies the built-in denials, the protected paths and the deny rules to
// a program that is about to start in dir, and reports whether one of them
// denies it. It does not look into wrappers or shell text, since what they
// start comes here too. The verdict is set only for a denial.
//
// In reversible mode it also denies an irreversible program, with SourceMode,
// unless the policy is Approved, an allow rule covers the program, it has a scope
// that is Cleared, or it is git in a temporary folder.
func (g *Gate) Exec(dir string, argv []string) (Verdict, bool) {
	if len(argv) == 0 {
		return Verdict{}, false
	}
	words := shell.Words(argv...)
	if len(words) > 1 && shell.Listed("busybox toybox", program.Name(argv[0])) { // it makes no second execve
		words = words[1:]
	}
	use := program.Table(g.policy.Settings.Programs).Describe(words, nil)
	if len(g.deny) == 0 && !g.stopsAtExec(use) && use.Denial == "" && !slices.ContainsFunc(use.Paths, changes) {
		return Verdict{}, false
	}
	j := g.newJudge(Context{Dir: dir})
	j.atExec = true
	s, scope := j.begin(""), shell.Start(dir, j)
	use, _ = s.describe(shell.Command{Words: words, Scope: scope})
	s.matchForms(forms(use, words, nil, nil), nil)
	s.apply(use, scope)
	if s.part.denyRule == nil && g.stopsAtExec(use) && !g.isCleared(words, dir) {
		s.refuseIrreversible(use, words, scope)
	}
	if s.part.denial == nil && s.part.denyRule == nil {
		return Verdict{}, false
	}
	s.part.text = quote.Readable(argv...)
	return j.verdict(s.part.text, nil), true
}
