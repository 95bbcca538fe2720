package wire

import (
	"bytes"
	"reflect"
	"testing"
)

func TestValuesArriveUnchanged(t *testing.T) {
	type inner struct {
		Text string
		Flag bool
	}
	type outer struct {
		List   []inner
		Empty  []string
		Number int
	}
	sent := outer{List: []inner{{"not UTF-8: \xff\n", true}, {}}, Number: -7}
	var stream bytes.Buffer
	var got outer
	if err := Write(&stream, reflect.ValueOf(sent)); err != nil {
		t.Fatal(err)
	}
	if err := Read(bytes.NewReader(stream.Bytes()[:stream.Len()-1]), reflect.ValueOf(&got)); err == nil {
		t.Error("read a message that was cut short")
	}
	if err := Read(&stream, reflect.ValueOf(&got)); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, %v", got, err)
	}
}
