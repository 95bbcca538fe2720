// Package review puts together what the audit trails and the undo store know of
// sessions: a list of them all, and the steps of one. Package screen shows those.
package review
