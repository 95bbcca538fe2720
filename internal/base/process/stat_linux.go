package process

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// Stat is what guardrun uses of /proc/PID/stat.
type Stat struct {
	Name          string
	Zombie        bool
	Parent, Group int
	Threads       int
	Started       time.Duration // since the machine booted
}

// ReadStat returns the Stat of a process or thread, unless that is gone.
func ReadStat(pid int) (_ Stat, found bool) {
	const state, parent, group, threads, start = 0, 1, 2, 17, 19 // among the fields after the name
	const tick = 10 * time.Millisecond
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name stands in brackets, and may itself contain brackets and blanks.
	text := string(data)
	open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	fields := strings.Fields(text[end+1:])
	if open < 0 || end < open || len(fields) <= start {
		return Stat{}, false
	}
	stat := Stat{Name: text[open+1 : end], Zombie: fields[state] == "Z"}
	stat.Parent, _ = strconv.Atoi(fields[parent])
	stat.Group, _ = strconv.Atoi(fields[group])
	stat.Threads, _ = strconv.Atoi(fields[threads])
	ticks, _ := strconv.ParseInt(fields[start], 10, 64)
	stat.Started = time.Duration(ticks) * tick
	return stat, true
}

// Pids returns the ids of all processes.
func Pids() []int { return numbered("/proc") }

// Descriptors returns the numbers of this process's descriptors.
func Descriptors() []int { return numbered("/proc/self/fd") }

func numbered(dir string) (list []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			list = append(list, n)
		}
	}
	return list
}
