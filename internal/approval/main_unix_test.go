//go:build unix

package approval

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/testkit/ptytest"
	"github.com/guardrun/guardrun/internal/testkit/signaltest"
)

// Terminals and locks belong to a process, so each asker and console of a test
// is the test binary, run again with this variable.
const jobVariable = "APPROVAL_TEST_JOB"

// A job is a request in the form that JSON keeps whole.
type job struct {
	Console  bool
	Text     string
	Asker    config.Asker
	Remember []string
	AskRule  bool
	Wait     time.Duration
}

func TestMain(m *testing.M) {
	var j job
	if json.Unmarshal([]byte(os.Getenv(jobVariable)), &j) != nil {
		// The tests mostly wait for a quiet keyboard, so more can run than there are cores.
		_ = flag.Set("test.parallel", "12")
		signaltest.Reset()
		os.Exit(m.Run())
	}
	if j.Console {
		if err := Console(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	answer := askUntil(Request{
		ID: "dec_1", Project: "/p", Dir: "/p", Text: j.Text, Asker: j.Asker,
		Verdict: gate.Verdict{Reason: "it is a test", Remember: j.Remember, AskRule: j.AskRule},
	}, time.Now().Add(j.Wait))
	if json.NewEncoder(os.Stdout).Encode(answer) != nil {
		os.Exit(1)
	}
}

// An office is a state folder that several processes share.
type office struct {
	t     *testing.T
	state string
	env   []string
}

func newOffice(t *testing.T) *office {
	t.Helper()
	t.Parallel()
	return &office{t: t, state: t.TempDir()}
}

func request(text string, asker config.Asker) job {
	return job{Text: text, Asker: asker, Remember: []string{"Bash(the rule)"}, Wait: Timeout}
}

// An asker is a process in Ask.
type asker struct {
	*ptytest.Terminal // nil if it has none

	t   *testing.T
	cmd *exec.Cmd
	out bytes.Buffer
}

func (o *office) command(j job, argv ...string) *asker {
	data, err := json.Marshal(j)
	must(o.t, err)
	self, err := os.Executable()
	must(o.t, err)
	argv = append(argv, self)
	a := &asker{t: o.t, cmd: exec.CommandContext(o.t.Context(), argv[0], argv[1:]...)}
	a.cmd.Env = append([]string{jobVariable + "=" + string(data), "XDG_STATE_HOME=" + o.state}, o.env...)
	a.cmd.Stdout = &a.out
	return a
}

func (o *office) onTerminal(j job, typeAhead string) *asker {
	a := o.command(j)
	a.Terminal = ptytest.Start(o.t, a.cmd, typeAhead)
	return a
}

func (o *office) detached(j job) *asker {
	a := o.command(j)
	must(o.t, a.cmd.Start())
	return a
}

func (o *office) console() *ptytest.Terminal {
	console := o.onTerminal(job{Console: true}, "").Terminal
	console.Expect("Waiting for requests")
	return console
}

func (o *office) files(a state.Area) []string {
	names, err := filepath.Glob(filepath.Join(o.state, "guardrun", string(a), "*"))
	must(o.t, err)
	return names
}

func (a *asker) expectAnswer(want Answer) {
	a.t.Helper()
	if a.Terminal != nil {
		a.Wait()
	} else {
		must(a.t, a.cmd.Wait())
	}
	var got Answer
	must(a.t, json.Unmarshal(a.out.Bytes(), &got))
	if got != want {
		a.t.Errorf("the answer is %+v, want %+v", got, want)
	}
}
