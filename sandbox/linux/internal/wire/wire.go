// Package wire carries values between the front process and the supervisor.
// JSON would change paths that are not UTF-8, and gob costs a tenth of a
// launch. Both ends are the same executable, so no type description is sent.
package wire

import (
	"encoding/binary"
	"io"
	"reflect"
)

// Write sends v, which is made of exported structs, slices, strings, ints and
// bools.
func Write(w io.Writer, v reflect.Value) error {
	message := encode(make([]byte, 4, 16<<10), v)
	binary.LittleEndian.PutUint32(message, uint32(len(message)-4))
	_, err := w.Write(message)
	return err
}

// Read receives one value into what pointer points to.
func Read(r io.Reader, pointer reflect.Value) error {
	var size [4]byte
	if _, err := io.ReadFull(r, size[:]); err != nil {
		return err
	}
	message := make([]byte, binary.LittleEndian.Uint32(size[:]))
	if _, err := io.ReadFull(r, message); err != nil {
		return err
	}
	decode(message, pointer.Elem())
	return nil
}

func encode(out []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			out = encode(out, v.Field(i))
		}
		return out
	case reflect.Slice:
		out = binary.AppendVarint(out, int64(v.Len()))
		for i := range v.Len() {
			out = encode(out, v.Index(i))
		}
		return out
	case reflect.String:
		return append(binary.AppendVarint(out, int64(v.Len())), v.String()...)
	case reflect.Bool:
		if v.Bool() {
			return binary.AppendVarint(out, 1)
		}
		return binary.AppendVarint(out, 0)
	default:
		return binary.AppendVarint(out, v.Int())
	}
}

func decode(in []byte, v reflect.Value) (rest []byte) {
	if v.Kind() == reflect.Struct {
		for i := range v.NumField() {
			in = decode(in, v.Field(i))
		}
		return in
	}
	n, size := binary.Varint(in)
	in = in[size:]
	switch v.Kind() {
	case reflect.Slice:
		v.Grow(int(n))
		v.SetLen(int(n))
		for i := range v.Len() {
			in = decode(in, v.Index(i))
		}
	case reflect.String:
		v.SetString(string(in[:n]))
		in = in[n:]
	case reflect.Bool:
		v.SetBool(n != 0)
	default:
		v.SetInt(n)
	}
	return in
}
