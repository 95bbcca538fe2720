// Package screen is guardrun review at a terminal: a session's steps, the diff of the
// selected one, and the keys that undo and redo.
//
// A model takes keys and gives frames, and Run connects it to the terminal. Text reaches
// a frame only as a span, which escapes what a terminal would obey.
package screen
