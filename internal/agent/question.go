package agent

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/state"
)

const questionHeader = "version=1\n"

// Questions are those that the hook has handed to an agent's dialog, in one session.
// The agent does not report the answer: it calls the shell after a yes, and does not
// after a no. So the hook posts the question, the shell takes it, and the hook's next
// event withdraws what was not taken.
type Questions struct{ project, session string }

// QuestionsOf picks the session that both the hook and the shell know: the agent's own,
// or guardrun's where the agent does not tell its commands.
func QuestionsOf(a Adapter, project, agentSession, session string) Questions {
	if p := a.Profile(); p.SessionVariable == "" {
		return Questions{project, p.Name + " " + session}
	}
	return Questions{project, agentSession}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (q Questions) prefix() string { return digest(q.project+"\x00"+q.session) + "-" }

func (q Questions) name(command string) string { return q.prefix() + digest(command) }

func (q Questions) path(command string) string { return state.Dialogs.Path(q.name(command)) }

// Post notes that the person is being asked about command, as decision id, and which
// extra access the question shows.
func (q Questions) Post(command, id, access string) error {
	return state.Dialogs.Put(q.name(command), []byte(questionHeader+id+"\n"+access))
}

// Open reports whether there is a question about command.
func (q Questions) Open(command string) bool {
	_, err := os.Lstat(q.path(command))
	return err == nil
}

// Any reports whether there is a question at all.
func (q Questions) Any() bool {
	entries, _ := os.ReadDir(state.Dialogs.Path())
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), q.prefix()) })
}

// Take removes the question about command, and returns what Post was given. Of
// several callers one at most succeeds.
func (q Questions) Take(command string) (id, access string, ok bool) {
	return q.take(q.name(command))
}

// TakeAll removes every question and returns their decision ids.
func (q Questions) TakeAll() []string {
	entries, _ := os.ReadDir(state.Dialogs.Path())
	var ids []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), q.prefix()) {
			continue
		}
		if id, _, ok := q.take(entry.Name()); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func (q Questions) take(name string) (id, access string, ok bool) {
	if q.session == "" {
		return "", "", false
	}
	text, _ := state.Dialogs.Take(name)
	rest, ok := strings.CutPrefix(string(text), questionHeader)
	id, access, _ = strings.Cut(rest, "\n")
	return id, access, ok
}
