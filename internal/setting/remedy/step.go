// Package remedy finds the narrowest change of the settings that lets a blocked
// command through. Hints come from here too, so none suggests what guardrun allow
// declines.
package remedy

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/setting/tomlfile"
	"github.com/guardrun/guardrun/protected"
)

// Limits say which steps may be taken for the commands of one project.
type Limits struct{ *closed.Places }

// NewLimits looks at a few hundred paths, so it is for the time after a block.
func NewLimits(guarded protected.Paths) *Limits { return &Limits{closed.New(guarded)} }

// A Step adds one value to one list under [sandbox], or a grant for one path or service.
type Step struct {
	// Key names the list. Without one the step only makes the folder Value.
	Key   string `json:"key"`
	Value string `json:"value"`
	Makes Shape  `json:"makes"` // what is made at Value if nothing is there
	// Match, if set, makes the step a grant for the commands that this rule covers.
	Match string `json:"match,omitempty"`
}

// Shape is a kind of file.
type Shape string

// The shapes.
const (
	Folder Shape = "folder"
	File   Shape = "file"
)

const writeKey = "write"

// String says what the step does, to follow "it".
func (s Step) String() string {
	if s.Key == "" {
		return "creates the folder " + s.Value + ", which stays closed"
	}
	if s.Match != "" {
		return "lets " + s.Match + " " + s.verb() + " " + s.Value
	}
	text := "adds " + s.Setting()
	if s.Makes != "" {
		text += " and creates that " + string(s.Makes)
	}
	return text
}

// Setting returns the step as a line of a settings file.
func (s Step) Setting() string { return s.Key + " = [" + tomlfile.Quote(s.Value) + "]" }

// Step returns the narrowest step that gives what was wanted, or why there is none.
func (l *Limits) Step(want vocab.Want) (Step, error) {
	if rule.IsHelper(want.For) {
		return l.forHelper(want)
	}
	var step Step
	switch want.Kind {
	case vocab.WantContent, vocab.WantFolder, vocab.WantEntry, vocab.WantWorktree:
		if dir := l.Workplace(want.Target, want.Kind == vocab.WantWorktree); dir != "" && (want.Kind != vocab.WantEntry || dir != want.Target) {
			step = Step{Key: writeKey, Value: dir}
			if !paths.Exists(dir) {
				step.Makes = Folder
			}
			break
		}
		if what := l.Around(want.Target); what != "" {
			return step, closed.Opening(what)
		}
		step = l.toWrite(want)
	case vocab.WantHost:
		step = Step{Key: "allow_hosts", Value: want.Target}
	case vocab.WantHeldHost:
		step = Step{Key: "held_hosts", Value: want.Target}
	case vocab.WantService:
		return toReach(want)
	case vocab.WantApproval, vocab.WantLoss:
		return step, errors.New("it needs a yes: run the command again, and answer the question")
	case vocab.WantGitHook:
		step = Step{Key: "git_hooks", Value: want.Target}
	case vocab.WantGitConfig:
		step = Step{Key: "git_config", Value: want.Target}
	case vocab.WantCredential:
		return l.toRead(want)
	case vocab.WantLogin:
		return l.toLogIn(want)
	case vocab.WantRegistrySetting:
		step = Step{Key: "registry_settings", Value: want.Target}
	case vocab.WantRead:
		// A push reads the repository before it writes there.
		bare := closed.BareAround(want.Target)
		if bare == "" || !isPush(want.For) || !l.IsWorkplace(bare) {
			return l.toReadPrivate(want)
		}
		step = Step{Key: writeKey, Value: bare}
	default:
		return step, errors.New("no single setting would allow it")
	}
	return step, l.Check(step)
}

// isPush reports whether a rule is that of one git push.
func isPush(match string) bool {
	return match == "Bash(git push)" || strings.HasPrefix(match, "Bash(git push ")
}

// Check returns why a step must not be taken as things stand now.
func (l *Limits) Check(s Step) error {
	if !utf8.ValidString(s.Value) {
		return errors.New("a settings file cannot hold a name that is not UTF-8")
	}
	if s.opensService() {
		return checkService(s)
	}
	if s.Match != "" && !rule.IsHelper(s.Match) {
		return l.checkGrant(s)
	}
	if s.Key != "" {
		if err := setting.CheckItem("sandbox."+s.Key, s.Value); err != nil {
			return err
		}
	}
	switch {
	case s.Key != "" && s.Key != writeKey && s.Key != readKey:
	case paths.Real(s.Value) != s.Value:
		return fmt.Errorf("%s now leads through a link", s.Value)
	case s.Key == readKey:
		return l.checkRead(s.Value)
	case s.Key == writeKey:
		if what := l.opens(s.Value); what != "" && !l.IsWorkplace(s.Value) {
			return closed.Opening(what)
		}
	}
	return nil
}

