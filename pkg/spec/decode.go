package spec

import (
	"errors"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// spelled is a type that the file may write in more than one way.
type spelled interface {
	decode(at *place)
}

// decode fills v, which must be addressable, from the file. Types say all that it needs: a struct's
// keys are its JSON tags.
func decode(at *place, v reflect.Value) {
	if !at.given() {
		return
	}
	switch target := v.Addr().Interface().(type) {
	case spelled:
		target.decode(at)
		return
	case *Settings:
		*target = decodeSettings(at)
		return
	case *netip.Addr:
		*target = decodeAddr(at)
		return
	case *netip.Prefix:
		*target = decodePrefix(at)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		decode(at, v.Elem())
	case reflect.Struct:
		decodeStruct(at, v)
	case reflect.Slice:
		decodeList(at, v)
	case reflect.Map:
		decodeMap(at, v)
	case reflect.String:
		s, _ := at.text("a single value")
		v.SetString(s)
	case reflect.Int:
		v.SetInt(decodeInt(at))
	case reflect.Bool:
		v.SetBool(decodeBool(at))
	default:
		panic("spec: no decoder for " + v.Type().String())
	}
}

func decodeStruct(at *place, v reflect.Value) {
	at.shape = v.Type()
	for _, e := range at.entries() {
		if f, ok := findField(v.Type(), e.key); ok {
			decode(e.at, v.FieldByIndex(f.Index))
		} else {
			unknownKey(e)
		}
	}
}

// decodeList and decodeMap leave an empty collection nil, as a trip through JSON would.
func decodeList(at *place, v reflect.Value) {
	for i, item := range at.items() {
		if !item.given() {
			item.fault("the entry is empty; fill it in or remove it")
		}
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		decode(item, v.Index(i))
	}
}

func decodeMap(at *place, v reflect.Value) {
	for _, e := range at.entries() {
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		value := reflect.New(v.Type().Elem()).Elem()
		if value.Kind() == reflect.String && isNull(e.at.node) {
			value.SetString(e.at.node.Value) // a label that reads "null" is that text
		}
		decode(e.at, value)
		v.SetMapIndex(reflect.ValueOf(e.key).Convert(v.Type().Key()), value)
	}
}

func decodeInt(at *place) int64 {
	s, _ := at.text("a whole number")
	n, err := strconv.ParseInt(strings.TrimSpace(s), 10, 32)
	if errors.Is(err, strconv.ErrRange) {
		at.fault("%s is out of range", quote(s))
	} else if err != nil {
		at.fault("must be a whole number, not %s", quote(s))
	}
	return n
}

// booleans has YAML 1.1's spellings too, which are safe where nothing but a boolean can be meant.
var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func decodeBool(at *place) bool {
	s, _ := at.text("true or false")
	b, ok := booleans[strings.ToLower(s)]
	if !ok {
		at.fault("must be true or false, not %s", quote(s))
	}
	return b
}

// field is a struct's field under the key that the file gives it.
type field struct {
	reflect.StructField
	key string
}

var fieldCache sync.Map // reflect.Type to []field

// fieldsOf lists a struct's keys, those of embedded structs included. Other types have none.
func fieldsOf(t reflect.Type) []field {
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
			fields = append(fields, field{f, key})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

func findField(t reflect.Type, key string) (field, bool) {
	for _, f := range fieldsOf(t) {
		if f.key == key {
			return f, true
		}
	}
	return field{}, false
}
