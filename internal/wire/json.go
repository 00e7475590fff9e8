// Package wire turns the host's types into the network API's messages and back, for both the server and the client.
package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/bulkhead-run/bulkhead/server/api"
)

// JSON is a connect codec, whose value is its name. What it writes is protobuf's JSON, in the form that is plainest
// without generated code: names as in the .proto, numbers never in quotes, and a guest's JSON as the guest wrote it.
type JSON string

// Name implements connect.Codec.
func (c JSON) Name() string { return string(c) }

// Marshal implements connect.Codec.
func (JSON) Marshal(message any) ([]byte, error) {
	var e encoder
	e.plain = json.NewEncoder(&e.out)
	e.plain.SetEscapeHTML(false)
	e.message(message.(proto.Message).ProtoReflect())
	e.out.WriteByte('\n')
	return e.out.Bytes(), e.err
}

// Unmarshal implements connect.Codec. It refuses a name that the message lacks.
func (JSON) Unmarshal(data []byte, message any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	request, isExec := message.(*api.ExecRequest)
	var fields map[string]json.RawMessage
	if !isExec || !bytes.Contains(data, []byte(`"input"`)) || json.Unmarshal(data, &fields) != nil {
		return protojson.Unmarshal(data, message.(proto.Message))
	}
	// As a protobuf value the input would lose the order of its keys, and the last digits of a long number.
	input := string(fields["input"])
	delete(fields, "input")
	rest, _ := json.Marshal(fields) // They were JSON a moment ago.
	err := protojson.Unmarshal(rest, request)
	if input == "" || input == "null" {
		return err
	}
	if request.InputJson != "" {
		return errTwoInputs()
	}
	request.InputJson = input
	return err
}

type encoder struct {
	out   bytes.Buffer
	plain *json.Encoder
	err   error
}

func (e *encoder) note(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *encoder) message(m protoreflect.Message) {
	if m.Descriptor().FullName().Parent() == "google.protobuf" {
		text, err := protojson.Marshal(m.Interface())
		e.note(err)
		e.note(json.Compact(&e.out, text))
		return
	}
	e.out.WriteByte('{')
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case !m.Has(field) && !shownEmpty(field):
		case field.Name() == "value_json":
			e.key("value")
			e.note(json.Compact(&e.out, bytes.ToValidUTF8([]byte(m.Get(field).String()), []byte("\uFFFD"))))
		default:
			e.key(string(field.Name()))
			e.field(field, m.Get(field))
		}
	}
	e.out.WriteByte('}')
}

// shownEmpty holds for numbers, booleans and maps of objects, and for a list that is all that its message has.
func shownEmpty(field protoreflect.FieldDescriptor) bool {
	if field.IsList() {
		return field.ContainingMessage().Fields().Len() == 1
	}
	if field.IsMap() {
		return field.MapValue().Message() != nil
	}
	return !field.HasPresence() && field.Kind() != protoreflect.StringKind && field.Kind() != protoreflect.BytesKind
}

func (e *encoder) comma() {
	if last := e.out.Bytes()[e.out.Len()-1]; last != '{' && last != '[' {
		e.out.WriteByte(',')
	}
}

func (e *encoder) key(name string) {
	e.comma()
	e.scalar(name)
	e.out.WriteByte(':')
}

func (e *encoder) field(field protoreflect.FieldDescriptor, value protoreflect.Value) {
	switch {
	case field.IsList():
		e.out.WriteByte('[')
		for i := range value.List().Len() {
			e.comma()
			e.value(value.List().Get(i))
		}
		e.out.WriteByte(']')
	case field.IsMap():
		e.out.WriteByte('{')
		value.Map().Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
			e.key(key.String())
			e.value(value)
			return true
		})
		e.out.WriteByte('}')
	default:
		e.value(value)
	}
}

func (e *encoder) value(value protoreflect.Value) {
	switch v := value.Interface().(type) {
	case protoreflect.Message:
		e.message(v)
	case int64:
		e.out.WriteString(strconv.FormatInt(v, 10))
	default:
		e.scalar(v)
	}
}

func (e *encoder) scalar(value any) {
	e.note(e.plain.Encode(value))
	e.out.Truncate(e.out.Len() - len("\n"))
}

// Mirror fills a message from a value of the host's whose JSON has the same shape.
func Mirror[M any, P interface {
	*M
	proto.Message
}](value any) (*M, error) {
	var message P = new(M)
	text, err := json.Marshal(value)
	if err == nil {
		err = protojson.Unmarshal(text, message)
	}
	if err != nil {
		return nil, fmt.Errorf("the reply can't be encoded: %w", err)
	}
	return message, nil
}

// Unmirror undoes Mirror.
func Unmirror[T any](message proto.Message) (value T, err error) {
	text, err := JSON("").Marshal(message)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

// Each converts a list, which stays empty rather than nil.
func Each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
