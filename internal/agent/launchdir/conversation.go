package launchdir

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/running"
)

const (
	// unusedFile marks a launch whose session id was generated, and is removed at
	// the agent's first call.
	unusedFile         = "unused"
	sessionPin         = "GUARDRUN_SESSION="
	conversationHeader = "version=1\n"
)

// A Conversation is one of an agent's own sessions, which it can resume.
type Conversation struct {
	Agent   string
	Project string
	ID      string
}

func (c Conversation) name() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(c.Agent+"\x00"+c.Project+"\x00"+c.ID)))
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

// AllowResume lets the launch continue an earlier session, if its first call comes
// from a conversation that had one. The conversation is unknown until then, since
// the user may pick it inside the agent.
func (f Folder) AllowResume() error { return f.Write(unusedFile, nil) }

// Join notes that a conversation makes a call in this launch, and returns the
// session that it belongs to. If that is an earlier one, takeOver is called first.
func (f Folder) Join(c Conversation, takeOver func(session string) error) (string, error) {
	session, last := c.Last()
	if c.ID == "" || last == f {
		return f.Session(), nil
	}
	unlock, err := atomicfile.Lock(f.Path("lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	// A session that another launch still uses is not taken over.
	if f.Has(unusedFile) {
		if session != "" && !slices.Contains(running.Sessions(c.Project), session) {
			if err := takeOver(session); err != nil {
				return "", err
			}
			if err := f.pinSession(session); err != nil {
				return "", err
			}
		}
		if err := os.Remove(f.Path(unusedFile)); err != nil {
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
	data, _ := os.ReadFile(f.Path(pinsFile))
	for pin := range strings.SplitSeq(string(data), "\x00") {
		if value, ok := strings.CutPrefix(pin, sessionPin); ok {
			id = value
		}
	}
	return id
}

// pinSession adds a pin, which overrides the earlier one.
func (f Folder) pinSession(id string) error {
	path := f.Path(pinsFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, "\x00"+sessionPin+id...), 0o600)
}
