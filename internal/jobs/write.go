package jobs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/guardrun/guardrun/internal/base/display"
)

const commandWidth = 160

// WriteTable prints jobs for people.
func WriteTable(out io.Writer, list []Job) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "PID\tAGE\tPORTS\tSESSION\tCOMMAND")
	for _, job := range list {
		var ports []string
		for _, port := range job.Ports {
			ports = append(ports, strconv.Itoa(port))
		}
		command := display.Clip(display.Visible(strings.Join(strings.Fields(job.command()), " ")), commandWidth)
		_, _ = fmt.Fprintf(table, "%d\t%v\t%s\t%s\t%s\n", job.Pid, job.age(), cmp.Or(strings.Join(ports, ","), "-"), cmp.Or(job.Session, "-"), command)
	}
	return table.Flush()
}

// WriteJSON prints a line for each job.
func WriteJSON(out io.Writer, list []Job) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, job := range list {
		err := encoder.Encode(struct {
			Pid     int    `json:"pid"`
			Parent  int    `json:"parent"`
			Age     int    `json:"age"` // in seconds
			Command string `json:"command"`
			Ports   []int  `json:"ports"`
			Session string `json:"session"`
		}{job.Pid, job.Parent, int(job.age().Seconds()), job.command(), append([]int{}, job.Ports...), job.Session})
		if err != nil {
			return err
		}
	}
	return nil
}

func (j Job) command() string { return strings.Join(j.Args, " ") }

func (j Job) age() time.Duration { return max(time.Since(j.Started), 0).Truncate(time.Second) }