// opens returns what is wrong with making a path writable, or "".
func (l *Limits) opens(path string) string {
	return cmp.Or(l.Opens(path), closed.OpensRepository(path))
}

// passingNames are patterns for names that differ from run to run, or that are
// soon renamed. Such a file needs its folder.
const passingNames = `*.lock *.lck *.tmp *.tmp.* *.tmp-* *.temp tmp?* .tmp?* temp.* temp-* *.swp *.new *~ #unnamed`

func (l *Limits) toWrite(want vocab.Want) Step {
	path := want.Target
	if paths.Exists(path) {
		if want.Kind == vocab.WantEntry {
			path = filepath.Dir(path)
		}
		return Step{Key: writeKey, Value: path}
	}
	// The outermost name that is missing, short of the shared folders.
	first := path
	for dir := filepath.Dir(first); !paths.Exists(dir) && !l.IsShared(dir); dir = filepath.Dir(dir) {
		first = dir
	}
	parent, isFolder := filepath.Dir(first), first != path || want.Kind == vocab.WantFolder || want.Kind == vocab.WantWorktree
	switch {
	case l.IsShared(first):
		return Step{Value: first, Makes: Folder}
	case closed.Matches(passingNames, filepath.Base(first)):
	case isFolder:
		return Step{Key: writeKey, Value: first, Makes: Folder}
	case l.opens(parent) != "":
		return Step{Key: writeKey, Value: first, Makes: File}
	}
	return Step{Key: writeKey, Value: parent}
}

// covers reports whether s makes another step needless.
func (s Step) covers(other Step) bool {
	if (s.Key == writeKey || s.Key == readKey) && other.Key == s.Key && s.Match == other.Match {
		return paths.Within(other.Value, s.Value)
	}
	return s.Key == other.Key && s.Value == other.Value && s.Match == other.Match
}

// An Offer is what guardrun allow will do about one command.
type Offer struct {
	Steps    []Step   `json:"steps"`
	Declined []string `json:"declined"` // each block that no step lifts, with the cause
}

// maxSteps keeps an offer short enough for a hint to name all of it.
const maxSteps = 6

// Offer works out the steps for what was blocked. It also returns the blocks with
// hints that agree: none where a step lifts the block, else why none does.
func (l *Limits) Offer(blocked []vocab.Blocked) (Offer, []vocab.Blocked) {
	var o Offer
	blocked = slices.Clone(blocked)
	for i, b := range blocked {
		step, err := l.Step(b.Want)
		if err == nil {
			err = o.add(step)
		}
		if err == nil || b.Want.Kind == vocab.WantFolder && slices.ContainsFunc(o.Steps, func(s Step) bool { return s.covers(Step{Key: writeKey, Value: b.Want.Target}) }) {
			blocked[i].Hint = ""
			continue
		}
		if b.Want.Target != "" && !slices.Contains([]vocab.WantKind{vocab.WantCredential, vocab.WantLogin, vocab.WantRead, vocab.WantService}, b.Want.Kind) {
			blocked[i].Hint = "guardrun allow declines this, as " + err.Error() + "; ask the user to do it"
		}
		o.Declined = append(o.Declined, strings.TrimSpace(b.Act+" "+b.Target)+": "+err.Error())
	}
	return o, blocked
}

func (o *Offer) add(step Step) error {
	if slices.ContainsFunc(o.Steps, func(known Step) bool { return known.covers(step) }) {
		return nil
	}
	if o.Steps = slices.DeleteFunc(o.Steps, step.covers); len(o.Steps) == maxSteps {
		return fmt.Errorf("it takes at most %d steps at once", maxSteps)
	}
	o.Steps = append(o.Steps, step)
	return nil
}

// Hint names the command that takes the steps, and all that it will do. It is
// empty if there are none.
func (o Offer) Hint(id string) string {
	if len(o.Steps) == 0 {
		return ""
	}
	var steps []string
	for _, step := range o.Steps {
		steps = append(steps, step.String())
	}
	return "the user can run guardrun allow " + id + ", which " + strings.Join(steps, ", ")
}

// Advise gives the blocked writes and reads the hint that fits where there is no id to allow.
func (l *Limits) Advise(blocked []vocab.Blocked) {
	for i, b := range blocked {
		switch step, err := l.Step(b.Want); {
		case err != nil || step.Key != writeKey && step.Key != readKey || step.Match != "":
		case step.Makes != "":
			blocked[i].Hint = "the user can create " + step.Value + ", then add " + step.Setting() + " under [sandbox]"
		default:
			blocked[i].Hint = "the user can add " + step.Setting() + " under [sandbox]"
		}
	}
}

// Make creates a folder or an empty file, with the folders above it.
func Make(path string, shape Shape) error {
	if shape == Folder {
		return os.MkdirAll(path, 0o777)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}
