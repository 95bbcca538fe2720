package agent

import (
	"bytes"
	"encoding/json"
)

// An object is a JSON object whose members are passed on as they are.
type object map[string]json.RawMessage

// parseObject takes empty text for an empty object.
func parseObject(text []byte) (object, error) {
	var o object
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); len(text) > 0 {
		if err := json.Unmarshal(text, &o); err != nil {
			return nil, err
		}
	}
	if o == nil {
		o = object{}
	}
	return o, nil
}

// merge lays one JSON value over another: objects member by member, and lists
// one after the other.
func merge(base, over json.RawMessage) json.RawMessage {
	var baseObject, overObject object
	if json.Unmarshal(base, &baseObject) == nil && json.Unmarshal(over, &overObject) == nil && baseObject != nil {
		for name, value := range overObject {
			baseObject[name] = merge(baseObject[name], value)
		}
		return encode(baseObject)
	}
	var baseList, overList []json.RawMessage
	if json.Unmarshal(base, &baseList) == nil && json.Unmarshal(over, &overList) == nil {
		return encode(append(baseList, overList...))
	}
	return over
}

// encode cannot fail for these types.
func encode[T string | object | []json.RawMessage | map[string]string](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}
