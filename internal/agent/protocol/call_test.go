package protocol

import "testing"

func TestArguments(t *testing.T) {
	for input, want := range map[string]string{
		``:                                  "",
		`{}`:                                "",
		`{"b": 9007199254740993, "a": "x"}`: "\n  \"a\": \"x\"\n  \"b\": 9007199254740993",
		`{"a":"x","b":9007199254740993}`:    "\n  \"a\": \"x\"\n  \"b\": 9007199254740993",
		`{"ids":[1]}`:                       "\n  \"ids\": [\n    1\n  ]",
		`{"sql":"a\nb\\n<c\n"}`:             "\n  \"sql\": \"a\\n\n      b\\\\n<c\\n\"",
		`"free text"`:                       "\n  \"free text\"",
	} {
		if got := (Call{Input: input}).Arguments(); got != want {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
}
