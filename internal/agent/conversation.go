package agent

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/running"
)

const (
	// unusedFile is in the folder of a launch that has made up its session, until
	// the agent's first call.
	unusedFile         = "unused"
	sessionPin         = "GUARDRUN_SESSION="
	conversationHeader = "version=1\n"
)

// A Conversation is one of an agent's own sessions, which it can resume.
type Conversation struct {
	Agent   Name
	Project string
	ID      string
}

func (c Conversation) name() string {
	return digest(string(c.Agent) + "\x00" + c.Project + "\x00" + c.ID)
}

// Last returns guardrun's session and the launch in which the conversation last
// made a call. Both are empty if it has made none.
func (c Conversation) Last() (session string, f Folder) {
	text, _ := os.ReadFile(state.Conversations.Path(c.name()))
	rest, known := strings.CutPrefix(string(text), conversationHeader)
	if !known {
		return "", ""
	}
	session, dir, _ := strings.Cut(rest, "\n")
	return session, Folder(dir)
}

// LetResume lets the launch go on with an earlier session, if its first call comes
// from a conversation that had one. That call is the first to tell: the user may
// choose the conversation in the agent.
func (f Folder) LetResume() error { return f.write(unusedFile, nil) }

// Join notes that a conversation makes a call in this launch, and returns the
// session that it belongs to. If that is an earlier one, takeOver is called first.
func (f Folder) Join(c Conversation, takeOver func(session string) error) (string, error) {
	session, last := c.Last()
	if c.ID == "" || last == f {
		return f.Session(), nil
	}
	unlock, err := atomicfile.Lock(filepath.Join(string(f), "lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	// A launch that still runs keeps its session, and its mode, to itself.
	if unused := filepath.Join(string(f), unusedFile); exists(unused) {
		if session != "" && !slices.Contains(running.Sessions(c.Project), session) {
			if err := takeOver(session); err != nil {
				return "", err
			}
			if err := f.pinSession(session); err != nil {
				return "", err
			}
		}
		if err := os.Remove(unused); err != nil {
			return "", err
		}
	}
	session = f.Session()
	state.Conversations.Expire()
	// Without the record, a later launch only starts a session of its own.
	_ = state.Conversations.Write(c.name(), []byte(conversationHeader+session+"\n"+string(f)))
	return session, nil
}

// Session returns the launch's session, or "" if its pins cannot be read.
func (f Folder) Session() (id string) {
	data, _ := os.ReadFile(filepath.Join(string(f), pinsFile))
	for pin := range strings.SplitSeq(string(data), "\x00") {
		if value, ok := strings.CutPrefix(pin, sessionPin); ok {
			id = value
		}
	}
	return id
}

// pinSession adds a pin, which overrides the earlier one.
func (f Folder) pinSession(id string) error {
	path := filepath.Join(string(f), pinsFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, "\x00"+sessionPin+id...), 0o600)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
