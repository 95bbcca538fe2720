// Package rawjson edits the JSON of agents' settings and events, and passes on
// unchanged what it does not touch.
package rawjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
)

// An Object is a JSON object whose members are passed on as they are.
type Object map[string]json.RawMessage

// Parse takes empty text for an empty object.
func Parse(text []byte) (Object, error) {
	var o Object
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); len(text) > 0 {
		if err := json.Unmarshal(text, &o); err != nil {
			return nil, err
		}
	}
	if o == nil {
		o = Object{}
	}
	return o, nil
}

// Merge lays one JSON value over another: objects member by member, and lists
// one after the other.
func Merge(base, over json.RawMessage) json.RawMessage {
	var baseObject, overObject Object
	if json.Unmarshal(base, &baseObject) == nil && json.Unmarshal(over, &overObject) == nil && baseObject != nil {
		for name, value := range overObject {
			baseObject[name] = Merge(baseObject[name], value)
		}
		return Of(baseObject)
	}
	var baseList, overList []json.RawMessage
	if json.Unmarshal(base, &baseList) == nil && json.Unmarshal(over, &overList) == nil {
		return Of(append(baseList, overList...))
	}
	return over
}

// Of encodes a value, which cannot fail for these types.
func Of[T string | []string | Object | []json.RawMessage | map[string]string](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// WithoutComments returns JSON without the comments and final commas that
// agents' settings may have.
func WithoutComments(text []byte) []byte {
	const quoted = `("(?:\\.|[^"\\])*")`
	text = regexp.MustCompile(quoted+`|//.*|(?s:/\*.*?\*/)`).ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("$1"))
	return regexp.MustCompile(quoted+`|,\s*([]}])`).ReplaceAll(text, []byte("$1$2"))
}

// Print writes the object as a line, or nothing if it is nil.
func (o Object) Print(output io.Writer) (err error) {
	if o != nil {
		_, err = fmt.Fprintf(output, "%s\n", Of(o))
	}
	return err
}
